"""The names that people give to the columns of a label table."""

import re
from collections.abc import Sequence

# Within a column, an earlier name wins over a later one.
_NAMES = {
    "video": "video videopath videofile path filepath file filename videoname videoid vid clip "
    "mediafilepath mediafile mediafilename",
    "start": "start starttime begin from in inpoint tstart onset begintime",
    "end": "end endtime stop to out outpoint tend finish offset stoptime",
    "text": "text sentence query caption description label behavior behaviour annotation",
    "scene": "scene domain",
    "duration": "duration videoduration videolength",
    "split": "split subset",
    "fold": "fold",
    "qid": "qid",
}
_RANKED = {
    name: (column, rank)
    for column, names in _NAMES.items()
    for rank, name in enumerate(names.split())
}
_UNITS = {"ms": 1e-3, "msec": 1e-3, "millis": 1e-3, "milliseconds": 1e-3}
_UNITS |= dict.fromkeys(["s", "sec", "secs", "second", "seconds", "hhmmss", "mmss"], 1.0)
_UNITS |= dict.fromkeys(["hhmmssms", "ssmsec"], 1.0)
_UNITS |= dict.fromkeys(["min", "minutes"], 60.0)
_TIMES = ("start", "end", "duration")

Columns = dict[str, tuple[int, float]]
"""For each of our columns: its position, and the seconds in one unit of it."""


class RepeatedColumn(ValueError):
    """A header has the same column twice."""


def plain_name(title: str) -> str:
    return re.sub(r"[\W_]+", "", title.casefold())


def could_be_text(title: str) -> bool:
    return _RANKED.get(plain_name(title), ("", 0))[0] == "text"


def find_columns(header: Sequence[str]) -> Columns:
    candidates = []
    for position, title in enumerate(header):
        name = plain_name(title)
        if name in _RANKED:
            candidates.append((*_RANKED[name], position, 1.0))
            continue
        for unit, seconds in _UNITS.items():
            column, rank = _RANKED.get(name.removesuffix(unit), ("", 0))
            if column in _TIMES:
                candidates.append((column, rank, position, seconds))
    columns: Columns = {}
    ranks: dict[str, int] = {}
    for column, rank, position, seconds in sorted(candidates):
        if ranks.setdefault(column, rank) == rank:
            if column in columns:
                raise RepeatedColumn(f"it has two {column!r} columns")
            columns[column] = (position, seconds)
    return columns
