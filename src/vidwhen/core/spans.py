"""Spans of time, half-open and in seconds, and how they overlap."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike, NDArray

MATCH_SCORE = 0.5
DEFAULT_TOP = 5

Span = tuple[float, float]


@dataclass(frozen=True)
class Moment:
    """A span of a video, in seconds from its first frame, and how well it fits a sentence.

    `score` is in [0, 1] and comparable across sentences and videos.
    """

    video: str
    start: float
    end: float
    score: float
    matched: str = "picture"
    """Or "speech"."""
    quote: str | None = None
    """The line that was said, if speech matched."""
    missing: bool = False
    """Whether the file has gone since it was indexed, or its drive is unplugged."""

    @property
    def found(self) -> bool:
        """Whether this is a match, and not only a best guess."""
        return self.score >= MATCH_SCORE


def iou(first: ArrayLike, second: ArrayLike) -> NDArray[np.float64]:
    """Intersection over union of spans shaped [..., 2], broadcast. Empty spans overlap nothing."""
    a, b = np.asarray(first, np.float64), np.asarray(second, np.float64)
    shared = np.minimum(a[..., 1], b[..., 1]) - np.maximum(a[..., 0], b[..., 0])
    hull = np.maximum(a[..., 1], b[..., 1]) - np.minimum(a[..., 0], b[..., 0])
    ratio: NDArray[np.float64] = np.divide(
        shared, hull, out=np.zeros(np.shape(hull)), where=shared > 0
    )
    return ratio


def suppress_overlaps(spans: NDArray[np.float64], most: float, top: int) -> list[int]:
    """Greedy NMS: the first `top` of ranked spans whose IoU with each other is at most `most`."""
    left, kept = np.arange(len(spans)), list[int]()
    while len(left) and len(kept) < top:
        kept.append(int(left[0]))
        if len(kept) < top:
            left = left[1:][iou(spans[left[1:]], spans[left[0]]) <= most]
    return kept
