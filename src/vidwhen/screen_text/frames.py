"""The frames that are searched for text: small and grey to find changes, and whole to read."""

import math
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from functools import cache, cached_property

from vidwhen.media.decode import TimedFrame
from vidwhen.media.picture import DisplayTransform, Pixels, Scaler
from vidwhen.screen_text.changes import CELL

STEP_SECONDS = 0.5

_SIDE, _MOST_SIDE = 640, 960  # of a sample, which is otherwise half its frame's size
_LEAST_CELLS = 4


@dataclass
class Sample:
    """The frame on screen at `time`, upright."""

    time: float
    grey: Pixels
    shown: TimedFrame
    transform: DisplayTransform

    @cached_property
    def picture(self) -> Pixels:
        """At the source's resolution."""
        return self.transform.show(Scaler(*self.shown.size(False))(self.shown.frame))


def samples(frames: Iterable[TimedFrame], start: float, end: float) -> Iterator[Sample]:
    """One for each step from `start`, and before `end`."""
    scaler = cache(lambda width, height: Scaler(width, height, "gray", "AREA"))
    tick, transform = math.ceil(start / STEP_SECONDS), None
    for shown in frames:
        transform = transform or DisplayTransform.of(shown.frame)
        grey = None
        while (time := tick * STEP_SECONDS) < min(shown.end, end):
            if grey is None:
                stored = scaler(*_small(shown.size(False)))(shown.frame)
                grey = replace(transform, transfer=None).show(stored)
            yield Sample(time, grey, shown, transform)
            tick += 1
        if shown.end >= end:
            return


def _small(size: tuple[int, int]) -> list[int]:
    scale = min(max(_SIDE, max(size) / 2), _MOST_SIDE, 1.5 * max(size)) / max(size)
    return [CELL * max(round(side * scale / CELL), _LEAST_CELLS) for side in size]
