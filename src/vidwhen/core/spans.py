"""Spans of time, half-open and in seconds, and how they overlap."""

from collections.abc import Iterable
from dataclasses import InitVar, asdict, dataclass, field
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from vidwhen.core.boxes import Box

MATCH_SCORE = 0.5
NEAR_MISS = 0.7
"""A guess with this share of the least score of a match fell just short: from 0.35, by default."""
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
    """Or "speech", "screen-text" or "sound"."""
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
    speaker: str | None = field(default=None, compare=False, repr=False, kw_only=True)
    """Who said the quote, if the subtitles name them."""
    box: Box | None = field(default=None, compare=False, repr=False, kw_only=True)
    """Where the thing that matched is, at the moment's middle."""
    track: int | None = field(default=None, repr=False, kw_only=True)
    """Which of the recording's tracks that thing is."""
    continues: bool = field(default=False, compare=False, repr=False, kw_only=True)
    """Whether it is the rest of a match that began in the camera's previous file."""
    if not TYPE_CHECKING:
        # Taken and ignored, so that `Moment(**fields)` makes one from its JSON.
        found: InitVar[bool]

        def __post_init__(self, found: object) -> None:
            object.__setattr__(self, "box", self.box and Box(*self.box))

    @property
    def found(self) -> bool:
        """Whether this is a match, and not only a best guess."""
        return self.score >= self.min_score

    @property
    def is_countable(self) -> bool:
        """With its file away, a rough span may be several events, a part of one, or none."""
        return self.found and not (self.rough and self.missing)

    def to_json(self) -> dict[str, Any]:
        """As `find --json` prints it."""
        return asdict(self) | {"found": self.found}


class Answer(list[Moment]):
    """A search's moments, as a list.

    `more` says whether matches were left off its end, and `near_misses` how many moments fell just
    short of a match. It is not `calibrated` if no verdict was fitted for its encoder. The order
    then means something, and the scores do not.
    """

    def __init__(
        self,
        moments: Iterable[Moment] = (),
        *,
        more: bool = False,
        near_misses: int = 0,
        calibrated: bool = True,
    ) -> None:
        super().__init__(moments)
        self.more, self.near_misses, self.calibrated = more, near_misses, calibrated
        self.undated = 0
        """How many videos `since` or `until` left out because their start is not known."""

    @property
    def found(self) -> bool:
        return any(moment.found for moment in self)

    @property
    def matches(self) -> int:
        """How many matches it counts. One that runs across a camera's files counts once."""
        return sum(moment.is_countable and not moment.continues for moment in self)

    @property
    def uncounted(self) -> int:
        """How many rough matches are in neither `matches` nor the total, as their file is away."""
        return sum(moment.found and not moment.is_countable for moment in self)

    @property
    def total_seconds(self) -> float:
        """How long its matches last in all. Where they overlap, that time counts once."""
        total, reached = 0.0, dict[str, float]()
        for moment in sorted((m for m in self if m.is_countable), key=lambda m: m.start):
            start = max(moment.start, reached.get(moment.video, 0))
            total += max(moment.end - start, 0)
            reached[moment.video] = max(moment.end, start)
        return round(total, 6)

    def to_json(self) -> dict[str, Any]:
        """As `find --json` prints it."""
        return {
            "found": self.found,
            "matches": self.matches,
            "total_seconds": self.total_seconds,
            "more": self.more,
            "undated": self.undated,
            "near_misses": self.near_misses,
            "uncounted": self.uncounted,
            "calibrated": self.calibrated,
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
