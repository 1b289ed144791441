"""Matching a sentence to text on screen, forgiving what OCR gets wrong."""

import itertools
import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from vidwhen.core.boxes import Box
from vidwhen.core.errors import warn
from vidwhen.core.region import Region
from vidwhen.core.spans import MATCH_SCORE, Moment
from vidwhen.screen_text.sighting import ScreenText
from vidwhen.screen_text.spelling import (
    READABLE,
    blurred,
    is_one_slip,
    is_readable,
    respelled_words,
    words_of,
)
from vidwhen.speech.folding import UNSPACED

MATCHED = "screen-text"
FIXTURE_SCORE = 0.55
"""The most that a clock or a watermark scores."""

_MOST_WORDS = 32
_LEAST_COVER, _MATCH_COVER = 0.5, 0.8
_SLIP = 0.85  # what a word with a wrong letter counts for
_WRONG_NUMBER = 0.45
_LONG_WORD, _RUN_TOGETHER = 5, 10  # letters
_MOST_PARTNERS = 50
_QUOTED = re.compile(r'["\u201c\u201e\u00ab]([^"\u201c\u201d\u00bb]+)["\u201c\u201d\u00bb]')
_DESCRIBED = re.compile(
    r"\b(?:(?:slide|sign|caption|title|slate|text|label|screen|banner|card|board)s?,?"
    r"(?: on screen)?(?: that| which)? (?:about|titled|called|for|on|with|showing|shows?|"
    r"saying|says?|reading|reads?)(?: the (?:words?|text|title))?|the words?)\b(.+)",
    re.IGNORECASE,
)


@dataclass(frozen=True)
class _Word:
    text: str
    is_number: bool
    slips: bool
    """Whether it may have a wrong letter."""

    @property
    def weight(self) -> int:
        """Long words are the rare ones, and a number tells one slate from the next."""
        return 9 if UNSPACED.fullmatch(self.text) or self.is_number else min(len(self.text), 6) ** 2

    def fit(self, shown: str) -> float:
        if shown == self.text:
            return 1
        if self.slips and abs(len(shown) - len(self.text)) <= 1 and is_one_slip(shown, self.text):
            return _SLIP
        spaces_lost = len(shown) >= _RUN_TOGETHER and len(self.text) >= _LONG_WORD
        return _SLIP if spaces_lost and not self.is_number and self.text in shown else 0


def _reading(text: str) -> list[_Word]:
    """A short word with a wrong letter is another word, unless more words bear it out."""
    words = respelled_words(text)[:_MOST_WORDS]
    least = _LONG_WORD - (len(words) > 1)
    numbers = [any(map(str.isdigit, word)) for word in words]
    return [
        _Word(blurred(word), is_number, len(word) >= least and not is_number)
        for word, is_number in zip(words, numbers, strict=True)
    ]


class ScreenIndex:
    """Texts of one recording, and the lines in which each word is.

    With `region`, only the lines whose middle lies in it.
    """

    def __init__(self, texts: Sequence[ScreenText], region: Region | None = None) -> None:
        self.texts = texts = sorted(texts)
        self.words = [[words_of(line) for line, _ in text.lines] for text in texts]
        self.places = defaultdict[str, set[tuple[int, int]]](set)
        for number, lines in enumerate(self.words):
            for row, words in enumerate(lines):
                for word in words if _is_in(texts[number].lines[row][1], region) else ():
                    self.places[word].add((number, row))


def _is_in(box: Box, region: Region | None) -> bool:
    across, down = box.centre
    return not region or (
        0 <= across - region.x <= region.width and 0 <= down - region.y <= region.height
    )


Fits = dict[_Word, tuple[float, int]]
"""How well each word of a sentence is shown, and in which of a text's lines."""


class ScreenPhrase:
    """The words of a sentence that might be written on screen."""

    def __init__(self, sentence: str) -> None:
        sentence = unicodedata.normalize("NFC", sentence)
        # Of `a sign that says stop`, only the last part is written.
        inner = _QUOTED.search(sentence) or _DESCRIBED.search(sentence)
        texts = [*([inner[1]] if inner else []), sentence]
        if lost := [letter for letter in texts[0] if not is_readable(letter)]:
            warn(
                f"Text on screen with letters such as {lost[0]} is seen and not read, so it may be "
                f"missed, or quoted without them. {READABLE}"
            )
            # Of Vietnamese and Greek, the reader gives the letters that it knows.
            if 2 * len(lost) < sum(map(str.isalpha, texts[0])):
                texts.append("".join(filter(is_readable, texts[0])))
        self._readings = list(filter(None, map(_reading, texts)))

    def lookups(self) -> Iterator[list[list[str]]]:
        """Searches that between them reach every text worth scoring, best first.

        Each is a list of conditions, of which each is a list of strings that it takes any of.
        """
        for reading in self._readings:
            yield [[word.text] for word in reading]
            # One wrong letter leaves one half of a word whole.
            halves = {
                word: [word.text[: len(word.text) // 2], word.text[len(word.text) // 2 :]]
                for word in reading
                if word.slips
            }
            yield [halves.get(word, [word.text]) for word in reading]
            heaviest = sorted(reading, key=lambda word: -word.weight)
            yield [[word.text for word in heaviest[: len(heaviest) // 2 + 1]]]

    def moments(self, video: str, index: ScreenIndex) -> list[Moment]:
        """Best first, and each text once."""
        options = [option for reading in self._readings for option in _options(reading, index)]
        moments, taken = [], set[int]()
        for score, rows in sorted(options, key=lambda option: (-option[0], len(option[1]))):
            if taken.isdisjoint(rows):
                taken.update(rows)
                texts = [index.texts[number] for number in rows]
                start, end = max(text.start for text in texts), min(text.end for text in texts)
                lines = (index.texts[n].lines[row][0] for n in rows for row in sorted(rows[n]))
                moments.append(Moment(video, start, end, round(score, 6), MATCHED, " ".join(lines)))
        return moments


def _options(
    reading: list[_Word], index: ScreenIndex
) -> Iterator[tuple[float, dict[int, set[int]]]]:
    """Each is a score, and the lines of each text that earn it."""
    by_text = _fits(reading, index)
    for number, fits in by_text.items():
        text, chosen = index.texts[number], {number: fits}
        # A heading and a point that appears under it later are on screen together.
        start, end = text.start, text.end
        for other in _near(by_text, number, index) if not text.is_fixture else ():
            partner, have = index.texts[other], set().union(*chosen.values())
            if partner.start + 1 < end and start + 1 < partner.end and by_text[other].keys() - have:
                chosen[other] = {w: fit for w, fit in by_text[other].items() if w not in have}
                start, end = max(start, partner.start), min(end, partner.end)
        for shown_in in [{number: fits}, chosen][: 1 + (len(chosen) > 1)]:
            rows = {n: {row for _, row in shown_in[n].values()} for n in sorted(shown_in)}
            shown = [word for n in rows for row in sorted(rows[n]) for word in index.words[n][row]]
            best = {word: fit for each in shown_in.values() for word, (fit, _) in each.items()}
            if score := _score(reading, best, shown):
                yield min(score, FIXTURE_SCORE) if text.is_fixture else score, rows


def _near(by_text: dict[int, Fits], number: int, index: ScreenIndex) -> Iterable[int]:
    others = range(max(number - _MOST_PARTNERS, 0), number)  # texts are in order of their starts
    return (n for n in reversed(others) if n in by_text and not index.texts[n].is_fixture)


def _fits(reading: list[_Word], index: ScreenIndex) -> dict[int, Fits]:
    by_line = defaultdict[tuple[int, int], dict[_Word, float]](dict)

    def note(words: Iterable[_Word], fit: float, places: Iterable[tuple[int, int]]) -> None:
        for place, word in itertools.product(places, words):
            by_line[place][word] = max(by_line[place].get(word, 0), fit)

    for shown, places in index.places.items():
        for word in set(reading):
            if fit := word.fit(shown):
                note([word], fit, places)
    # A space that was lost joins words, and one that was added splits a word.
    for first, stop in itertools.combinations(range(len(reading) + 1), 2):
        if stop - first > 1:
            joined = "".join(word.text for word in reading[first:stop])
            note(reading[first:stop], 1, index.places.get(joined, ()))
    for word in reading:
        for cut in range(1, len(word.text) if word.slips else 0):
            pair = word.text[:cut], word.text[cut:]
            both = index.places.get(pair[0], set()) & index.places.get(pair[1], set())
            split = (p for p in both if pair in itertools.pairwise(index.words[p[0]][p[1]]))
            note([word], _SLIP, split)
    by_text = defaultdict[int, Fits](dict)
    # A word is credited to the line that has most of the sentence.
    for (number, row), fits in sorted(by_line.items(), key=lambda line: (-len(line[1]), line[0])):
        for word, fit in fits.items():
            if fit > by_text[number].get(word, (0,))[0]:
                by_text[number][word] = fit, row
    return by_text


def _score(reading: list[_Word], fits: dict[_Word, float], shown: list[str]) -> float:
    """0 for under half of the phrase. Words in order, and more of them, are less likely chance."""
    total = sum(word.weight for word in set(reading))
    cover = sum(word.weight * fit for word, fit in fits.items()) / total
    if cover < _LEAST_COVER:
        return 0
    pairs, run = list(itertools.pairwise(reading)), "".join(shown)
    in_order = [
        any(a.fit(x) and b.fit(y) for x, y in itertools.pairwise(shown))
        or (a.text + b.text in run and not b.is_number)
        for a, b in pairs
    ]
    order = sum(in_order) / len(pairs) if pairs else 1
    if UNSPACED.fullmatch(reading[0].text):
        cover = (cover + order) / 2  # there, a word is a run of characters
    whole = 0.6 + 0.39 * order * total / (total + 8)
    score = float(np.interp(cover, (_LEAST_COVER, _MATCH_COVER, 1), (0.2, MATCH_SCORE, whole)))
    lacks_number = any(word.is_number and word not in fits for word in reading)
    return min(score, _WRONG_NUMBER) if lacks_number else score
