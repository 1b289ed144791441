"""What the zero-shot localizer and trained models have in common."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Protocol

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


Locate = Callable[[str, int], list[ScoredSpan]]
"""Takes a sentence and the most spans to return. Gives at least one, best first."""


class Localizer(Protocol):
    """Finds a sentence's spans in one video's features."""

    def prepare(self, video: VideoFeatures) -> Locate:
        """Does the work that all of a video's sentences share."""
