"""What passes between the stages of a search."""

import math
import threading
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from vidwhen.core.blocks import Block
from vidwhen.core.region import Region
from vidwhen.core.spans import Moment, Span
from vidwhen.core.video import Recording, VideoFeatures
from vidwhen.localize.base import CloseLocalizer, Localizer, Locate


@dataclass(frozen=True)
class Hit:
    """A scored span of a recording. A stage can decode it, unless the recording is missing."""

    recording: Recording
    start: float
    end: float
    score: float
    matched: str = "picture"
    quote: str | None = None
    verified: bool = False
    shows: tuple[str, ...] = ()
    lacks: tuple[str, ...] = ()
    rough: bool = False

    @property
    def span(self) -> Span:
        return self.start, self.end

    @classmethod
    def of(cls, recording: Recording, moment: Moment) -> "Hit":
        return cls(recording, moment.start, moment.end, moment.score, moment.matched, moment.quote)

    def to_moment(self) -> Moment:
        recording = self.recording
        return Moment(
            video=recording.path,
            start=self.start,
            end=self.end,
            score=self.score,
            matched=self.matched,
            quote=self.quote,
            missing=recording.missing,
            id=recording.digest or None,
            verified=self.verified,
            shows=self.shows,
            lacks=self.lacks,
            rough=self.rough,
        )


class Stretch:
    """Features of part of a recording, or all of it, that are worth localizing in.

    A hit must overlap `core`. What lies outside it is only context. With a `region`, the features
    are of that part of the picture alone, and a stage that decodes again must crop alike.
    """

    def __init__(
        self,
        recording: Recording,
        features: VideoFeatures,
        core: Span = (-math.inf, math.inf),
        region: Region | None = None,
    ) -> None:
        self.recording, self.features, self.core = recording, features, core
        self.region = region
        self._prepared: dict[Localizer, Locate] = {}
        self._blocks: Sequence[Block] = ()
        self._looked_at: tuple[set[int], Stretch] | None = None
        self._lock = threading.Lock()

    def with_blocks(self, numbers: set[int], fetch: Callable[[], Sequence[Block]]) -> "Stretch":
        """The same with a close look. The last is kept, for sentences that want the same blocks."""
        with self._lock:
            if self._looked_at is None or self._looked_at[0] != numbers:
                closer = Stretch(self.recording, self.features, self.core, self.region)
                closer._blocks = fetch()
                self._looked_at = numbers, closer
            return self._looked_at[1]

    def prepared(self, localizer: Localizer) -> Locate:
        """Once, however many sentences are asked."""
        with self._lock:
            if localizer not in self._prepared:
                self._prepared[localizer] = (
                    localizer.prepare(self.features, self._blocks)
                    if isinstance(localizer, CloseLocalizer)
                    else localizer.prepare(self.features)
                )
            return self._prepared[localizer]
