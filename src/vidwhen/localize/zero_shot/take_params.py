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
        "constant if sight": -4.14,
        "constant if falls": -4.0,
        "shortness": -2.05,
        "longness": -3.84,
        "length": 1.41,
        "length if acts": 1.67,
        "length if quick": -1.16,
        "peak": 0.89,
        "novelty": 0.85,
        "trend": 0.74,
        "step": 2.18,
        "nobody": -2.71,
        "busy_peak if movement": 0.91,
        "busy if moves": 1.09,
        "still if movement": -0.26,
        "travel if posture": 0.9,
        "travel if handling": 1.57,
        "light": 3.0,
        "heading": 4.0,
        "side": 3.0,
    },
    run={
        "constant": -1.76,
        "constant if change": -1.88,
        "constant if moves": -1.68,
        "whole": 3.11,
        "whole if sight": 4.25,
        "step": 4.14,
        "clarity": 2.86,
        "dip": -0.28,
        "below_best": -2.19,
        "nobody": -0.83,
        "visit": 2.72,
        "away": -1.12,
        "length": 0.89,
        "heading": 4.0,
    },
    burst={
        "constant": -4.33,
        "constant if change": 4.3,
        "constant if moves": -0.16,
        "unseen": 0.17,
        "too_brief": -4.05,
        "not_brief if change": -3.47,
        "height": 0.99,
        "novelty": 0.15,
        "step": 1.13,
        "busy": 1.02,
        "calm_side": 2.67,
        "calm_sides": 0.34,
        "idle_ends": -2.11,
        "still": -0.16,
        "arrival": 5.44,
        "addition": 3.82,
        "state if posture": 2.63,
        "travel if posture": 1.85,
        "travel_speed if posture": 1.42,
        "travel if handling": 1.94,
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
        "constant": 1.0,
        "less_support": -0.5,
    },
)
