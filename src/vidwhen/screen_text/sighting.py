"""What is known of text that was on screen."""

from dataclasses import dataclass
from typing import NamedTuple

UNREAD = "\N{REPLACEMENT CHARACTER}"
"""The text of a line that was seen and not read."""


class Box(NamedTuple):
    """A rectangle. Stored ones are in fractions of the upright picture, from its top left."""

    left: float
    top: float
    right: float
    bottom: float

    @property
    def width(self) -> float:
        return self.right - self.left

    @property
    def height(self) -> float:
        return self.bottom - self.top

    @property
    def centre(self) -> tuple[float, float]:
        return (self.left + self.right) / 2, (self.top + self.bottom) / 2

    def overlap(self, other: "Box") -> float:
        """The share of the smaller that lies in the larger."""
        across = min(self.right, other.right) - max(self.left, other.left)
        down = min(self.bottom, other.bottom) - max(self.top, other.top)
        least = min(self.width * self.height, other.width * other.height)
        return across * down / least if across > 0 and down > 0 else 0.0

    def joined(self, other: "Box") -> "Box":
        return Box(*map(min, self[:2], other[:2]), *map(max, self[2:], other[2:]))

    def widened(self, across: float, down: float) -> "Box":
        return Box(self.left - across, self.top - down, self.right + across, self.bottom + down)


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
