"""Sampling a video's frames, four a second."""

import math
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

import numpy as np
from av.video.frame import VideoFrame
from numpy.typing import NDArray

from vidwhen.media.decode import TimedFrame
from vidwhen.media.picture import Pixels, Scaler

SAMPLES_PER_SECOND = 4
THUMBNAIL_SIDE = 32


@dataclass(frozen=True)
class FrameSample:
    """One of the evenly spaced looks at a video, from which keyframes are chosen."""

    tick: int
    """It shows the frame on screen at tick / SAMPLES_PER_SECOND seconds."""
    start: float
    """The frame since the previous sample at which the picture changed most."""
    pixels: Pixels
    """The frame at the encoder's size, as stored: not yet upright."""
    thumbnail: NDArray[np.float32]
    after_gap: bool = False
    """The frames before it were not decoded, so `start` is only the middle of the gap."""


@dataclass(frozen=True)
class Look:
    """What sampling keeps of one decoded frame, which is on screen in [start, end)."""

    start: float
    end: float
    sparse: Pixels
    """A few hundred pixels of every frame are compared, so that a cut is frame-exact."""
    pixels: Pixels | None
    """At the encoder's size. Only a frame that is on screen at a tick needs them."""
    before_gap: bool = False


class Looker:
    """Scales frames for their looks. It is for one thread at a time."""

    def __init__(self, side: int) -> None:
        self.full, self.sparse = Scaler(side, side), Scaler(24, 24, how="POINT")

    def look(self, frame: VideoFrame, start: float, end: float) -> Look:
        sampled = tick_at(start) < tick_at(end)
        return Look(start, end, self.sparse(frame), self.full(frame) if sampled else None)


def sample_frames(
    frames: Iterable[TimedFrame], side: int, first_tick: int, repeat: int
) -> Iterator[FrameSample]:
    """One sample for each frame that is on screen at a tick, from `first_tick` on.

    A frame that stays on screen is looked at again on each tick that is a multiple of `repeat`.
    """
    looker = Looker(side)
    late_enough = (shown for shown in frames if tick_at(shown.end) >= first_tick)
    looks = (looker.look(shown.frame, shown.start, shown.end) for shown in late_enough)
    return sample_looks(looks, first_tick, repeat)


def sample_looks(looks: Iterable[Look], first_tick: int, repeat: int) -> Iterator[FrameSample]:
    small = Scaler(THUMBNAIL_SIDE, THUMBNAIL_SIDE, how="AREA")
    previous: Look | None = None
    biggest_jump, start, after_gap, tick = -1, 0.0, False, 0
    for look in looks:
        before, previous = previous or look, look
        jump = int(np.abs(np.subtract(look.sparse, before.sparse, dtype=np.int16)).sum())
        if jump >= biggest_jump:
            biggest_jump, after_gap = jump, before.before_gap and before is not look
            start = (tick / SAMPLES_PER_SECOND + look.start) / 2 if after_gap else look.start
        ticks = range(max(tick_at(look.start), first_tick), tick_at(look.end))
        if ticks and look.pixels is not None:
            thumbnail = np.divide(small.shrink(look.pixels), 255, dtype=np.float32)
            tick = ticks.start
            yield FrameSample(tick, start, look.pixels, thumbnail, after_gap)
            for tick in range((ticks.start // repeat + 1) * repeat, ticks.stop, repeat):
                yield FrameSample(tick, tick / SAMPLES_PER_SECOND, look.pixels, thumbnail)
            biggest_jump = -1


def tick_at(seconds: float) -> int:
    """The first tick at or after a time."""
    return math.ceil(seconds * SAMPLES_PER_SECOND - 1e-4)
