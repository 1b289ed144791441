"""What is known of text that was on screen."""

from dataclasses import dataclass

from vidwhen.core.boxes import Box

UNREAD = "\N{REPLACEMENT CHARACTER}"
"""The text of a line that was seen and not read."""


@dataclass(frozen=True, order=True)
class Sighting:
    """One line of text, for as long as it was seen without a break."""

    start: float
    end: float
    text: str
    box: Box
    score: float
    """How sure the reading is."""
    ticking: bool = False
    """Whether its digits kept changing. `text` is then one reading of many."""


@dataclass(frozen=True, order=True)
class ScreenText:
    """Lines that came and went together, such as a caption or a slide, in reading order."""

    start: float
    end: float
    lines: tuple[tuple[str, Box], ...]
    is_fixture: bool = False
    """Whether it is a clock, a watermark or a footer, which says nothing of any one moment."""

    @property
    def text(self) -> str:
        return " ".join(text for text, _ in self.lines)
