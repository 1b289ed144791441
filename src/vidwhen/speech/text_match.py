"""Matching a sentence to what is said, word for word."""

import itertools
import re
import sqlite3
from collections.abc import Sequence
from contextlib import closing

import numpy as np

from vidwhen.core.spans import MATCH_SCORE, Moment
from vidwhen.speech.cues import Cue
from vidwhen.speech.folding import UNSPACED, spaced

TOKENIZER = "porter unicode61 remove_diacritics 2 categories 'L* N* Co M*'"
"""SQLite's, so that `find` and a library's text index agree on what a word is."""

_MOST_LINES = 3  # a phrase may run across this many subtitles
_MOST_GAP_SECONDS = 2.0
_MOST_WORDS = 64
_LEAST_COVER, _MATCH_COVER = 0.5, 0.8
_QUOTED = re.compile(r'["\u201c\u201e\u00ab]([^"\u201c\u201d\u00bb]+)["\u201c\u201d\u00bb]')
_REPORTED = re.compile(
    r"\b(?:says?|saying|said|mentions?|(?:talks?|talking|speaks?|asks?) about)\b(?: that\b)?(.+)",
    re.IGNORECASE,
)


def stems(texts: Sequence[str]) -> list[list[str]]:
    words: list[list[str]] = [[] for _ in texts]
    with closing(sqlite3.connect(":memory:")) as memory:
        memory.execute(f'CREATE VIRTUAL TABLE t USING fts5(text, tokenize="{TOKENIZER}")')
        memory.execute("CREATE VIRTUAL TABLE v USING fts5vocab(t, instance)")
        memory.executemany(
            "INSERT INTO t(rowid, text) VALUES (?, ?)", enumerate(map(spaced, texts))
        )
        for number, stem in memory.execute("SELECT doc, term FROM v ORDER BY doc, offset"):
            words[number].append(stem)
    return words


class Phrase:
    """The words of a sentence that someone might say."""

    def __init__(self, sentence: str) -> None:
        # Of `she says "cut"` or `she talks about money`, only the last part is said.
        inner = _QUOTED.search(sentence) or _REPORTED.search(sentence)
        self._texts = [sentence, *([inner[1]] if inner else [])]
        self._readings = [own[:_MOST_WORDS] for own in stems(self._texts) if own]
        self._stems = {stem for reading in self._readings for stem in reading}

    def lookups(self) -> list[str]:
        """Full-text queries that between them reach every line worth scoring, best first."""
        queries = []
        for text in reversed(self._texts):
            words = list(dict.fromkeys(re.findall(r'[^\s"\0]+', spaced(text))))[:_MOST_WORDS]
            by_weight = sorted(words, key=_weight, reverse=True)
            shares = np.cumsum([0, *map(_weight, by_weight)])
            # A line with none of these cannot cover enough of the phrase.
            needed = by_weight[: int(np.searchsorted(shares, _LEAST_COVER * shares[-1], "right"))]
            for joint, own in ((" AND ", words), (" OR ", needed)):
                queries.append(joint.join(f'"{word}"' for word in own))
        return [query for query in dict.fromkeys(queries) if query]

    def is_in(self, text: str) -> bool:
        return self._score(stems([text])[0]) >= MATCH_SCORE

    def moments(self, video: str, cues: Sequence[Cue], words: list[list[str]]) -> list[Moment]:
        """Best first, and none overlapping. `cues` are in order, and `words` are their stems."""
        options = []
        for first, own in enumerate(words):
            if self._stems.isdisjoint(own):
                continue
            said, best, end = list[str](), 0.0, cues[first].end
            for last in range(first, min(first + _MOST_LINES, len(cues))):
                if cues[last].start > end + _MOST_GAP_SECONDS:
                    break
                said, end = said + words[last], max(end, cues[last].end)
                if (score := self._score(said)) > best:
                    best = score
                    options.append((-score, last - first, first, end))
        moments, taken = [], set[int]()
        for negated, more, first, end in sorted(options):
            # With the lines shown at the same time: another track, or the transcript.
            start, own_cues = cues[first].start, range(first, first + more + 1)
            if taken.isdisjoint(own_cues):
                near = range(max(first - 8, 0), min(own_cues.stop + 8, len(cues)))
                taken.update(n for n in near if cues[n].start < end and cues[n].end > start)
                quote = " ".join(cues[number].text for number in own_cues)
                moments.append(Moment(video, start, end, round(-negated, 6), "speech", quote))
        return moments

    def _score(self, said: list[str]) -> float:
        return max((_score(reading, said) for reading in self._readings), default=0.0)


def _score(asked: list[str], said: list[str]) -> float:
    """0 for under half of the phrase. Words in order, and more of them, are less likely chance."""
    weights = {word: _weight(word) for word in asked}
    total = sum(weights.values())
    cover = sum(weights[word] for word in weights.keys() & said) / total
    if cover < _LEAST_COVER:
        return 0.0
    pairs = set(itertools.pairwise(asked))
    order = len(pairs & set(itertools.pairwise(said))) / len(pairs) if pairs else 1.0
    if not all(map(str.isascii, asked)) and UNSPACED.fullmatch(asked[0]):
        cover = (cover + order) / 2  # there, a word is a run of characters
    whole = 0.7 + 0.29 * order * total / (total + 8)
    return float(np.interp(cover, (_LEAST_COVER, _MATCH_COVER, 1), (0.2, MATCH_SCORE, whole)))


def _weight(word: str) -> int:
    """Long words are the rare ones, in any language."""
    return 9 if UNSPACED.fullmatch(word) else min(len(word), 6) ** 2
