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
    """A logistic regression: whether a span shows the sentence at all."""
    again: Weights
    """Another: whether a span after the best is one more occurrence."""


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
        "constant if sight": -4.11,
        "constant if falls": -4.0,
        "shortness": -2.07,
        "longness": -3.94,
        "length": 0.95,
        "length if acts": 2.45,
        "length if quick": -0.65,
        "peak": 0.93,
        "novelty": 0.83,
        "trend": 0.73,
        "step": 2.23,
        "nobody": -1.94,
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
        "constant": -2.02,
        "constant if change": -2.6,
        "constant if moves": -2.18,
        "whole": 3.52,
        "whole if sight": 4.96,
        "step": 4.03,
        "clarity": 4.0,
        "below_best": -1.01,
        "nobody": -0.2,
        "visit": 2.58,
        "away": -1.22,
        "length": 0.73,
        "heading": 4.0,
        "lapse": -2.28,
        "lapse if sight": -1.0,
    },
    burst={
        "constant": -4.19,
        "constant if change": 4.32,
        "constant if moves": -0.25,
        "unseen": 0.19,
        "too_brief": -4.17,
        "not_brief if change": -3.87,
        "height": 1.05,
        "novelty": 0.17,
        "step": 1.08,
        "busy": 1.03,
        "calm_side": 3.06,
        "calm_sides": 0.34,
        "idle_ends": -2.11,
        "still": -0.17,
        "arrival": 5.57,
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
        "constant": 0.7,
        "less_support": -0.74,
        "less_fit": -1.37,
        "constant if change": -1.83,
        "constant if acts": -1.14,
        "step": 1.81,
        "arrival": 1.36,
        "addition": 3.8,
    },
)
