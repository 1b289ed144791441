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
        "constant if sight": -4.09,
        "constant if falls": -4.0,
        "shortness": -1.95,
        "longness": -3.97,
        "length": 0.97,
        "length if acts": 2.48,
        "length if quick": -0.67,
        "peak": 0.91,
        "novelty": 0.84,
        "trend": 0.73,
        "step": 2.25,
        "nobody": -1.64,
        "busy_peak if movement": 0.9,
        "busy if moves": 1.19,
        "still if movement": -0.21,
        "travel if posture": 1.03,
        "travel if handling": 1.37,
        "light": 3.0,
        "heading": 4.0,
        "side": 3.0,
        "lapse if moves": -0.6,
    },
    run={
        "constant": -2.01,
        "constant if change": -2.63,
        "constant if moves": -2.07,
        "whole": 3.52,
        "whole if sight": 4.97,
        "step": 4.05,
        "clarity": 3.99,
        "below_best": -1.01,
        "nobody": -0.23,
        "visit": 2.59,
        "away": -1.23,
        "length": 0.73,
        "heading": 4.0,
        "lapse": -2.28,
        "lapse if sight": -1.0,
    },
    burst={
        "constant": -4.17,
        "constant if change": 4.28,
        "constant if moves": -0.24,
        "unseen": 0.21,
        "too_brief": -4.16,
        "not_brief if change": -3.87,
        "height": 1.04,
        "novelty": 0.17,
        "step": 1.09,
        "busy": 1.03,
        "calm_side": 3.06,
        "calm_sides": 0.36,
        "idle_ends": -2.12,
        "still": -0.18,
        "arrival": 5.57,
        "addition": 3.75,
        "state if posture": 2.72,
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
        "constant": 0.73,
        "less_support": -0.74,
        "less_fit": -1.42,
        "constant if change": -1.85,
        "constant if acts": -1.17,
        "step": 1.77,
        "arrival": 1.37,
        "addition": 3.77,
    },
)
