"""Which of a library's files are meant: by path, and by the time of recording."""

import json
import os
import unicodedata
from dataclasses import dataclass, field
from datetime import timedelta
from typing import Any

from vidwhen.core.files import as_on_disk
from vidwhen.core.period import Period
from vidwhen.core.start import Start
from vidwhen.library.db.store import Store

_FILES = "files JOIN recordings USING (digest) LEFT JOIN given_starts USING (digest)"
_START = "coalesce(given_starts.start, files.start)"
_ZONE_SLACK = timedelta(days=2)


@dataclass(frozen=True)
class Scope:
    """The part of a library to search. By default, all of it."""

    folder: str | None = None
    """Or one file."""
    period: Period = field(default_factory=Period)
    """Recordings that overlap it are in scope. One whose start is too vague to tell is not."""

    @property
    def is_whole(self) -> bool:
        return not (self.folder or self.period)

    def digests(self, store: Store) -> tuple[str, list[Any]]:
        """SQL for the digests that the filters leave, and its values."""
        if self.period:
            held = [digest for digest, holds in self._verdicts(store) if holds]
            return "SELECT value AS digest FROM json_each(?)", [json.dumps(held)]
        condition, paths = self._paths()
        return f"SELECT digest FROM files WHERE {condition}", paths

    def undecided(self, store: Store) -> set[str]:
        """The digests that the period leaves out only because their start is too vague."""
        verdicts = self._verdicts(store) if self.period else []
        held = {digest for digest, holds in verdicts if holds}
        return {digest for digest, holds in verdicts if holds is None} - held

    def _paths(self) -> tuple[str, list[bytes]]:
        return under(self.folder) if self.folder else ("1", [])

    def _verdicts(self, store: Store) -> list[tuple[str, bool | None]]:
        """For each file. Comparing days in SQL rules most out, far quicker than Python could."""
        (condition, paths), (first, last) = self._paths(), self.period.ends
        is_far = f"date({_START}, duration || ' seconds') < ? OR {_START} > ?"
        rows = store.rows(
            f"SELECT digest, {_START}, duration FROM {_FILES} "
            f"WHERE {condition} AND ({is_far}) IS NOT 1",
            *paths,
            str((first - _ZONE_SLACK).date()) if first else "0",
            str((last + _ZONE_SLACK).date()) if last else "9",
        )
        return [
            (digest, self.period.holds(Start(start, "metadata") if start else None, duration))
            for digest, start, duration in rows
        ]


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
