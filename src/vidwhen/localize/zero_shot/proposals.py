"""The spans that could be a moment, and the features by which one is chosen for a sentence."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from vidwhen.core.numeric import Floats

_CLIP_SECONDS = 1.5
_MAX_CLIPS = 4
_LEAST_BOUNDARY = 0.02  # a moment can begin anywhere, even in the middle of a take
_SCALES = (0, 2, 8, 32, 128)
_EDGES_APART = 12
_TYPICAL_SECONDS = 8.0
_LEAST_MOMENTS = 3.5
_LEAST_SPREAD = 0.005  # differences in similarity below this are noise
_TALLEST = 4.0  # in spreads
_CLEAR_STEP = 0.05  # a step in similarity this high is a boundary, cut or no cut
_FAINT_CUT, _CLEAR_CUT = 0.5, 0.8  # movement within a take seldom looks like more than a faint one


class Proposals:
    """Spans between the edges of clips. A clip is a segment, or a slice of a long one."""

    def __init__(self, segment_edges: Floats, boundaries: Floats, cuts: Floats) -> None:
        """For each edge between segments: the chance of a boundary, and how abrupt it is."""
        seconds = np.diff(segment_edges)
        counts = np.clip(np.round(seconds / _CLIP_SECONDS), 1, _MAX_CLIPS).astype(np.intp)
        segments = self.segments = np.repeat(np.arange(len(seconds)), counts)
        within = np.arange(len(segments)) - (np.cumsum(counts) - counts)[segments]
        self.edges = np.append(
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

        first, stop = self.first, self.stop = _pair_edges(chances)
        self.spans = np.column_stack([self.edges[first], self.edges[stop]])
        self._lengths = self.spans[:, 1] - self.spans[:, 0]
        crossing = np.log((1 - chances[:-1]) / (1 - _LEAST_BOUNDARY))
        stretch = np.log(self._lengths / _typical_seconds(seconds.sum(), boundaries))
        # Shots of one scene have no boundary between them, yet a sentence may fit only one.
        clear_cuts = np.interp(np.append(0, cuts), (_FAINT_CUT, _CLEAR_CUT), (0, 1))
        cut_before = np.where(within == 0, clear_cuts[segments], 0)
        self._fixed = {  # whatever the sentence
            "constant": np.ones(len(self.spans)),
            "ends_on_boundaries": np.log(chances[first] * chances[stop]),
            "crosses_no_boundary": self._inner_totals(crossing),
            "shortness": np.minimum(stretch, 0) ** 2,
            "longness": np.log1p(4 * np.maximum(stretch, 0) ** 2),  # less strange than shortness
            "cuts_inside": np.log1p(self._inner_totals(cut_before)),
        }

    def features(self, segment_curve: Floats) -> dict[str, Floats]:
        """A value for each span, given each segment's similarity to the sentence."""
        curve = segment_curve[self.segments]
        steps, peak, sag_depth, sag_length = self._steps(curve)
        curve = curve + self._leans * (segment_curve[self._neighbours] - curve)
        mean, soft_peak, lead = self._heights(curve)
        return self._fixed | {
            "mean_height": mean,
            "soft_peak": soft_peak,
            "lead_over_neighbours": lead,
            "steps_at_ends": steps,
            "sag_depth": sag_depth,
            "sag_length": sag_length,
            # Where the sentence clearly starts and stops fitting, any length will do.
            "steps_if_short": steps * self._fixed["shortness"],
            "steps_if_long": steps * self._fixed["longness"],
            "peak_against_best": peak,
        }

    def _steps(self, curve: Floats) -> tuple[Floats, ...]:
        """Each span's steps at its ends, its peak against the best, and how far and long it sags.

        These read the similarity on its own scale, so a faint wobble counts for nothing.
        """
        bounds = np.column_stack([self.first, self.stop]).ravel()
        lowest, highest = (
            extreme.reduceat(np.append(curve, 0), bounds)[::2]
            for extreme in (np.minimum, np.maximum)
        )
        before, after = self._outside(curve)
        steps = np.array([curve[self.first] - before, curve[self.stop - 1] - after])
        clear = np.tanh(np.maximum(steps / _CLEAR_STEP, 0) ** 2)
        either_end = (np.fmin(*clear) + np.fmax(*clear)) / 2
        depth = (highest - lowest) / _CLEAR_STEP
        mean = self._totals(curve * np.diff(self.edges)) / self._lengths
        sag = self._lengths * np.maximum((highest - mean) / _CLEAR_STEP - 0.3, 0)
        peak = (highest - curve.max()) / _CLEAR_STEP
        return np.nan_to_num(either_end), peak, np.hypot(depth, 1) - 1, np.log1p((sag / 4) ** 2)

    def _outside(self, curve: Floats) -> tuple[Floats, Floats]:
        """The clips before and after each span. NaN past an end of the file, where fmin and
        fmax then let the one neighbour stand in for both."""
        padded = np.concatenate([[np.nan], curve, [np.nan]])
        return padded[self.first], padded[self.stop + 1]

    def _heights(self, curve: Floats) -> list[Floats]:
        """Each span's mean, peak and lead over its neighbours, relative to the whole video."""
        seconds = np.diff(self.edges)
        curve = curve - np.average(curve, weights=seconds)
        spread = np.sqrt(np.average(curve**2, weights=seconds) + _LEAST_SPREAD**2)
        # Or one event in an hour would tower over anything that the weights were fitted to.
        curve /= max(spread, curve.max() / _TALLEST)

        mean = self._totals(curve * seconds) / self._lengths
        lifted = self._totals(np.exp(2 * np.maximum(curve, -_TALLEST)) * seconds) / self._lengths
        soft_peak = np.log(np.maximum(lifted, 1e-6)) / 2
        before, after = self._outside(curve)
        outside = (np.fmin(before, after) + np.fmax(before, after)) / 2
        return [mean, soft_peak, np.nan_to_num(mean - outside)]

    def _totals(self, per_clip: Floats) -> Floats:
        running = np.concatenate([[0], np.cumsum(per_clip)])
        return np.asarray(running[self.stop] - running[self.first])

    def _inner_totals(self, before_each_clip: Floats) -> Floats:
        """Over the edges inside each span, so not the one that it begins on."""
        return self._totals(before_each_clip) - before_each_clip[self.first]


def _typical_seconds(duration: float, boundaries: Floats) -> float:
    """How long a moment tends to last: less in a short video, or one that is quickly cut."""
    return float(min(_TYPICAL_SECONDS, duration / max(1 + boundaries.sum(), _LEAST_MOMENTS)))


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
