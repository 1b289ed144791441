"""Spans of time, half-open and in seconds, and how they overlap."""

from dataclasses import dataclass, field

import numpy as np
from numpy.typing import ArrayLike, NDArray

MATCH_SCORE = 0.5
DEFAULT_TOP, MAX_TOP = 5, 1_000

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
    id: str | None = field(default=None, compare=False, repr=False)
    """The SHA-256 of the file, by which a library knows it."""
    verified: bool = field(default=False, repr=False)
    """Whether the verifier looked at it, so that `score` includes its opinion."""
    shows: tuple[str, ...] = field(default=(), compare=False, repr=False)
    """The people and things named in the sentence that were seen here, such as "a bottle"."""
    lacks: tuple[str, ...] = field(default=(), compare=False, repr=False)
    """Those that were looked for and not seen. One that is in doubt is in neither."""

    @property
    def found(self) -> bool:
        """Whether this is a match, and not only a best guess."""
        return self.score >= MATCH_SCORE


@dataclass(frozen=True)
class Label:
    """A span of a recording, and what someone says that it shows.

    `number` is the label's own, and `id` is its recording's. `video` is where that is now.
    """

    number: int
    id: str
    video: str
    start: float
    end: float
    text: str
    missing: bool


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
