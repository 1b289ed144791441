"""Fitting a name's detector: a ridge regression, solved in closed form."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from vidwhen.core.numeric import Floats
from vidwhen.core.spans import Span
from vidwhen.core.video import VideoFeatures
from vidwhen.localize.trained.detector import CONTEXT, Detector, in_context, step_edges

_COMPONENTS = 96
_RIDGE = 3.0  # in steps' worth of the features' variance
_BALANCE = 0.5  # 1 would weigh all occurrences as much as all the rest
_MOST_STEPS = 20_000  # of each kind: more add time, and nothing else


@dataclass(frozen=True)
class Excerpt:
    """Footage in which every occurrence of a name is labelled."""

    features: VideoFeatures
    """They may reach beyond `span`, for context."""
    span: Span
    occurrences: Sequence[Span]


class DetectorFitter:
    """Holds the steps of some excerpts, so that detectors can be fitted to any choice of them."""

    def __init__(self, excerpts: Sequence[Excerpt]) -> None:
        frames = np.concatenate([e.features.between(*e.span).vectors for e in excerpts])
        self._mean = frames.mean(axis=0)
        self._axes = _principal_axes(frames - self._mean)
        middles, truths = zip(*map(_steps, excerpts), strict=True)
        self.times: Floats = np.concatenate(middles)
        self.owners = np.repeat(np.arange(len(excerpts)), [len(own) for own in middles])
        """For each step: when it is, and in which excerpt."""
        inside = [
            (e.span[0] <= t) & (t < e.span[1]) for e, t in zip(excerpts, middles, strict=True)
        ]
        self.truth: NDArray[np.bool_] = np.concatenate(truths)
        kept = np.zeros(len(self.truth), bool)
        for kind in (self.truth, ~self.truth):
            steps = np.flatnonzero(kind & np.concatenate(inside))
            kept[steps[:: len(steps) // _MOST_STEPS + 1]] = True
        rows = []
        for number, excerpt in enumerate(excerpts):
            reduced = (excerpt.features.vectors - self._mean) @ self._axes
            rows.append(in_context(excerpt.features, reduced)[kept[self.owners == number]])
        self._rows = np.concatenate(rows).reshape(kept.sum(), len(CONTEXT) * self._axes.shape[1])
        self.times, self.owners, self.truth = self.times[kept], self.owners[kept], self.truth[kept]

    def fit(self, chosen: NDArray[np.bool_], occurrences: Sequence[Floats]) -> Detector | None:
        """To the chosen steps, whose occurrences are given by excerpt. None if they are all alike.

        Its levels are 1 and 0 on average, in and outside those occurrences.
        """
        rows, truth = self._rows[chosen], self.truth[chosen]
        if truth.all() or not truth.any():
            return None
        weights = np.where(truth, truth.mean(), 1 - truth.mean()) ** -_BALANCE
        weights /= weights.mean()
        roots = np.sqrt(weights, dtype=np.float32)[:, None]
        centred = (rows - np.average(rows, axis=0, weights=weights).astype(np.float32)) * roots
        gram = (centred.T @ centred).astype(np.float64)
        gram[np.diag_indices_from(gram)] += _RIDGE * np.trace(gram) / len(rows) + 1e-9
        solved = np.linalg.solve(gram, centred.T @ (roots[:, 0] * truth))
        levels = rows @ solved
        low, high = levels[~truth].mean(), levels[truth].mean()
        if high - low < 1e-4:
            return None
        full = solved.reshape(len(CONTEXT), -1) @ self._axes.T / (high - low)
        bias = -low / (high - low) - (full @ self._mean).sum()
        return Detector(full.astype(np.float32), float(bias), *_lengths(occurrences))


def _principal_axes(centred: NDArray[np.float32]) -> NDArray[np.float32]:
    """[width, components]"""
    if len(centred) < centred.shape[1]:
        return np.asarray(np.linalg.svd(centred, full_matrices=False)[2][:_COMPONENTS].T)
    return np.asarray(np.linalg.eigh(centred.T @ centred)[1][:, -_COMPONENTS:])


def _steps(excerpt: Excerpt) -> tuple[Floats, NDArray[np.bool_]]:
    """Each step's middle, and whether it is in an occurrence. None is too brief to have one."""
    edges = step_edges(excerpt.features)
    middles, truth = (edges[:-1] + edges[1:]) / 2, np.zeros(len(edges) - 1, bool)
    for first, stop in np.searchsorted(middles, np.reshape(excerpt.occurrences, (-1, 2))):
        truth[first : max(stop, first + 1)] = True
    return middles, truth


def _lengths(occurrences: Sequence[Floats]) -> tuple[float, float]:
    """The shortest occurrence or gap between two, and the median occurrence."""
    lengths = np.concatenate([own[:, 1] - own[:, 0] for own in occurrences])
    gaps = np.concatenate([own[1:, 0] - own[:-1, 1] for own in occurrences])
    return float(gaps[gaps > 0].min(initial=lengths.min())), float(np.median(lengths))
