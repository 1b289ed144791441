"""Sampling a video's frames, four a second."""

import math
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from vidwhen.media.decode import TimedFrame
from vidwhen.media.picture import Pixels, Scaler

SAMPLES_PER_SECOND = 4
THUMBNAIL_SIDE = 32


@dataclass(frozen=True)
class FrameSample:
    """One of the evenly spaced looks at a video, from which keyframes are chosen."""

    tick: int
    """It shows the frame on screen at tick / LOOKS_PER_SECOND seconds."""
    start: float
    """The frame since the previous sample at which the picture changed most."""
    pixels: Pixels
    """The frame at the encoder's size, as stored: not yet upright."""
    thumbnail: NDArray[np.float32]


def sample_frames(
    frames: Iterable[TimedFrame], side: int, first_tick: int, repeat: int
) -> Iterator[FrameSample]:
    """One sample for each frame that is on screen at a tick, from `first_tick` on.

    A frame that stays on screen is looked at again on each tick that is a multiple of `repeat`.
    """
    full, small = Scaler(side, side), Scaler(THUMBNAIL_SIDE, THUMBNAIL_SIDE, how="AREA")
    # A few hundred pixels of every frame are compared, so that a cut is frame-exact.
    sparse = Scaler(24, 24, how="POINT")
    previous: NDArray[np.int16] | None = None
    biggest_jump, start = -1, 0.0
    for shown in frames:
        ticks = range(max(tick_at(shown.start), first_tick), tick_at(shown.end))
        if ticks.stop < first_tick:
            continue
        current = sparse(shown.frame).astype(np.int16)
        jump = 0 if previous is None else int(np.abs(current - previous).sum())
        previous = current
        if jump >= biggest_jump:
            biggest_jump, start = jump, shown.start
        if ticks:
            pixels = full(shown.frame)
            thumbnail = np.divide(small.shrink(pixels), 255, dtype=np.float32)
            yield FrameSample(ticks.start, start, pixels, thumbnail)
            for tick in range((ticks.start // repeat + 1) * repeat, ticks.stop, repeat):
                yield FrameSample(tick, tick / SAMPLES_PER_SECOND, pixels, thumbnail)
            biggest_jump = -1


def tick_at(seconds: float) -> int:
    """The first tick at or after a time."""
    return math.ceil(seconds * SAMPLES_PER_SECOND - 1e-4)
