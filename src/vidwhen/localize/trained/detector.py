"""A linear detector of one taught name. It reads each instant with the seconds round it.

Reading what comes before and after is what tells entering from leaving. Nothing further away is
read, so a span and its score are the same whichever part of a recording is searched.
"""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from vidwhen.core.numeric import Floats, sigmoid
from vidwhen.core.spans import MATCH_SCORE
from vidwhen.core.video import VideoFeatures
from vidwhen.localize.base import ScoredSpan

# Saved detectors depend on all of these.
STEP_SECONDS = 0.25
CONTEXT = ((-14, -7), (-6, -2), (-1, 1), (2, 6), (7, 14))
"""The first and last step of each window that is averaged, counted from the instant itself."""
_REACH = 14
_LINE, _SHARPNESS = 0.5, 10.0
_SWITCH_SHARE = 0.06  # of `shortest`: the evidence that it takes to begin a span, or to split one
_SHORTNESS_PENALTY = 4.0
_BEST_GUESS = MATCH_SCORE - 0.01


def step_edges(video: VideoFeatures) -> Floats:
    """Counted from the start of the recording, wherever the features start."""
    first, last = video.edges[[0, -1]] / STEP_SECONDS
    first = math.floor(first + 1e-6)
    return STEP_SECONDS * np.arange(first, max(math.ceil(last - 1e-6), first + 1) + 1, dtype="f8")


def in_context(video: VideoFeatures, values: NDArray[np.float32]) -> NDArray[np.float32]:
    """[steps, windows, channels]: the mean in each window, of values [segments, channels]."""
    middles = step_edges(video)[:-1] + STEP_SECONDS / 2
    segments = np.searchsorted(video.edges[1:-1], middles, side="right")
    padded = values[np.pad(segments, (_REACH + 1, _REACH), "edge")]
    running, steps = np.cumsum(padded, axis=0, dtype="f8"), np.arange(len(middles)) + _REACH
    means = [(running[steps + b + 1] - running[steps + a]) / (b + 1 - a) for a, b in CONTEXT]
    return np.stack(means, axis=1, dtype=np.float32)


@dataclass(frozen=True)
class Detector:
    """Its level is about 1 where the name is true, and about 0 elsewhere."""

    weights: NDArray[np.float32]
    """[windows, width]"""
    bias: float
    shortest: float
    """The seconds of the shortest labelled occurrence, or gap between two."""
    usual: float
    """The seconds of the median occurrence, which is how long a guess lasts."""

    def levels(self, video: VideoFeatures) -> Floats:
        """For each step."""
        means = in_context(video, video.vectors @ self.weights.T)
        return np.asarray(np.trace(means, axis1=1, axis2=2), np.float64) + self.bias

    def spans(self, video: VideoFeatures, levels: Floats | None = None) -> list[ScoredSpan]:
        """Every occurrence, and guesses in what is left. They do not overlap. Best first."""
        levels = self.levels(video) if levels is None else levels
        evidence = np.clip(levels, 0, 1) - _LINE
        runs = _best_runs(evidence, _SWITCH_SHARE * max(self.shortest, 1) / STEP_SECONDS)
        guesses = _guesses(levels, runs, max(round(self.usual / STEP_SECONDS), 1))
        edges, found = _snapped(step_edges(video), video.edges), []
        for number, (first, stop) in enumerate([*runs, *guesses]):
            logit = _SHARPNESS * evidence[first:stop].mean()
            if first > 0 and stop < len(levels):  # or the end of the footage has cut it short
                seconds = (stop - first) * STEP_SECONDS
                logit -= _SHORTNESS_PENALTY * max(math.log(self.shortest / 2 / seconds), 0)
            score = min(float(sigmoid(logit)), 1 if number < len(runs) else _BEST_GUESS)
            if edges[first] < edges[stop]:
                found.append(ScoredSpan(float(edges[first]), float(edges[stop]), score))
        return sorted(found, key=lambda span: -span.score)


def _best_runs(evidence: Floats, price: float) -> list[tuple[int, int]]:
    """The runs of steps whose evidence, less a price for each, is greatest (Viterbi)."""
    outside, inside, begins, ends = 0.0, -math.inf, [], []
    for value in evidence.tolist():
        begins.append(outside - price > inside)
        ends.append(inside > outside)
        outside, inside = max(outside, inside), max(inside, outside - price) + value
    is_inside, states = inside > outside, np.zeros(len(evidence) + 2, bool)
    for step in reversed(range(len(evidence))):
        states[step + 1] = is_inside
        is_inside = not begins[step] if is_inside else ends[step]
    changes = np.flatnonzero(states[1:] != states[:-1]).tolist()
    return list(zip(changes[::2], changes[1::2], strict=True))


def _guesses(levels: Floats, runs: list[tuple[int, int]], length: int) -> list[tuple[int, int]]:
    """The windows of that many steps with the highest levels, clear of the runs and each other."""
    length = min(length, len(levels))
    running = np.concatenate([[0], np.cumsum(levels)])
    means = ((running[length:] - running[:-length]) / length).round(4)
    free, guesses = np.ones(len(means), bool), []
    for first, stop in runs:
        free[max(first - length + 1, 0) : stop] = False
    for first in np.argsort(-means, kind="stable").tolist():
        if free[first]:
            guesses.append((first, first + length))
            free[max(first - length + 1, 0) : first + length] = False
    return guesses


def _snapped(steps: Floats, segment_edges: Floats) -> Floats:
    """An edge between segments is exact to the frame, so it takes its nearest step's place."""
    snapped = steps.copy()
    snapped[np.round((segment_edges - steps[0]) / STEP_SECONDS).astype(np.intp)] = segment_edges
    snapped[[0, -1]] = segment_edges[[0, -1]]
    return snapped
