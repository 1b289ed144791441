"""Which of a library's files are meant: by path, and by the day of recording."""

import os
import unicodedata
from dataclasses import dataclass
from datetime import date, datetime, time
from typing import Any

from vidwhen.core.errors import VidwhenError
from vidwhen.core.files import as_on_disk

_YEARS = range(1971, 3000)  # what every system can turn into a timestamp


@dataclass(frozen=True)
class Scope:
    """The part of a library to search. By default, all of it."""

    folder: str | None = None
    """Or one file."""
    since: date | None = None
    until: date | None = None

    def __post_init__(self) -> None:
        if any(day and day.year not in _YEARS for day in (self.since, self.until)):
            raise VidwhenError(f"Dates must be from {_YEARS[0]} to {_YEARS[-1]}.")
        if self.since and self.until and self.since > self.until:
            raise VidwhenError(f"{self.since} is after {self.until}. Swap the dates.")

    def digests(self) -> tuple[str, list[Any]] | None:
        """SQL for the digests that the filters leave, and its values. None leaves them all."""
        conditions, values = [], list[Any]()
        if self.folder:
            condition, paths = under(self.folder)
            conditions.append(condition)
            values += paths
        for day, sign, clock in ((self.since, ">=", time.min), (self.until, "<=", time.max)):
            if day:
                conditions.append(f"coalesce(recorded, modified / 1e9) {sign} ?")
                values.append(datetime.combine(day, clock).timestamp())
        tables = "SELECT digest FROM files JOIN recordings USING (digest)"
        return (f"{tables} WHERE {' AND '.join(conditions)}", values) if conditions else None


def under(path: str | os.PathLike[str]) -> tuple[str, list[bytes]]:
    """A condition on `path`, and its values: this file, or anything in this folder."""
    spellings, values, slash = path_spellings(path), [], os.fsencode(os.sep)
    for spelling in spellings:
        folder = spelling.rstrip(slash)
        values += [spelling, folder + slash, folder + bytes([slash[0] + 1])]
    return f"({' OR '.join(['path = ? OR (path >= ? AND path < ?)'] * len(spellings))})", values


def path_spellings(path: str | os.PathLike[str]) -> list[bytes]:
    """As typed, as on the disk, and with links followed. Accents may be stored in either form."""
    whole = os.path.abspath(path)
    forms = [whole, as_on_disk(whole), as_on_disk(os.path.realpath(whole))]
    for other in (unicodedata.normalize("NFC", whole), unicodedata.normalize("NFD", whole)):
        # On Linux the two forms can be two folders, and then only the one named is meant.
        if not (os.path.exists(whole) and os.path.exists(other)) or os.path.samefile(whole, other):
            forms.append(other)
    return list(dict.fromkeys(map(os.fsencode, forms)))
