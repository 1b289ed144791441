"""Which of a library's files are meant: by path, and by the time of recording."""

import os
import unicodedata
from dataclasses import dataclass, field
from datetime import timedelta
from typing import Any
from weakref import WeakValueDictionary

from vidwhen.core.files import as_on_disk
from vidwhen.core.period import Period
from vidwhen.core.start import Start

_FILES = "files JOIN recordings USING (digest) LEFT JOIN given_starts USING (digest)"
_START = "coalesce(given_starts.start, files.start)"
_ZONE_SLACK = timedelta(days=2)
_PERIODS = WeakValueDictionary[int, Period]()  # SQL takes no objects, so it names one by its id


@dataclass(frozen=True)
class Scope:
    """The part of a library to search. By default, all of it."""

    folder: str | None = None
    """Or one file."""
    period: Period = field(default_factory=Period)
    """Recordings that overlap it are in scope. One whose start is too vague to tell is not."""

    def digests(self) -> tuple[str, list[Any]] | None:
        """SQL for the digests that the filters leave, and its values. None leaves them all."""
        return self._select("") if self.folder or self.period else None

    def undecided(self) -> tuple[str, list[Any]]:
        """The same for those with a file that the period can neither take nor rule out."""
        return self._select(" IS NULL")

    def _select(self, verdict: str) -> tuple[str, list[Any]]:
        condition, paths = under(self.folder) if self.folder else ("1", [])
        query, values = f"SELECT digest FROM {_FILES} WHERE {condition}", list[Any](paths)
        if not self.period:
            return query, values
        # Comparing days rules most recordings out, and is far quicker than asking Python.
        first, last = self.period.ends
        _PERIODS[id(self.period)] = self.period
        values += [
            str((first - _ZONE_SLACK).date()) if first else "0",
            str((last + _ZONE_SLACK).date()) if last else "9",
            id(self.period),
        ]
        holds = (
            f"CASE WHEN date({_START}, duration || ' seconds') < ? OR {_START} > ? THEN 0 "
            f"ELSE period_holds(?, {_START}, duration) END"
        )
        return f"{query} AND ({holds}){verdict}", values


def period_holds(period: int, start: str | None, duration: float) -> bool | None:
    """`Period.holds`, as a function of SQL."""
    return _PERIODS[period].holds(Start(start, "metadata") if start else None, duration)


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
