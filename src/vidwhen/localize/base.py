"""What the zero-shot localizer and trained models have in common."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Protocol, runtime_checkable

from vidwhen.core.blocks import Block
from vidwhen.core.boxes import Box
from vidwhen.core.spans import Span
from vidwhen.core.video import VideoFeatures


@dataclass(frozen=True)
class ScoredSpan:
    """Seconds, and the chance that they show the sentence."""

    start: float
    end: float
    score: float
    shows: tuple[str, ...] = ()
    lacks: tuple[str, ...] = ()
    """Of the things that the sentence names: those that were seen, and those that were not."""
    rough: bool = False
    """Whether a close look would tell more."""
    box: Box | None = None
    track: int | None = None
    """Where its thing is at the span's middle, and that thing's track, if it was found by one."""


Locate = Callable[[str, int], list[ScoredSpan]]
"""Takes a sentence and the most spans to return. Gives at least one, best first."""


class Localizer(Protocol):
    """Finds a sentence's spans in one video's features."""

    def prepare(self, video: VideoFeatures) -> Locate:
        """Does the work that all of a video's sentences share."""


@runtime_checkable
class CloseLocalizer(Protocol):
    """A `Localizer` that does better in continuous footage when it is given a close look."""

    def takes(self, video: VideoFeatures) -> list[Span]:
        """The parts of which it can use blocks."""

    def prepare(self, video: VideoFeatures, blocks: Sequence[Block] = ()) -> Locate: ...
