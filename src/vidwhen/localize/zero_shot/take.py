"""Continuous footage on a grid of ticks, from the index's segments and from any close look."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from vidwhen.core.blocks import BLOCK_TICKS, TICKS_PER_SECOND, Block, Signals, within
from vidwhen.core.numeric import Floats
from vidwhen.core.video import QUIET_SECONDS, VideoFeatures

_DRIFT = 1e-4  # with no movement, a value passes evenly from one keyframe's to the next's


class Take:
    """Where a block covers a tick, its keyframes stand in for the index's."""

    def __init__(self, video: VideoFeatures, blocks: Sequence[Block] = ()) -> None:
        self.video = video
        start, end = video.edges[[0, -1]]
        first = round(start * TICKS_PER_SECOND)
        count = max(round(end * TICKS_PER_SECOND) - first, 1)
        self.edges = np.r_[start, (first + np.arange(1, count)) / TICKS_PER_SECOND, end]
        middles = (self.edges[:-1] + self.edges[1:]) / 2
        self.segments = np.searchsorted(video.edges[1:-1], middles, side="right")
        """The index's segment at each tick."""
        self.quiet = np.diff(video.edges)[self.segments] >= QUIET_SECONDS
        """Whether the index saw no change there."""
        self.seen = np.zeros(count, bool)
        """Whether each tick was looked at closely."""
        signals = np.zeros((len(Signals._fields), count), np.float32)
        blocks = within(blocks, (start, end))
        for block in blocks:
            ticks = block.number * BLOCK_TICKS - first + np.arange(len(block.signals.movement))
            inside = (ticks >= 0) & (ticks < count)
            self.seen[ticks[inside]] = True
            signals[:, ticks[inside]] = np.array(block.signals)[:, inside]
        self.signals = Signals(*signals)

        # The rows of `wide` are the index's keyframes, and then those of the blocks.
        times = np.concatenate([[], *(block.times for block in blocks)])
        in_take = (times >= start) & (times < end)
        kept = np.r_[np.ones(len(video.times), bool), in_take]
        self.wide = np.concatenate([video.vectors, *(block.wide for block in blocks)])[kept]
        self.detail = np.concatenate([video.vectors, *(block.detail for block in blocks)])[kept]
        self._times = np.r_[video.times, times[in_take]]
        self._rows = self.segments.astype(np.float64)
        for ticks in np.split(np.arange(count), np.flatnonzero(np.diff(self.seen)) + 1):
            if self.seen[ticks[0]]:
                self._rows[ticks] = len(video.times) + self._between_keyframes(
                    ticks, times[in_take]
                )
        # Crops differ from whole frames, so each is measured against its own sort.
        sorts = filter(len, np.split(self.wide, [len(video.times)]))
        alike = [rows @ rows.mean(axis=0) for rows in sorts]
        self.novelty = self.curve(np.concatenate([fits.mean() - fits for fits in alike]))
        """How unlike the rest of the take each tick is."""

    def _between_keyframes(self, ticks: NDArray[np.intp], times: Floats) -> Floats:
        """For each tick, a keyframe's number with a fraction. It grows as the picture moves."""
        edges = self.edges[ticks[0] : ticks[-1] + 2]
        numbers = np.arange(*np.searchsorted(times, edges[[0, -1]]))
        moved = np.r_[0, np.cumsum(self.signals.movement[ticks] + _DRIFT)]
        at_keyframes = np.interp(times[numbers], edges, moved)
        return np.asarray(np.interp((moved[:-1] + moved[1:]) / 2, at_keyframes, numbers))

    def curve(self, values: NDArray[np.floating]) -> Floats:
        """A value for each tick, from one for each keyframe."""
        return np.asarray(np.interp(self._rows, np.arange(len(values)), values))

    def features(self, vectors: NDArray[np.float32]) -> VideoFeatures:
        """The take as segments, each with the nearest of these keyframes."""
        nearest = self._rows.round().astype(np.intp)
        firsts = np.flatnonzero(np.diff(nearest, prepend=-1))
        rows = nearest[firsts]
        edges = self.edges[[*firsts, -1]]
        return VideoFeatures(edges, self._times[rows], vectors[rows], np.zeros(len(rows), "f4"))
