"""A second copy of a library's labels: each that was saved, and the number of each deleted."""

import os
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

from vidwhen.core.files import atomic_write
from vidwhen.library.db import journal

NAME = "labels-copy.jsonl"
COLUMNS = "id, digest, path, start, end, text"

Row = tuple[int, str, bytes, float, float, str]

_FORMAT = {"vidwhen_labels": 1}
_TYPES = [int, str, bytes, float, float, str]


def is_label(row: Iterable[Any]) -> bool:
    return list(map(type, row)) == _TYPES


def write_all(folder: Path, rows: Iterable[Row]) -> None:
    with atomic_write(folder / NAME) as file:
        file.writelines(journal.line(_saved(row)) for row in rows)


def append(folder: Path, deleted: Iterable[int], saved: Iterable[Row] = ()) -> None:
    deletions = (_FORMAT | {"deleted": number} for number in deleted)
    journal.append(folder / NAME, [*deletions, *map(_saved, saved)])


def replay(folder: Path, rows: Iterable[Row] = ()) -> list[Row]:
    """The labels that result from applying the log to `rows`."""
    labels = {row[0]: row for row in rows}
    for number, row in _changes(folder):
        if row:
            labels[number] = row
        else:
            labels.pop(number, None)
    return sorted(labels.values())


def last_saved(folder: Path, number: int) -> Row | None:
    """Whether or not it has been deleted since."""
    versions = [row for saved, row in _changes(folder) if row and saved == number]
    return versions[-1] if versions else None


def _changes(folder: Path) -> Iterator[tuple[int, Row | None]]:
    """Each label's number, with what was saved, or None for a deletion."""
    for entry in journal.read(folder / NAME):
        with suppress(ValueError, TypeError, KeyError):
            if "deleted" in entry:
                if isinstance(entry["deleted"], int):
                    yield entry["deleted"], None
                continue
            number, digest, path, start, end, text = entry["saved"]
            if is_label(row := (number, digest, os.fsencode(path), float(start), float(end), text)):
                yield number, row


def _saved(row: Row) -> dict[str, Any]:
    return _FORMAT | {"saved": [*row[:2], os.fsdecode(row[2]), *row[3:]]}
