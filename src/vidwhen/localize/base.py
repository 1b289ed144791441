"""What the training-free localizer and trained models have in common."""

from collections.abc import Callable
from dataclasses import dataclass

from vidwhen.core.video import VideoFeatures


@dataclass(frozen=True)
class ScoredSpan:
    start: float
    end: float
    score: float


Locate = Callable[[str, int], list[ScoredSpan]]
"""Takes a sentence and the most spans to return. Gives at least one, best first."""

Localizer = Callable[[VideoFeatures], Locate]
"""Does the work that all of a video's sentences share."""
