"""The spans among shots that could be a moment."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from vidwhen.core.numeric import Floats
from vidwhen.localize.zero_shot.span_features import Spans

_CLIP_SECONDS = 1.5
_MAX_CLIPS = 4
_LEAST_BOUNDARY = 0.02  # a moment can begin anywhere, even in the middle of a take
_SCALES = (0, 2, 8, 32, 128)
_EDGES_APART = 12
_FAINT_CUT, _CLEAR_CUT = 0.5, 0.8  # movement within a take seldom looks like more than a faint one


class Proposals(Spans):
    """Spans between the edges of clips. A clip is a segment, or a slice of a long one."""

    def __init__(self, segment_edges: Floats, boundaries: Floats, cuts: Floats) -> None:
        """For each edge between segments: the chance of a boundary, and how abrupt it is."""
        seconds = np.diff(segment_edges)
        counts = np.clip(np.round(seconds / _CLIP_SECONDS), 1, _MAX_CLIPS).astype(np.intp)
        segments = self.segments = np.repeat(np.arange(len(seconds)), counts)
        within = np.arange(len(segments)) - (np.cumsum(counts) - counts)[segments]
        edges = np.append(
            segment_edges[segments] + (seconds / counts)[segments] * within, segment_edges[-1]
        )

        # A clip's similarity leans towards the nearer segment's, unless a boundary lies between.
        around = np.concatenate([[1], boundaries, [1]])
        offset = (within + 0.5) / counts[segments] - 0.5
        self._neighbours = np.clip(segments + np.sign(offset).astype(np.intp), 0, len(seconds) - 1)
        self._leans = np.abs(offset) * (1 - around[segments + (offset > 0)])

        inner = np.where(within == 0, around[segments], 0)[1:]
        inner = _LEAST_BOUNDARY + (1 - 2 * _LEAST_BOUNDARY) * inner
        # The ends of the file count as a typical boundary of this video. Counted as cuts, they
        # would draw every answer in a single take to its start or end.
        rim = (inner**2).sum() / inner.sum() if len(inner) else 0.5
        chances = np.concatenate([[rim], inner, [rim]])

        super().__init__(edges, *_pair_edges(chances), scenes=1 + boundaries.sum())
        crossing = np.log((1 - chances[:-1]) / (1 - _LEAST_BOUNDARY))
        # Shots of one scene have no boundary between them, yet a sentence may fit only one.
        clear_cuts = np.interp(np.append(0, cuts), (_FAINT_CUT, _CLEAR_CUT), (0, 1))
        cut_before = np.where(within == 0, clear_cuts[segments], 0)
        self._fixed |= {
            "ends_on_boundaries": np.log(chances[self.first] * chances[self.stop]),
            "crosses_no_boundary": self._inner_totals(crossing),
            "cuts_inside": np.log1p(self._inner_totals(cut_before)),
        }

    def features(self, segment_curve: Floats) -> dict[str, Floats]:
        """A value for each span, given each segment's similarity to the sentence."""
        curve = segment_curve[self.segments]
        return self.measure(curve, curve + self._leans * (segment_curve[self._neighbours] - curve))

    def _inner_totals(self, before_each_clip: Floats) -> Floats:
        """Over the edges inside each span, so not the one that it begins on."""
        return self._totals(before_each_clip) - before_each_clip[self.first]


def _pair_edges(chances: Floats) -> tuple[NDArray[np.intp], NDArray[np.intp]]:
    """Near pairs among all edges, and far pairs among ever more prominent ones.

    That offers spans of any length, in a number that grows only in line with the video.
    """
    count, pairs = len(chances), []
    for reach in _SCALES:
        tallest = sliding_window_view(np.pad(chances, reach), 2 * reach + 1).max(axis=1)
        prominent = (chances >= tallest) & (chances > _LEAST_BOUNDARY if reach else True)
        prominent[[0, -1]] = True
        edges = np.flatnonzero(prominent)
        pairs += [edges[:-gap] * count + edges[gap:] for gap in range(1, _EDGES_APART + 1)]
    first, stop = np.divmod(np.unique(np.concatenate(pairs)), count)
    return first, stop
