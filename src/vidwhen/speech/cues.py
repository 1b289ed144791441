"""What is said in a recording: subtitles, or speech that was transcribed."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import NamedTuple

MAX_CUES = 500_000
MAX_CUE_CHARACTERS = 2_000


class Word(NamedTuple):
    """One word of a transcript. Its text holds its punctuation, and any space before it."""

    start: float
    end: float
    text: str


@dataclass(frozen=True, order=True)
class Cue:
    """One timed line of subtitles or of a transcript, in seconds from the first frame."""

    start: float
    end: float
    text: str
    words: tuple[Word, ...] = field(default=(), compare=False, repr=False)
    """Each has a `start`, an `end` and a `text`, and their texts add up to the line's. Subtitles
    have none, and nor does a transcript that release 0.1 made."""


def timed_words(cue: Cue) -> list[Word]:
    """Where the words have no times of their own, they share the line's by their lengths."""
    if cue.words:
        return list(cue.words)
    pace = (cue.end - cue.start) / max(len(cue.text), 1)
    return [
        Word(cue.start + pace * word.start(1), cue.start + pace * word.end(), word[0])
        for word in re.finditer(r"\s*(\S+)", cue.text.rstrip())
    ]


def within(cues: Iterable[Cue], start: float, end: float) -> list[Cue]:
    """Those that overlap [start, end), trimmed to it, in order and each once."""
    shown = overlapping(cues, start, end)
    return sorted({Cue(max(cue.start, start), min(cue.end, end), cue.text) for cue in shown})


def overlapping(cues: Iterable[Cue], start: float, end: float) -> list[Cue]:
    """Those that overlap [start, end), whole and in order."""
    return sorted(cue for cue in cues if cue.start < end and cue.end > start)
