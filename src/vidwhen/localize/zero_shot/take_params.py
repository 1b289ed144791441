"""The weights of the localizer for continuous footage. benchmarks/fit_takes.py fits them.

A weight is keyed by its feature's name. One keyed "x if y" weighs x only for a sentence that has
the trait y, such as "change" or "moves".
"""

from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np

from vidwhen.core.numeric import Floats

Weights = Mapping[str, float]


class TakeParams(NamedTuple):
    """Saved models keep a copy, so a feature is never redefined: a changed one gets a new name."""

    window: Weights
    run: Weights
    burst: Weights
    """A mixture of three log-linear models ranks the spans, one for each sort of span."""
    verdict: Weights
    """Added to the log-odds that a span shows the sentence at all."""
    again: Weights
    """A logistic regression: whether a span after the best is one more occurrence."""


def weigh_for(traits: set[str], features: Mapping[str, Any], weights: Weights) -> Floats:
    """The weighted sum of the features that apply to a sentence with these traits."""
    total = 0.0 * features["constant"]
    for key, weight in weights.items():
        name, _, trait = key.partition(" if ")
        if not trait or trait in traits:
            total = total + weight * features[name]
    return np.asarray(total)


TAKES = TakeParams(
    window={
        "constant if sight": -4.17,
        "constant if falls": -4.0,
        "shortness": -2.07,
        "longness": -3.95,
        "length": 0.98,
        "length if acts": 2.46,
        "length if quick": -0.67,
        "peak": 0.93,
        "novelty": 0.83,
        "trend": 0.73,
        "step": 2.21,
        "nobody": -2.0,
        "busy_peak if movement": 0.95,
        "busy if moves": 0.94,
        "still if movement": -0.19,
        "travel if posture": 1.02,
        "travel if handling": 1.37,
        "light": 3.0,
        "heading": 4.0,
        "side": 3.0,
        "frozen if moves": -8.0,
        "lapse if moves": -0.42,
    },
    run={
        "constant": -1.96,
        "constant if change": -2.62,
        "constant if moves": -2.21,
        "whole": 3.51,
        "whole if sight": 5.04,
        "step": 4.04,
        "clarity": 4.01,
        "below_best": -1.07,
        "nobody": 0.0,
        "nobody if sight": -10.0,
        "visit": 2.38,
        "away": -0.72,
        "length": 0.74,
        "heading": 4.0,
        "lapse": -2.23,
        "lapse if sight": -0.92,
    },
    burst={
        "constant": -4.3,
        "constant if change": 4.44,
        "constant if moves": -0.23,
        "unseen": 0.15,
        "too_brief": -4.16,
        "not_brief if change": -3.87,
        "height": 1.05,
        "novelty": 0.17,
        "step": 1.07,
        "busy": 1.03,
        "calm_side": 3.05,
        "calm_sides": 0.34,
        "idle_ends": -2.1,
        "still": -0.18,
        "arrival": 5.56,
        "addition": 3.76,
        "state if posture": 2.71,
        "travel if posture": 2.17,
        "travel_speed if posture": 1.76,
        "travel if handling": 2.03,
        "light": 3.0,
        "heading": 4.0,
        "side": 3.0,
    },
    verdict={
        "constant if stays": -0.66,
        "constant if moves": -0.46,
        "constant if arrival": -1.3,
        "arrival": 3.0,
        "seen if falls": -1.25,
        "seen if posture": -1.3,
        "state if posture": 1.0,
        "travel if posture": 1.0,
        "travel_speed if posture": 1.0,
        "state if falls": 0.5,
        "travel if falls": 0.5,
        "travel_speed if falls": 0.5,
        "still if movement": -6.0,
        "addition": 1.5,
        "seen if lights": -1.0,
        "light": 3.0,
        "heading": 2.0,
        "side": 1.5,
    },
    again={
        "constant": 1.1,
        "less_support": -0.89,
        "less_fit": -0.97,
        "constant if change": -1.68,
        "constant if acts": -1.3,
        "step": 1.37,
        "arrival": 1.37,
        "addition": 3.44,
    },
)
