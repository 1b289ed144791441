"""Spans of time, half-open and in seconds, and how they overlap."""

from collections.abc import Iterable
from dataclasses import InitVar, asdict, dataclass, field
from typing import TYPE_CHECKING, Any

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
    """Or "speech", or "screen-text"."""
    quote: str | None = None
    """What was said or written, if that matched."""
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
    recorded_at: str | None = field(default=None, compare=False, repr=False)
    """The date and time of day at its start, in ISO 8601, if the recording's is known."""
    recorded_source: str | None = field(default=None, compare=False, repr=False, kw_only=True)
    """Where that is from: "given", "screen", "metadata", "name" or "folder"."""
    min_score: float = field(default=MATCH_SCORE, compare=False, repr=False)
    """The score from which the search that found it counts a match."""
    rough: bool = field(default=False, compare=False, repr=False)
    """Whether it is in continuous footage that was not looked at closely there."""
    if not TYPE_CHECKING:
        # Taken and ignored, so that `Moment(**fields)` makes one from its JSON.
        found: InitVar[bool]

    @property
    def found(self) -> bool:
        """Whether this is a match, and not only a best guess."""
        return self.score >= self.min_score

    def to_json(self) -> dict[str, Any]:
        """As `find --json` prints it."""
        return asdict(self) | {"found": self.found}


class Answer(list[Moment]):
    """A search's moments, as a list. `more` says whether matches were left off its end."""

    def __init__(self, moments: Iterable[Moment] = (), *, more: bool = False) -> None:
        super().__init__(moments)
        self.more = more
        self.undated = 0
        """How many videos `since` or `until` left out because their start is not known."""

    @property
    def matches(self) -> int:
        """How many of its moments are matches."""
        return sum(moment.found for moment in self)

    @property
    def total_seconds(self) -> float:
        """How long its matches last in all. Where they overlap, that time counts once."""
        total, reached = 0.0, dict[str, float]()
        for moment in sorted((m for m in self if m.found), key=lambda m: m.start):
            start = max(moment.start, reached.get(moment.video, 0))
            total += max(moment.end - start, 0)
            reached[moment.video] = max(moment.end, start)
        return round(total, 6)

    def to_json(self) -> dict[str, Any]:
        """As `find --json` prints it."""
        return {
            "found": self.matches > 0,
            "matches": self.matches,
            "total_seconds": self.total_seconds,
            "more": self.more,
            "undated": self.undated,
            "moments": [moment.to_json() for moment in self],
        }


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
