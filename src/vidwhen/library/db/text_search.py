"""Searching a library for the words that are said.

The text index is asked only where each word is. Ranking there would read every line of a common
word, so the lines that hold most of a phrase are picked here.
"""

import itertools
import json
from collections import defaultdict

import numpy as np
from numpy.typing import NDArray

from vidwhen.core.spans import Moment
from vidwhen.library.db.scope import Scope
from vidwhen.library.db.store import Store
from vidwhen.library.db.transcripts import CUE_COLUMNS, as_cue
from vidwhen.speech.cues import Cue, in_order
from vidwhen.speech.stemming import stems
from vidwhen.speech.text_match import MATCH_COVER, MOST_LINES, Phrase, Terms

Ids = NDArray[np.int64]

# These bound the time that common words take.
_MOST_MATCHES, _MOST_PARTIAL, _COMMON_LINES = 300, 60, 20_000


def spoken_moments(store: Store, sentence: str, scope: Scope, every: bool = False) -> list[Moment]:
    """Best first. Each one's `video` is a digest. With `every`, there is no limit to them."""
    phrase, by_digest = Phrase(sentence), defaultdict[str, list[Cue]](list)
    with store.reading():
        index = _TextIndex(store, scope, every)
        runs = {run for terms in phrase.variants for run in index.runs(terms)}
        for digest, *cue in store.rows(  # a track's lines have consecutive ids
            f"SELECT digest, {CUE_COLUMNS} FROM json_each(?) CROSS JOIN lines ON lines.id = value",
            json.dumps(sorted({number for run in runs for number in run})),
        ):
            by_digest[digest].append(as_cue(*cue))
    ordered = {digest: in_order(cues) for digest, cues in sorted(by_digest.items())}
    words = iter(stems([cue.text for cues in ordered.values() for cue in cues]))
    moments = [
        moment
        for digest, cues in ordered.items()
        for moment in phrase.moments(digest, cues, list(itertools.islice(words, len(cues))))
    ]
    return sorted(moments, key=lambda moment: -moment.score)


class _TextIndex:
    def __init__(self, store: Store, scope: Scope, every: bool) -> None:
        self._store, self._every = store, every
        self._query, self._values = "SELECT rowid AS id FROM words WHERE words MATCH ?", []
        if not scope.is_whole:
            digests = scope.digests(store)
            within = f"digest IN ({digests[0]})"
            (ends,) = store.rows(f"SELECT min(id), max(id) FROM lines WHERE {within}", *digests[1])
            self._query = (
                "SELECT id FROM words CROSS JOIN lines ON id = words.rowid "
                f"WHERE words MATCH ? AND words.rowid BETWEEN ? AND ? AND +{within}"
            )
            self._values = [*(end or 0 for end in ends), *digests[1]]

    def runs(self, terms: Terms) -> list[range]:
        """The ids of the lines worth scoring: single ones, and neighbours that share the words."""
        quoted = {word: f'"{word}"' for word in terms.shares}
        whole = self._lines(" AND ".join(quoted.values()), _MOST_MATCHES)
        if len(whole) < _MOST_MATCHES or self._every:
            return [range(n, n + 1) for n in whole.tolist()] + self._partial(terms, quoted)
        exact = self._lines(f'"{" ".join(terms.words)}"', _MOST_MATCHES)
        return [range(n, n + 1) for n in [*exact.tolist(), *whole.tolist()][:_MOST_MATCHES]]

    def _partial(self, terms: Terms, quoted: dict[str, str]) -> list[range]:
        """A word that is too common to list is assumed to be everywhere."""
        listed = {word: self._lines(match, _COMMON_LINES) for word, match in quoted.items()}
        rare = {
            word: ids for word, ids in listed.items() if self._every or len(ids) < _COMMON_LINES
        }
        if len(listed) == 1 or not rare:
            return []
        lines = np.unique(np.concatenate(list(rare.values())))
        alone, together = np.zeros((2, len(lines)))
        for word, ids in rare.items():
            after = np.append(ids, np.iinfo(np.int64).max)[np.searchsorted(ids, lines)] - lines
            alone += terms.shares[word] * (after == 0)
            together += terms.shares[word] * (after < MOST_LINES)
        assumed = 1 - sum(terms.shares[word] for word in rare) + 1e-9
        worth = np.flatnonzero(together + assumed >= terms.least)
        if not self._every:
            worth = worth[np.argsort(-(together + alone / 2)[worth], kind="stable")]
            likely = int((together[worth] >= MATCH_COVER).sum())
            worth = worth[: min(likely, _MOST_MATCHES) + _MOST_PARTIAL]
        before = (MOST_LINES - 1) * (len(rare) < len(listed))  # where the common words may be
        return [range(line - before, line + MOST_LINES) for line in lines[worth].tolist()]

    def _lines(self, match: str, most: int) -> Ids:
        """In order. They come as one value, which is several times quicker than a row for each."""
        query = f"SELECT group_concat(id) FROM ({self._query} LIMIT ?)"
        text = self._store.value(query, match, *self._values, -1 if self._every else most)
        return np.sort(np.fromstring(text or "", np.int64, sep=","))
