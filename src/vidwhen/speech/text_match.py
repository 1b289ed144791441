"""Matching a sentence to what is said, word for word."""

import itertools
import math
import re
import sqlite3
from collections.abc import Sequence
from contextlib import closing
from functools import lru_cache

import numpy as np

from vidwhen.core.spans import MATCH_SCORE, Moment
from vidwhen.speech.cues import Cue
from vidwhen.speech.folding import UNSPACED, spaced

TOKENIZER = "porter unicode61 remove_diacritics 2 categories 'L* N* Co M*'"
"""SQLite's, so that `find` and a library's text index agree on what a word is."""

MOST_LINES = 3  # a phrase may run across this many subtitles
_MOST_GAP_SECONDS = 2.0
_MOST_WORDS = 64
_LEAST_COVER, MATCH_COVER = 0.5, 0.8
_QUOTED = re.compile(r'["\u201c\u201e\u00ab]([^"\u201c\u201d\u00bb]+)["\u201c\u201d\u00bb]')
_REPORTED = re.compile(
    r"\b(?:says?|saying|said|mention(?:s|ed|ing)?|discuss(?:es|ed|ing)?|explain(?:s|ed|ing)?"
    r"|(?:talk(?:s|ed|ing)?|speak(?:s|ing)?|spoke|ask(?:s|ed|ing)?|complain(?:s|ed|ing)?"
    r"|tell(?:s|ing)?(?: \w+)?|conversation|discussion|the (?:part|bit)) about"
    r"|(?:speak(?:s|ing)?|spoke) of)\b(?: that\b)?(.+)",
    re.IGNORECASE | re.DOTALL,
)
_WRITTEN = re.compile(
    r"\b(?:sign|slide|caption|title|text|screen|label|poster|banner|shirt|slate|board|card|note"
    r"|headline|logo)s?(?: that| which)? $",
    re.IGNORECASE,
)


def stems(texts: Sequence[str], tokenizer: str = TOKENIZER) -> list[list[str]]:
    words: list[list[str]] = [[] for _ in texts]
    with closing(sqlite3.connect(":memory:")) as memory:
        memory.execute(f'CREATE VIRTUAL TABLE t USING fts5(text, tokenize="{tokenizer}")')
        memory.execute("CREATE VIRTUAL TABLE v USING fts5vocab(t, instance)")
        memory.executemany(
            "INSERT INTO t(rowid, text) VALUES (?, ?)", enumerate(map(spaced, texts))
        )
        for number, stem in memory.execute("SELECT doc, term FROM v ORDER BY doc, offset"):
            words[number].append(stem)
    return words


def said_part(sentence: str) -> str | None:
    """Of `she says "cut"` or `she talks about money`, only the last part is said."""
    inner = _QUOTED.search(sentence) or _REPORTED.search(sentence)
    return inner[1].strip(" :,") if inner and any(map(str.isalnum, inner[1])) else None


def asks_about_speech(sentence: str) -> bool:
    """So of `he says stop`, and not of `a sign says stop`."""
    reported = _REPORTED.search(sentence)
    return bool(
        reported and said_part(sentence) and not _WRITTEN.search(sentence[: reported.start()])
    )


def shared_words(sentence: str, texts: Sequence[str]) -> list[float]:
    """For each text, the cosine between its words and the sentence's, weighted by their length."""
    asked, *others = map(set, stems([sentence, *texts]))
    total = sum(map(_weight, asked))
    return [
        sum(map(_weight, asked & own)) / math.sqrt(total * sum(map(_weight, own)) or 1)
        for own in others
    ]


class Reading:
    """Some words to look for. `least` is the share of them that is worth scoring."""

    def __init__(self, words: list[str], own_stems: list[str], least: float) -> None:
        self.words, self.least = words, least
        self._weights = {stem: _weight(stem) for stem in own_stems}
        self._total, self._pairs = sum(self._weights.values()), set(itertools.pairwise(own_stems))
        spellings = dict(zip(own_stems, words, strict=True))
        self.shares = {word: self._weights[stem] / self._total for stem, word in spellings.items()}
        """Each distinct word's share of the weight of all."""
        self._is_unspaced = bool(UNSPACED.fullmatch(own_stems[0]))

    def score(self, said: list[str], scattered: bool) -> float:
        """Words in order, and more of them, are less likely chance.

        They are `scattered` over lines if the phrase does not run from one into the next. Any three
        lines hold many words between them, so there it takes all of them to make a weak match.
        """
        cover = sum(self._weights[word] for word in self._weights.keys() & said) / self._total
        if cover < (1 if scattered else self.least):
            return 0.0
        pairs = self._pairs
        order = len(pairs & set(itertools.pairwise(said))) / len(pairs) if pairs else 1.0
        if self._is_unspaced:
            cover = (cover + order) / 2  # there, a word is a run of characters
        most = 0.6 if scattered else 0.7 + 0.29 * order * self._total / (self._total + 8)
        return float(np.interp(cover, (_LEAST_COVER, MATCH_COVER, 1), (0.2, MATCH_SCORE, most)))


class Phrase:
    """The words of a sentence that someone might say."""

    def __init__(self, sentence: str) -> None:
        # Where only a part is said, "he talks about" must not make up for the lack of it.
        inner = said_part(sentence)
        texts, least = (
            ([inner, sentence], [_LEAST_COVER, 1]) if inner else ([sentence], [_LEAST_COVER])
        )
        whole, stemmed = stems(texts, TOKENIZER.removeprefix("porter ")), stems(texts)
        self.readings = [
            Reading(words[:_MOST_WORDS], own[:_MOST_WORDS], cover)
            for words, own, cover in zip(whole, stemmed, least, strict=True)
            if own
        ]
        self._stems = {stem for own in stemmed for stem in own[:_MOST_WORDS]}
        self._pairs = {pair for own in stemmed for pair in itertools.pairwise(own[:_MOST_WORDS])}

    def is_in(self, text: str) -> bool:
        return self._score(stems([text])[0]) >= MATCH_SCORE

    def moments(self, video: str, cues: Sequence[Cue], words: list[list[str]]) -> list[Moment]:
        """Best first, and none overlapping. `cues` are in order, and `words` are their stems."""
        options = []
        for first, own in enumerate(words):
            if self._stems.isdisjoint(own):
                continue
            said, best, end, runs_on = list[str](), 0.0, cues[first].end, True
            for last in range(first, min(first + MOST_LINES, len(cues))):
                if cues[last].start > end + _MOST_GAP_SECONDS:
                    break
                runs_on = runs_on and (not said or (*said[-1:], *words[last][:1]) in self._pairs)
                said, end = said + words[last], max(end, cues[last].end)
                if (score := self._score(said, scattered=not runs_on)) > best:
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

    def _score(self, said: list[str], *, scattered: bool = False) -> float:
        return max((reading.score(said, scattered) for reading in self.readings), default=0.0)


@lru_cache(maxsize=1 << 14)
def _weight(word: str) -> int:
    """Long words are the rare ones, in any language."""
    return 9 if UNSPACED.fullmatch(word) else min(len(word), 6) ** 2
