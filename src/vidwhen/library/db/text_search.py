"""Searching what is said in a library."""

import itertools
from collections import defaultdict

from vidwhen.core.spans import Moment
from vidwhen.library.db.scope import Scope
from vidwhen.library.db.store import Store
from vidwhen.speech.cues import Cue
from vidwhen.speech.text_match import Phrase, stems

_MOST_LINES = 300  # for each look-up, which bounds the time that a common word takes
_NEIGHBOURS = 2


def spoken_moments(store: Store, sentence: str, scope: Scope, every: bool = False) -> list[Moment]:
    """Best first. Each one's `video` is a digest. With `every`, there is no limit to them."""
    phrase, by_digest = Phrase(sentence), defaultdict[str, set[Cue]](set)
    digests, most = scope.digests(), -1 if every else _MOST_LINES
    condition, values = (f"AND digest IN ({digests[0]})", digests[1]) if digests else ("", [])
    with store.reading():
        numbers = {
            number
            for lookup in phrase.lookups()
            for (number,) in store.rows(
                "SELECT lines.id FROM words JOIN lines ON lines.id = words.rowid "
                f"WHERE words MATCH ? {condition} ORDER BY rank LIMIT {most}",
                *(lookup, *values),
            )
        }
        for number in numbers:  # a track's lines have consecutive ids
            for digest, *cue in store.rows(
                "SELECT digest, start, end, text FROM lines WHERE id BETWEEN ? AND ? "
                "AND digest = (SELECT digest FROM lines WHERE id = ?)",
                *(number - _NEIGHBOURS, number + _NEIGHBOURS, number),
            ):
                by_digest[digest].add(Cue(*cue))
    ordered = {digest: sorted(cues) for digest, cues in sorted(by_digest.items())}
    words = iter(stems([cue.text for cues in ordered.values() for cue in cues]))
    moments = [
        moment
        for digest, cues in ordered.items()
        for moment in phrase.moments(digest, cues, list(itertools.islice(words, len(cues))))
    ]
    return sorted(moments, key=lambda moment: -moment.score)
