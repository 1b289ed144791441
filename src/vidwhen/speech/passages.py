"""Joining cues into passages, which say enough to have a meaning.

Libraries store passages, and make them again when `VERSION` changes.
"""

import re
import textwrap
import unicodedata
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace

from vidwhen.speech.cues import Cue, in_order, speakers
from vidwhen.speech.folding import UNSPACED
from vidwhen.speech.tracks import by_track

VERSION = 2

PAUSE_SECONDS = 2.0
# In letters, or as many as a script without spaces would take.
_SENTENCE_SIZE, _PASSAGE_SIZE, _LARGEST_CUE = 150, 160, 400
_MOST_SENTENCES = 3
_FULL_STOP = re.compile(r"[.!?\u3002\uff01\uff1f\u061f\u0964][\"'\u201d\u2019\u00bb)\]]*$")
_FIRST_PERSON = re.compile(r"I\b")


def passages_of(cues: Iterable[Cue]) -> list[Cue]:
    """In order. Each is a sentence, or a few short ones."""
    passages = set[Cue]()
    for track in by_track(cues).values():
        for run in _runs(piece for cue in in_order(track) for piece in _pieces(cue)):
            passages.update(_grouped(_sentences(run)))
    return sorted(passages)


def _pieces(cue: Cue) -> list[Cue]:
    """The encoder reads only so much. Music notes and the like mean nothing."""
    if not any(map(str.isalpha, cue.text)):
        return []
    if (size := _size(cue.text)) <= _LARGEST_CUE:
        return [cue]
    texts = textwrap.wrap(cue.text, len(cue.text) * _LARGEST_CUE // size)
    return [replace(cue, text=text, words=()) for text in texts]


def _runs(cues: Iterable[Cue]) -> list[list[Cue]]:
    """Cues that follow one another with no long pause."""
    runs: list[list[Cue]] = []
    for cue in cues:
        if not runs or cue.start > runs[-1][-1].end + PAUSE_SECONDS:
            runs.append([])
        runs[-1].append(cue)
    return runs


def _script(cue: Cue) -> str:
    letter = next(filter(str.isalpha, cue.text), "a")
    return "unspaced" if UNSPACED.match(letter) else unicodedata.name(letter, "").split(" ")[0]


def _sentences(run: Sequence[Cue]) -> Iterator[Cue]:
    sentence = run[0]
    for cue in run[1:]:
        text, capital = sentence.text, cue.text[0].isupper() and not _FIRST_PERSON.match(cue.text)
        # After a comma or a few words, a capital is more likely a name's.
        begins = capital and text[-1] != "," and _size(text) > _SENTENCE_SIZE / 3
        begins = begins or (cue.speaker, _script(cue)) != (sentence.speaker, _script(sentence))
        if begins or _FULL_STOP.search(text) or _size(text + cue.text) > _SENTENCE_SIZE:
            yield sentence
            sentence = cue
        else:
            sentence = joined(sentence, cue)
    yield sentence


def _grouped(sentences: Iterable[Cue]) -> list[Cue]:
    """Overlapping groups, and each sentence alone too, cost three times as much for no gain."""
    passages, count = list[Cue](), _MOST_SENTENCES
    for sentence in sentences:
        if (
            count < _MOST_SENTENCES
            and _size(passages[-1].text + sentence.text) <= _PASSAGE_SIZE
            and _script(passages[-1]) == _script(sentence)
        ):
            passages[-1], count = joined(passages[-1], sentence), count + 1
        else:
            passages.append(sentence)
            count = 1
    return passages


def joined(first: Cue, second: Cue) -> Cue:
    text, speaker = f"{first.text} {second.text}", speakers([first, second])
    return Cue(first.start, max(first.end, second.end), text, (), speaker, first.track)


def _size(text: str) -> int:
    return len(text) if text.isascii() else len(text) + 2 * len(UNSPACED.findall(text))
