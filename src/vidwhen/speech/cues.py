"""What is said in a recording: subtitles, or speech that was transcribed."""

from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from typing import NamedTuple

MAX_CUES = 500_000
MAX_CUE_CHARACTERS = 2_000
AND = " & "
"""Joins the names of several speakers, which may hold commas."""


class Word(NamedTuple):
    """A word, or as few as have a time. Its text holds its punctuation, and any space before it."""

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
    """Each has a `start`, an `end` and a `text`, and their texts add up to the line's. There
    are none where their times are not known, as in most subtitles."""
    speaker: str | None = field(default=None, compare=False)
    """Who says it, if the subtitles name them."""
    track: str = field(default="", compare=False, repr=False)
    """The name of the subtitle track that it is from."""


def within(cues: Iterable[Cue], start: float, end: float) -> list[Cue]:
    """Those that overlap [start, end), trimmed to it and in order."""
    shown = overlapping(cues, start, end)
    return [replace(cue, start=max(cue.start, start), end=min(cue.end, end)) for cue in shown]


def overlapping(cues: Iterable[Cue], start: float, end: float) -> list[Cue]:
    """Those that overlap [start, end), whole and in order."""
    return in_order(cue for cue in cues if cue.start < end and cue.end > start)


def in_order(cues: Iterable[Cue]) -> list[Cue]:
    """Each once. The voices of one subtitle keep their order."""
    distinct = {(cue, cue.speaker, cue.track): cue for cue in cues}.values()
    return sorted(distinct, key=lambda cue: (cue.start, cue.end, cue.track))


def speakers(cues: Iterable[Cue]) -> str | None:
    names = (name for cue in cues if cue.speaker for name in cue.speaker.split(AND))
    return AND.join(dict.fromkeys(names)) or None
