"""What is said in a recording: subtitles, or speech that was transcribed."""

from collections.abc import Iterable
from dataclasses import dataclass

MAX_LINES = 500_000
MAX_LINE_CHARACTERS = 2_000


@dataclass(frozen=True, order=True)
class Line:
    start: float
    end: float
    text: str


def within(lines: Iterable[Line], start: float, end: float) -> list[Line]:
    """Those that overlap [start, end), trimmed to it, in order and each once."""
    shown = (line for line in lines if line.start < end and line.end > start)
    return sorted({Line(max(line.start, start), min(line.end, end), line.text) for line in shown})
