"""What is said in a recording: subtitles, or speech that was transcribed."""

from collections.abc import Iterable
from dataclasses import dataclass

MAX_CUES = 500_000
MAX_CUE_CHARACTERS = 2_000


@dataclass(frozen=True, order=True)
class Cue:
    """One timed line of subtitles or of a transcript."""

    start: float
    end: float
    text: str


def within(cues: Iterable[Cue], start: float, end: float) -> list[Cue]:
    """Those that overlap [start, end), trimmed to it, in order and each once."""
    shown = (cue for cue in cues if cue.start < end and cue.end > start)
    return sorted({Cue(max(cue.start, start), min(cue.end, end), cue.text) for cue in shown})
