"""A second copy of a library's labels. All else in it can be made again from the footage.

Each line is a label that was saved, or the number of one that was deleted, so damage to the file
costs only the lines that it touches.
"""

import json
import os
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

from vidwhen.core.errors import warn
from vidwhen.core.files import atomic_write

NAME = "labels-copy.jsonl"
COLUMNS = "id, digest, path, start, end, text"

Row = tuple[int, str, bytes, float, float, str]

_TYPES = [int, str, bytes, float, float, str]


def is_label(row: Iterable[Any]) -> bool:
    return list(map(type, row)) == _TYPES


def write_all(folder: Path, rows: Iterable[Row]) -> None:
    with atomic_write(folder / NAME) as file:
        file.writelines(map(_saved, rows))


def append(folder: Path, deleted: Iterable[int], saved: Iterable[Row] = ()) -> None:
    lines = [*(_line({"deleted": number}) for number in deleted), *map(_saved, saved)]
    try:
        with (folder / NAME).open("ab") as file:
            file.write(b"".join(lines))
            file.flush()
            os.fsync(file.fileno())
    except OSError as error:
        warn(f"{folder / NAME}: the labels' second copy was not updated ({error.strerror}).")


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
    for line in _lines(folder):
        with suppress(ValueError, TypeError, KeyError, RecursionError):
            if "deleted" in (entry := json.loads(line)):
                if isinstance(entry["deleted"], int):
                    yield entry["deleted"], None
                continue
            number, digest, path, start, end, text = entry["saved"]
            if is_label(row := (number, digest, os.fsencode(path), float(start), float(end), text)):
                yield number, row


def _lines(folder: Path) -> Iterator[bytes]:
    with suppress(FileNotFoundError), (folder / NAME).open("rb") as file:
        yield from file


def _saved(row: Row) -> bytes:
    return _line({"saved": [*row[:2], os.fsdecode(row[2]), *row[3:]]})


def _line(entry: dict[str, Any]) -> bytes:
    # The break comes first, so that a line that was cut short does not spoil the next.
    return b"\n" + json.dumps({"vidwhen_labels": 1} | entry).encode()
