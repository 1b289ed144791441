"""Joining cues into passages, which say enough to have a meaning.

Libraries store passages, and make them again when `VERSION` changes.
"""

import re
import textwrap
import unicodedata
from collections.abc import Iterable, Iterator, Sequence
from functools import partial

from vidwhen.speech.cues import Cue
from vidwhen.speech.folding import UNSPACED

VERSION = 1

PAUSE_SECONDS, _OVERLAP_SECONDS = 2.0, 0.3
_MOST_TRACKS = 8
# In letters, or as many as a script without spaces would take.
_SENTENCE_SIZE, _PASSAGE_SIZE, _LARGEST_CUE = 150, 160, 400
_MOST_SENTENCES = 3
_FULL_STOP = re.compile(r"[.!?\u3002\uff01\uff1f\u061f\u0964][\"'\u201d\u2019\u00bb)\]]*$")
_FIRST_PERSON = re.compile(r"I\b")


def passages_of(cues: Iterable[Cue]) -> list[Cue]:
    """In order: each sentence alone, and short ones with their neighbours too."""
    passages = set[Cue]()
    for run in _runs(sorted(piece for cue in cues for piece in _pieces(cue))):
        sentences = list(_sentences(run))
        passages.update(sentences, _neighbours(sentences))
    return sorted(passages)


def _pieces(cue: Cue) -> list[Cue]:
    """The encoder reads only so much. Music notes and the like mean nothing."""
    if not any(map(str.isalpha, cue.text)):
        return []
    if (size := _size(cue.text)) <= _LARGEST_CUE:
        return [cue]
    texts = textwrap.wrap(cue.text, len(cue.text) * _LARGEST_CUE // size)
    return [Cue(cue.start, cue.end, text) for text in texts]


def _runs(cues: Sequence[Cue]) -> list[list[Cue]]:
    """Cues that follow one another with no long pause. Those shown at once are of other tracks."""
    runs: list[list[Cue]] = []
    going: list[list[Cue]] = []
    for cue in cues:
        going = [run for run in going if cue.start <= run[-1].end + PAUSE_SECONDS][-_MOST_TRACKS:]
        free = [run for run in going if run[-1].end <= cue.start + _OVERLAP_SECONDS]
        if free:
            min(free, key=partial(_distance, cue)).append(cue)
        else:
            going.append([cue])
            runs.append(going[-1])
    return runs


def _distance(cue: Cue, run: Sequence[Cue]) -> tuple[bool, float]:
    """Translations are often timed alike, and then only the script tells their tracks apart."""
    return _script(cue) != _script(run[-1]), abs(cue.start - run[-1].end)


def _script(cue: Cue) -> str:
    letter = next(filter(str.isalpha, cue.text), "a")
    return "unspaced" if UNSPACED.match(letter) else unicodedata.name(letter, "").split(" ")[0]


def _sentences(run: Sequence[Cue]) -> Iterator[Cue]:
    own = run[0]
    for cue in run[1:]:
        capital = cue.text[0].isupper() and not _FIRST_PERSON.match(cue.text)
        # After a comma or a few words, a capital is more likely a name's.
        begins = capital and own.text[-1] != "," and _size(own.text) > _SENTENCE_SIZE / 3
        begins = begins or _script(cue) != _script(own)
        if begins or _FULL_STOP.search(own.text) or _size(own.text + cue.text) > _SENTENCE_SIZE:
            yield own
            own = cue
        else:
            own = joined(own, cue)
    yield own


def _neighbours(sentences: Sequence[Cue]) -> Iterator[Cue]:
    """Each begins with the last sentence of the one before, so that no two are never together."""
    first = 0
    while first < len(sentences) - 1:
        passage, last = sentences[first], first
        for sentence in sentences[first + 1 : first + _MOST_SENTENCES]:
            if _size(passage.text + sentence.text) > _PASSAGE_SIZE:
                break
            passage, last = joined(passage, sentence), last + 1
        yield passage
        first = max(last, first + 1)


def joined(first: Cue, second: Cue) -> Cue:
    return Cue(first.start, max(first.end, second.end), f"{first.text} {second.text}")


def _size(text: str) -> int:
    return len(text) if text.isascii() else len(text) + 2 * len(UNSPACED.findall(text))
