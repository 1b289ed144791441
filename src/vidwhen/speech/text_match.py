"""Matching a sentence to what is said, word for word."""

import itertools
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from vidwhen.core.nms import distinct, shared
from vidwhen.core.spans import MATCH_SCORE, Moment
from vidwhen.speech.cues import Cue, speakers
from vidwhen.speech.figures import Figures
from vidwhen.speech.folding import UNSPACED
from vidwhen.speech.normalizing import spellings
from vidwhen.speech.stemming import stems, unstemmed

SAME_SHARE = 0.2
"""Neighbouring subtitles may overlap by this share of the shorter, and be two."""
MOST_LINES = 3  # a phrase may run across this many subtitles
_MOST_GAP_SECONDS = 2.0
_MOST_WORDS = 64
_LEAST_COVER, MATCH_COVER = 0.5, 0.8
_OTHER_FIGURES = 0.45  # the most that a line scores with another number or date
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


class Terms:
    """Some words to look for. `least` is the share of them that is worth scoring."""

    def __init__(self, words: list[str], stemmed: list[str], least: float) -> None:
        self.words, self.least = words, least
        self._weights = {stem: _weight(stem) for stem in stemmed}
        self._total, self._pairs = sum(self._weights.values()), set(itertools.pairwise(stemmed))
        written = dict(zip(stemmed, words, strict=True))
        self.shares = {word: self._weights[stem] / self._total for stem, word in written.items()}
        """Each distinct word's share of the weight of all."""
        self._is_unspaced = any(map(UNSPACED.fullmatch, stemmed))
        self._figures = Figures(stemmed)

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
        score = float(np.interp(cover, (_LEAST_COVER, MATCH_COVER, 1), (0.2, MATCH_SCORE, most)))
        return min(score, _OTHER_FIGURES) if self._figures and self._figures.differ(said) else score


class _Candidate(NamedTuple):
    start: float
    end: float
    score: float
    lines: Sequence[int]


class Phrase:
    """The words of a sentence that someone might say."""

    def __init__(self, sentence: str) -> None:
        # Where only a part is said, "he talks about" must not make up for the lack of it.
        inner = said_part(sentence)
        texts = [*spellings(inner or sentence), *([sentence] if inner else [])]
        stemmed = [words[:_MOST_WORDS] for words in stems(texts)]
        self.variants = [
            Terms(words[:_MOST_WORDS], stemmed[number], 1 if number else _LEAST_COVER)
            for number, words in enumerate(unstemmed(texts))
            if words and stemmed[number] not in stemmed[:number]
        ]
        self._stems = {stem for words in stemmed for stem in words}
        self._pairs = {pair for words in stemmed for pair in itertools.pairwise(words)}

    def is_in(self, text: str) -> bool:
        return self._score(stems([text])[0]) >= MATCH_SCORE

    def moments(self, video: str, cues: Sequence[Cue], words: list[list[str]]) -> list[Moment]:
        """Best first, and each place once. `cues` are in order, and `words` are their stems."""
        tracks = defaultdict[str, list[int]](list)
        for number, cue in enumerate(cues):
            tracks[cue.track].append(number)
        ranked = sorted(
            (found for track in tracks.values() for found in self._candidates(track, cues, words)),
            key=lambda found: (-found.score, len(found.lines), found.start, found.lines[0]),
        )
        moments = []
        for start, end, score, lines in distinct(ranked, _is_same_place):
            said = [cues[number] for number in lines]
            quote, speaker = " ".join(cue.text for cue in said), speakers(said)
            moments.append(Moment(video, start, end, score, "speech", quote, speaker=speaker))
        return moments

    def _candidates(
        self, track: list[int], cues: Sequence[Cue], words: list[list[str]]
    ) -> Iterator[_Candidate]:
        for place, first in enumerate(track):
            if self._stems.isdisjoint(words[first]):
                continue
            said, best, end, runs_on = list[str](), 0.0, cues[first].end, True
            for count, last in enumerate(track[place : place + MOST_LINES], 1):
                if cues[last].start > end + _MOST_GAP_SECONDS:
                    break
                runs_on = runs_on and (not said or (*said[-1:], *words[last][:1]) in self._pairs)
                said, end = said + words[last], max(end, cues[last].end)
                if (score := round(self._score(said, scattered=not runs_on), 6)) > best:
                    best = score
                    yield _Candidate(cues[first].start, end, score, track[place : place + count])

    def _score(self, said: list[str], *, scattered: bool = False) -> float:
        return max((terms.score(said, scattered) for terms in self.variants), default=0.0)


def _is_same_place(first: _Candidate, second: _Candidate) -> bool:
    return shared(first, second) > SAME_SHARE or not set(first.lines).isdisjoint(second.lines)


@lru_cache(maxsize=1 << 14)
def _weight(word: str) -> int:
    """Long words are the rare ones, in any language."""
    if word[0].isdecimal():
        return max(min(len(word), 6), 3) ** 2
    return 9 if UNSPACED.fullmatch(word) else min(len(word), 6) ** 2
