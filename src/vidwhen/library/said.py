"""Searching what is said in a library."""

import itertools
from collections import defaultdict
from typing import Any

from vidwhen.core.lines import Line
from vidwhen.core.spans import Moment
from vidwhen.library.store import Store
from vidwhen.localize.spoken import Phrase, stems

_MOST_LINES = 300  # for each look-up, which bounds the time that a common word takes
_NEIGHBOURS = 2


def spoken_moments(
    store: Store, sentence: str, scope: tuple[str, list[Any]] | None
) -> list[Moment]:
    """Best first. Each one's `video` is a digest."""
    phrase, by_digest = Phrase(sentence), defaultdict[str, set[Line]](set)
    condition, values = (f"AND digest IN ({scope[0]})", scope[1]) if scope else ("", [])
    with store.reading():
        numbers = {
            number
            for lookup in phrase.lookups()
            for (number,) in store.rows(
                "SELECT lines.id FROM words JOIN lines ON lines.id = words.rowid "
                f"WHERE words MATCH ? {condition} ORDER BY rank LIMIT {_MOST_LINES}",
                *(lookup, *values),
            )
        }
        for number in numbers:  # a track's lines have consecutive ids
            for digest, *line in store.rows(
                "SELECT digest, start, end, text FROM lines WHERE id BETWEEN ? AND ? "
                "AND digest = (SELECT digest FROM lines WHERE id = ?)",
                *(number - _NEIGHBOURS, number + _NEIGHBOURS, number),
            ):
                by_digest[digest].add(Line(*line))
    ordered = {digest: sorted(lines) for digest, lines in sorted(by_digest.items())}
    words = iter(stems([line.text for lines in ordered.values() for line in lines]))
    moments = [
        moment
        for digest, lines in ordered.items()
        for moment in phrase.moments(digest, lines, list(itertools.islice(words, len(lines))))
    ]
    return sorted(moments, key=lambda moment: -moment.score)
