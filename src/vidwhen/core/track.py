"""The things in a recording: where each one is over time, and what it looks like."""

from collections.abc import Iterable
from dataclasses import dataclass, field, replace

import numpy as np
from numpy.typing import ArrayLike, NDArray

from vidwhen.core.boxes import Box, Boxes, centres, sizes
from vidwhen.core.spans import Span

MOST_AT_ONCE = 60
"""No more things than this are followed at one time."""

COLOUR_BANDS = 3
"""A box's colours are counted in bands from top to bottom, since a coat is not trousers."""
GREY_LEVELS, TINT_LEVELS = np.linspace(20, 230, 8), 128 + np.array([-30, -14, -5, 0, 5, 14, 30])
"""Each band has a bin for each level of Y, and then one for each level of Cb by each of Cr."""

_JOURNEY_SIZES, _JOURNEY_SECONDS = 3.0, 3.0


@dataclass(frozen=True, eq=False)
class Track:
    """One unbroken stay of one thing in the picture. It never crosses a cut.

    Between two of its times the box moves in a straight line. They can be far apart while it
    stands still or is hidden. A thing that leaves and comes back has a track for each stay.
    """

    id: int
    """From 1, in the order in which a recording's tracks start."""
    individual: int
    """The id of the first track that shows the same thing, judged by its appearance."""
    times: NDArray[np.float64]
    """[n] seconds, rising. There are at least two."""
    boxes: Boxes
    """[n, 4]"""
    name: str
    """What the detector mostly calls it, of COCO's 80 names. Empty if only motion showed it."""
    score: float
    """How sure the detector is of that name over the whole track, from 0 to 1."""
    moves: bool
    """False for what is present and stays in its place throughout, such as a parked car."""
    crop_times: NDArray[np.float64]
    """[crops] seconds at which it was seen well, the best view first. There is at least one."""
    crop_boxes: Boxes
    """[crops, 4] its own box at those times. A crop is a square with a margin round it."""
    embeddings: NDArray[np.float16]
    """[crops, width] of unit length, by the encoder that embeds frames and sentences."""
    backgrounds: NDArray[np.float16]
    """[0 or 1, width] the first crop's square in the camera's empty background, if it is known."""
    colours: NDArray[np.float16] = field(default_factory=lambda: np.empty(0, np.float16))
    """Square roots of its bands' histograms, at unit length. Empty if they are not known."""

    @property
    def start(self) -> float:
        return float(self.times[0])

    @property
    def end(self) -> float:
        return float(self.times[-1])

    @property
    def is_journey(self) -> bool:
        """Whether it goes a good way for a good while, as rain, leaves and insects seldom do."""
        if self.end - self.start < _JOURNEY_SECONDS:
            return False
        size = np.maximum(np.median(sizes(self.boxes), axis=0), 1e-3)
        return bool(np.hypot(*(np.ptp(centres(self.boxes), axis=0) / size)) >= _JOURNEY_SIZES)

    def boxes_at(self, times: ArrayLike) -> Boxes:
        """Before its start and after its end, these are its first and its last box."""
        sides = [np.interp(np.asarray(times, float), self.times, side) for side in self.boxes.T]
        return np.stack(sides, axis=-1).astype(np.float32)

    def box_at(self, time: float) -> Box:
        return Box(*self.boxes_at(time).tolist())

    def between(self, start: float, end: float) -> "Track":
        """Trimmed to a span that it overlaps. It keeps all its crops."""
        inner = self.times[(self.times > start) & (self.times < end)]
        times = np.unique([max(start, self.start), *inner, min(end, self.end)])
        boxes = self.boxes_at(times)
        changes = (boxes[1:] != boxes[:-1]).any(axis=1)
        needed = np.append(True, changes) | np.append(changes, True)
        return replace(self, times=times[needed], boxes=boxes[needed])


@dataclass(frozen=True, eq=False)
class Tracks:
    """Everything that was followed in [start, end) of one recording."""

    tracks: tuple[Track, ...]
    start: float
    end: float
    cuts: tuple[float, ...] = ()
    """Seconds at which the footage cuts to another view. A change of light is no cut."""
    camera_moving: tuple[Span, ...] = ()
    """When the camera pans, zooms or travels. Boxes stay in the picture's own fractions."""
    crowded: tuple[Span, ...] = ()
    """When there were more than `MOST_AT_ONCE` things, so that some were left out."""
    unreadable: tuple[Span, ...] = ()
    """When the picture could not be decoded."""

    @property
    def camera_moves(self) -> bool:
        return bool(self.camera_moving)

    def between(self, start: float, end: float) -> "Tracks":
        """Tracks keep their ids."""
        if start <= self.start and end >= self.end:
            return self
        return Tracks(
            tuple(t.between(start, end) for t in self.tracks if t.end > start and t.start < end),
            max(start, self.start),
            min(end, self.end),
            tuple(cut for cut in self.cuts if start < cut < end),
            spans_within(self.camera_moving, start, end),
            spans_within(self.crowded, start, end),
            spans_within(self.unreadable, start, end),
        )


def spans_within(spans: Iterable[Span], start: float, end: float) -> tuple[Span, ...]:
    return tuple((max(a, start), min(b, end)) for a, b in spans if b > start and a < end)


def merged_spans(spans: Iterable[Span]) -> tuple[Span, ...]:
    merged: list[Span] = []
    for start, end in sorted(spans):
        if merged and start <= merged[-1][1]:
            start, end = merged[-1][0], max(end, merged.pop()[1])
        merged.append((start, end))
    return tuple(merged)
