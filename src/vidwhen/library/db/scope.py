"""Which of a library's files are meant: by path, and by the time of recording."""

import math
import os
import unicodedata
from dataclasses import dataclass, field
from datetime import datetime, time
from typing import Any

from vidwhen.core.files import as_on_disk
from vidwhen.core.period import Period


@dataclass(frozen=True)
class Scope:
    """The part of a library to search. By default, all of it."""

    folder: str | None = None
    """Or one file."""
    period: Period = field(default_factory=Period)
    """Recordings that overlap it are in scope. One with no time goes by its modification time."""

    def digests(self) -> tuple[str, list[Any]] | None:
        """SQL for the digests that the filters leave, and its values. None leaves them all."""
        conditions, values = [], list[Any]()
        if self.folder:
            condition, paths = under(self.folder)
            conditions.append(condition)
            values += paths
        first, last = self.period.bounds()
        if first > -math.inf:
            # A file that says only its day is stored at midnight, and may be from any hour of it.
            midnight = datetime.combine(datetime.fromtimestamp(first), time.min).timestamp()
            conditions.append("coalesce(recorded + duration > ? OR recorded = ?, modified >= ?)")
            values += [first, midnight, first * 1e9]
        if last < math.inf:
            conditions.append("coalesce(recorded, modified / 1e9) < ?")
            values.append(last)
        if self.period.is_daily:
            conditions.append("recorded IS NOT NULL")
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
