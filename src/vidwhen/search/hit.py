"""What passes between the stages of a search."""

from dataclasses import dataclass, field
from typing import Self

from vidwhen.core.boxes import Box, as_boxes, box_iou
from vidwhen.core.spans import Moment, Span
from vidwhen.core.start import later
from vidwhen.core.track import Track
from vidwhen.core.video import Recording

PICTURE = "picture"
_SAME_PLACE = 0.95  # windows share the chunks that their tracks are joined from


@dataclass(frozen=True)
class Hit:
    """A `Moment` that holds its recording, so that a stage can go back to the media."""

    recording: Recording
    start: float
    end: float
    score: float
    matched: str = PICTURE
    quote: str | None = None
    speaker: str | None = None
    verified: bool = False
    shows: tuple[str, ...] = ()
    lacks: tuple[str, ...] = ()
    rough: bool = False
    box: Box | None = None
    track: int | None = None
    continues: bool = False
    unseen: bool = False
    """Whether the sentence is about what no picture shows, which no second look confirms."""
    thing: Track | None = field(default=None, compare=False)
    """The track itself, as far as its window saw it."""

    @property
    def span(self) -> Span:
        return self.start, self.end

    @classmethod
    def of(cls, recording: Recording, moment: Moment) -> Self:
        words = moment.matched, moment.quote, moment.speaker
        return cls(recording, moment.start, moment.end, moment.score, *words)

    def is_same_thing(self, other: "Hit") -> bool:
        """For hits that overlap. Tracks of two windows are told by their place."""
        if self.track == other.track or not (self.thing and other.thing):
            return self.track == other.track
        time = (max(self.start, other.start) + min(self.end, other.end)) / 2
        ours, theirs = (as_boxes(thing.boxes_at(time)) for thing in (self.thing, other.thing))
        return bool(box_iou(ours, theirs)[0, 0] > _SAME_PLACE)

    def to_moment(self, min_score: float) -> Moment:
        recording = self.recording
        return Moment(
            **{name: getattr(self, name) for name in _AS_IN_A_MOMENT},
            video=recording.path,
            missing=recording.missing,
            id=recording.digest or None,
            recorded_at=later(recording.recorded_at, self.start),
            recorded_source=recording.recorded_source,
            min_score=min_score,
        )


_AS_IN_A_MOMENT = Hit.__dataclass_fields__.keys() - {"recording", "unseen", "thing"}


def by_score(hit: Hit) -> float:
    """The key that sorts the best first."""
    return -hit.score
