"""The zero-shot localizer's weights, each keyed by the name of the feature that it weighs.

A saved model keeps a copy of the ones that it was trained with. So a feature, with the constants
inside it, is never redefined: a changed one gets a new name. In benchmarks/, fit_weights.py and
fit_relevance.py fit them.
"""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

import numpy as np

from vidwhen.core.numeric import Floats
from vidwhen.localize.zero_shot.take_params import TAKES, TakeParams


class Detector(NamedTuple):
    """A logistic regression: whether one part of a sentence is in the picture."""

    slope: float
    midpoint: float
    doubt: float
    """The sentence's logit is at most the part's plus this, which allows for a missed part."""


@dataclass(frozen=True)
class ScorerParams:
    """One setting serves every video and quality. It is fitted for the default encoder."""

    boundary: Mapping[str, float]
    """A logistic regression: whether one thing ends and another begins at an edge."""
    span: Mapping[str, tuple[float, ...]]
    """A mixture of log-linear models, with a weight for each component. One alone cannot serve
    both long scenes with cuts in them and brief, distinct events."""
    relevance: Mapping[str, float]
    """A logistic regression: whether a span shows the sentence at all."""
    query_bank: str
    vocabulary: str | None = None
    """The concepts by which a sentence's parts are checked, if they are."""
    detectors: Mapping[str, Detector] = field(default_factory=dict)
    takes: TakeParams | None = None
    """Without these, continuous footage is treated as one long shot."""

    def to_json(self) -> dict[str, Any]:
        detectors = {name: list(weights) for name, weights in self.detectors.items()}
        fields = {
            "boundary": dict(self.boundary),
            "span": {name: list(weights) for name, weights in self.span.items()},
            "relevance": dict(self.relevance),
            "query_bank": self.query_bank,
        } | ({"vocabulary": self.vocabulary, "detectors": detectors} if self.vocabulary else {})
        return fields | ({"takes": self.takes._asdict()} if self.takes else {})

    @classmethod
    def from_json(cls, fields: Mapping[str, Any]) -> "ScorerParams":
        """Raises ValueError for a feature or a bank that this release does not have."""
        takes = {
            model: {name: _weight(weight) for name, weight in weights.items()}
            for model, weights in fields.get("takes", {}).items()
        }
        params = cls(
            {name: _weight(weight) for name, weight in fields["boundary"].items()},
            {name: tuple(map(_weight, weights)) for name, weights in fields["span"].items()},
            {name: _weight(weight) for name, weight in fields["relevance"].items()},
            fields["query_bank"],
            fields.get("vocabulary"),
            {
                name: Detector(*map(_weight, own))
                for name, own in fields.get("detectors", {}).items()
            },
            TakeParams(**takes) if takes else None,
        )
        if params._form() not in [shipped._form() for shipped in _SHIPPED]:
            raise ValueError("the scorer's features are unknown")
        return params

    def _form(self) -> object:
        components = {name: len(weights) for name, weights in self.span.items()}
        names = [set(weights) for weights in (self.boundary, self.relevance, self.detectors)]
        names += map(set, self.takes or ())
        return names, components, self.query_bank, self.vocabulary


def weigh(features: Mapping[str, Any], weights: Mapping[str, Any]) -> Floats:
    """The weighted sum of the features that `weights` names."""
    values = np.array([features[name] for name in weights], np.float64)
    return np.asarray(np.transpose(list(weights.values())) @ values)


def _weight(value: Any) -> float:
    if not math.isfinite(value) or abs(value) > 1e6:
        raise ValueError("a weight is out of range")
    return float(value)


RELEASE_0_1 = ScorerParams(
    boundary={"constant": 3.64, "cut": 3.11, "novelty": 3.16, "novelty_in_context": 2.33},
    span={
        "constant": (1.11, -1.11),
        "ends_on_boundaries": (1.77, 0.202),
        "crosses_no_boundary": (0.335, 0.471),
        "shortness": (-2.49, -2.41),
        "longness": (-1.3, -1.45),
        "mean_height": (1.09, 0.399),
        "soft_peak": (2.02, 0.327),
        "lead_over_neighbours": (0.0, 0.849),
        "steps_at_ends": (1.02, 2.3),
        "sag_depth": (0.0, -1.12),
        "sag_length": (-0.332, -1.8),
        "steps_if_short": (0.0, 2.22),
        "steps_if_long": (0.235, 3.02),
        "cuts_inside": (0.0, -2.99),
        "peak_against_best": (0.83, 1.54),
    },
    relevance={
        "constant": -1.04,
        "pooled_similarity": 36.4,
        "centred_peak": 27.4,
        "rival_similarity": -28.6,
        "bank_spread": -96.3,
    },
    query_bank="everyday-1",
)
"""Models of format 1 store no scorer, and keep this one. It never changes."""

DEFAULT = replace(
    RELEASE_0_1,
    relevance={
        "constant": -2.69,
        "colour_lead": 51.5,
        "colour_lag": 60.6,
        "edited_brevity": 0.898,
        "edited_pooled_similarity": 33.9,
        "edited_centred_peak": 24.2,
        "edited_rival_similarity": -21.7,
        "edited_bank_spread": -51.1,
        "edited_mean_thing": 0.609,
        "take_constant": 1.66,
        "take_best_of_bank": -7.07,
        "take_brevity": 0.968,
        "take_pooled_similarity": 28.2,
        "take_weakest_thing": 0.908,
        "take_lone_thing": 1.19,
        "take_action_lag": 28.3,
    },
    vocabulary="concepts-1",
    detectors={
        "subject": Detector(2.1, 3.06, doubt=3.5),
        "object": Detector(1.5, 2.52, doubt=4.5),
        "person": Detector(85.8, 0.0801, doubt=3.0),
        "gender": Detector(187.0, 0.0168, doubt=4.0),
    },
    takes=TAKES,
)

_SHIPPED = (RELEASE_0_1, DEFAULT)
_DEFAULT_ENCODER_ID = "811fd1b2407da56cd565b172a9572984cebd7024debd1bc33fb3f217de50d9fb"


def params_for(encoder_id: str) -> ScorerParams:
    """The vocabulary's embeddings are the default encoder's. Any other scores sentences whole."""
    return DEFAULT if encoder_id == _DEFAULT_ENCODER_ID else RELEASE_0_1
