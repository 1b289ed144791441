"""The features by which a span is chosen for a sentence, in shots and in takes alike."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from vidwhen.core.numeric import Floats

Clips = NDArray[np.intp]

LEAST_SPREAD = 0.005  # differences in similarity below this are noise
_CLEAR_STEP = 0.05  # a step in similarity this high is a boundary, cut or no cut

_TYPICAL_SECONDS = 8.0
_LEAST_MOMENTS = 3.5
_TALLEST = 4.0  # in spreads


class Spans:
    """Half-open ranges of the clips that lie between `edges`.

    `scenes` is how many the footage holds. `blur` is how many clips a step is spread over.
    """

    def __init__(
        self, edges: Floats, first: Clips, stop: Clips, scenes: float = 1, blur: int = 0
    ) -> None:
        self.edges, self.first, self.stop, self._blur = edges, first, stop, blur
        self.spans = np.column_stack([edges[first], edges[stop]])
        self.seconds = self.spans[:, 1] - self.spans[:, 0]
        # A moment lasts less in a short video, or one that is quickly cut.
        typical = min(_TYPICAL_SECONDS, (edges[-1] - edges[0]) / max(scenes, _LEAST_MOMENTS))
        stretch, none = np.log(self.seconds / typical), np.zeros(len(first))
        self._fixed = {  # whatever the sentence
            "constant": none + 1,
            "ends_on_boundaries": none,
            "crosses_no_boundary": none,
            "shortness": np.minimum(stretch, 0) ** 2,
            "longness": np.log1p(4 * np.maximum(stretch, 0) ** 2),  # less strange than shortness
            "cuts_inside": none,
        }

    def measure(self, curve: Floats, smooth: Floats) -> dict[str, Floats]:
        """A value for each span, given each clip's similarity, as it is and with eased steps."""
        steps, peak, sag_depth, sag_length = self._steps(curve)
        heights = self.standardised(smooth)
        mean, around = self.mean(heights), self.sides(heights)
        lifted = self.mean(np.exp(2 * np.maximum(heights, -_TALLEST)))
        return self._fixed | {
            "mean_height": mean,
            "soft_peak": np.log(np.maximum(lifted, 1e-6)) / 2,
            "lead_over_neighbours": np.nan_to_num(mean - _either(*around)),
            "steps_at_ends": steps,
            "sag_depth": sag_depth,
            "sag_length": sag_length,
            # Where the sentence clearly starts and stops fitting, any length will do.
            "steps_if_short": steps * self._fixed["shortness"],
            "steps_if_long": steps * self._fixed["longness"],
            "peak_against_best": peak,
        }

    def mean(self, per_clip: NDArray[Any]) -> Floats:
        """Over each span's seconds."""
        return np.asarray(self._totals(np.diff(self.edges) * per_clip) / self.seconds)

    def sides(
        self, per_clip: Floats, near: int | None = None, far: int = 0
    ) -> tuple[Floats, Floats]:
        """Over the clips from `near` to `far` before each span, and after: by default those just
        past the blur. NaN past the ends, where fmin and fmax then let one side stand for both."""
        near, far = (self._blur // 2, max(3 * self._blur, 1)) if near is None else (near, far)
        at = np.arange(len(self.edges))
        before, after = means(per_clip, at - far, at - near), means(per_clip, at + near, at + far)
        return before[self.first], after[self.stop]

    def standardised(self, per_clip: Floats) -> Floats:
        seconds = np.diff(self.edges)
        centred = per_clip - np.average(per_clip, weights=seconds)
        spread = np.sqrt(np.average(centred**2, weights=seconds) + LEAST_SPREAD**2)
        # Or one event in an hour would tower over anything that the weights were fitted to.
        return np.asarray(centred / max(spread, centred.max() / _TALLEST))

    def _steps(self, curve: Floats) -> tuple[Floats, ...]:
        """Each span's steps at its ends, its peak against the best, and how far and long it sags.

        These read the similarity on its own scale, so a faint wobble counts for nothing.
        """
        trim = np.minimum(self._blur, (self.stop - self.first - 1) // 2)
        first, stop = self.first + trim, self.stop - trim
        bounds = np.column_stack([first, stop]).ravel()
        lowest, highest = (
            extreme.reduceat(np.append(curve, 0), bounds)[::2]
            for extreme in (np.minimum, np.maximum)
        )
        steps = np.array([curve[first], curve[stop - 1]]) - self.sides(curve)
        clear = np.nan_to_num(_either(*np.tanh(np.maximum(steps / _CLEAR_STEP, 0) ** 2)))
        depth = (highest - lowest) / _CLEAR_STEP
        sag = self.seconds * np.maximum((highest - self.mean(curve)) / _CLEAR_STEP - 0.3, 0)
        peak = (highest - curve.max()) / _CLEAR_STEP
        return clear, peak, np.hypot(depth, 1) - 1, np.log1p((sag / 4) ** 2)

    def _totals(self, per_clip: Floats) -> Floats:
        running = np.concatenate([[0], np.cumsum(per_clip)])
        return np.asarray(running[self.stop] - running[self.first])


def means(values: NDArray[np.generic], first: Clips, stop: Clips) -> Floats:
    """NaN where a range holds no clip that has a value."""
    count, known = len(values), ~np.isnan(values)
    first, stop = (np.minimum(np.maximum(clips, 0), count) for clips in (first, stop))
    totals = np.zeros((2, count + 1))
    np.cumsum([np.where(known, values, 0), known], axis=1, dtype=np.float64, out=totals[:, 1:])
    sums, held = totals.take(stop, axis=1) - totals.take(first, axis=1)
    return np.asarray(np.divide(sums, held, out=np.full(len(held), np.nan), where=held > 0))


def _either(before: Floats, after: Floats) -> Floats:
    """The mean of the two, or the one that is known."""
    return np.asarray((np.fmin(before, after) + np.fmax(before, after)) / 2)
