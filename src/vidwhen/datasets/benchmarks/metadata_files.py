"""Side tables, such as a dataset's list of scenes, found by their columns."""

import csv
import io
from collections.abc import Iterator, Sequence
from itertools import islice
from pathlib import Path

from vidwhen.core.errors import VidwhenError
from vidwhen.core.text_files import read_text

_MAX_FILES = 200


def files_beside(path: Path, *suffixes: str) -> list[Path]:
    found = (other for other in path.parent.iterdir() if other.suffix.lower() in suffixes)
    return sorted(other for other in islice(found, _MAX_FILES) if other.is_file() and other != path)


def rows_beside(path: Path, columns: Sequence[Sequence[str]]) -> Iterator[list[str]]:
    """These columns of every table beside `path` that has them. Each has one or more names."""
    for other in files_beside(path, ".csv", ".tsv"):
        try:
            with other.open("rb") as file:
                start = file.read(4096)
        except OSError:
            continue
        head = start.replace(b"\0", b"").lower()  # the names are ASCII, in any encoding
        if not all(any(name.encode() in head for name in names) for names in columns):
            continue
        yield from rows_of(other, read_text(other), columns)


def rows_of(path: Path, text: str, columns: Sequence[Sequence[str]]) -> Iterator[list[str]]:
    """These columns of one table, if it has them."""
    for separator in ",;\t":
        rows = csv.reader(io.StringIO(text), delimiter=separator)
        try:
            yield from _select(rows, columns)
        except csv.Error as error:
            raise VidwhenError(f"{path}: cannot be split ({error}). Fetch it again.") from None


def _select(rows: Iterator[list[str]], columns: Sequence[Sequence[str]]) -> Iterator[list[str]]:
    for row in islice(rows, 10):
        header = [cell.strip().lower() for cell in row]
        places = [
            header.index(found[0]) for c in columns if (found := [n for n in c if n in header])
        ]
        if len(places) == len(columns):
            yield from ([r[i].strip() for i in places] for r in rows if len(r) > max(places))
