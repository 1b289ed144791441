"""The zero-shot localizer's weights, each keyed by the name of the feature that it weighs.

benchmarks/fit.py writes them to weights/. A saved model keeps a copy of those that it was trained
with, and the names of their query bank, vocabulary and events. So a released file never changes,
and a feature, with the constants inside it, is never redefined: a changed one gets a new name.
"""

import json
import math
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from vidwhen.core.numeric import Floats

WEIGHTS = Path(__file__).with_name("weights")
DEFAULT_NAME = "scorer-3"
FITTED_ENCODER_ID = "811fd1b2407da56cd565b172a9572984cebd7024debd1bc33fb3f217de50d9fb"

Weights = Mapping[str, float]


class TakeParams(NamedTuple):
    """For continuous footage. "x if y" weighs x only for a sentence that has the trait y."""

    window: Weights
    run: Weights
    burst: Weights
    """A mixture of three log-linear models ranks the spans, one for each sort of span."""
    verdict: Weights
    """A logistic regression: whether a span shows the sentence at all."""
    again: Weights
    """A logistic regression: whether a span after the best is one more occurrence."""


class Detector(NamedTuple):
    """A logistic regression: whether one part of a sentence is in the picture."""

    slope: float
    midpoint: float
    doubt: float
    """The sentence's logit is at most the part's plus this, which allows for a missed part."""


@dataclass(frozen=True)
class ScorerParams:
    """One setting serves every video and quality. It is fitted for the default encoder."""

    boundary: Weights
    """A logistic regression: whether one thing ends and another begins at an edge."""
    span: Mapping[str, tuple[float, ...]]
    """A mixture of log-linear models, with a weight for each component. One alone cannot serve
    both long scenes with cuts in them and brief, distinct events."""
    relevance: Weights
    """A logistic regression: whether a span shows the sentence at all."""
    query_bank: str
    vocabulary: str | None = None
    """The concepts by which a sentence's parts are checked, if they are."""
    detectors: Mapping[str, Detector] = field(default_factory=dict)
    takes: TakeParams | None = None
    """Without these, continuous footage is treated as one long shot."""
    events: str | None = None
    """The types of event that `takes` tells apart."""
    things: Weights = field(default_factory=dict)
    """For matching a sentence against tracks. Without them, only frames are searched."""

    def to_json(self) -> dict[str, Any]:
        fields: dict[str, Any] = {
            "boundary": dict(self.boundary),
            "span": {name: list(weights) for name, weights in self.span.items()},
            "relevance": dict(self.relevance),
            "query_bank": self.query_bank,
        }
        if self.vocabulary:
            detectors = {name: list(weights) for name, weights in self.detectors.items()}
            fields |= {"vocabulary": self.vocabulary, "detectors": detectors}
        if takes := self.takes:
            fields["takes"] = dict(zip(takes._fields, map(dict, takes), strict=True))
            fields["events"] = self.events
        if self.things:
            fields["things"] = dict(self.things)
        return fields

    @classmethod
    def from_json(cls, fields: Mapping[str, Any]) -> "ScorerParams":
        """Raises ValueError for a feature or a file that this release does not have."""
        params = _parsed(fields)
        if _form(params) not in (_form(shipped(path.stem)) for path in WEIGHTS.glob("*.json")):
            raise ValueError("the scorer's features are unknown")
        return params


@cache
def shipped(name: str) -> ScorerParams:
    return _parsed(json.loads((WEIGHTS / f"{name}.json").read_bytes()))


def params_for(encoder_id: str) -> ScorerParams:
    """The vocabulary's embeddings are the default encoder's. Any other scores sentences whole."""
    return DEFAULT if encoder_id == FITTED_ENCODER_ID else RELEASE_0_1


def weigh(features: Mapping[str, Any], weights: Mapping[str, Any]) -> Floats:
    """The weighted sum of the features that `weights` names."""
    values = np.array([features[name] for name in weights], np.float64)
    return np.asarray(np.transpose(list(weights.values())) @ values)


def weigh_for(traits: set[str], features: Mapping[str, Any], weights: Weights) -> Floats:
    """The weighted sum of the features that apply to a sentence with these traits."""
    total = 0.0 * features["constant"]
    for key, weight in weights.items():
        name, _, trait = key.partition(" if ")
        if not trait or trait in traits:
            total = total + weight * features[name]
    return np.asarray(total)


def _parsed(fields: Mapping[str, Any]) -> ScorerParams:
    takes, detectors = fields.get("takes"), fields.get("detectors", {})
    return ScorerParams(
        _weights(fields["boundary"]),
        {name: tuple(map(_weight, weights)) for name, weights in fields["span"].items()},
        _weights(fields["relevance"]),
        fields["query_bank"],
        fields.get("vocabulary"),
        {name: Detector(*map(_weight, weights)) for name, weights in detectors.items()},
        TakeParams(*(_weights(takes[model]) for model in TakeParams._fields)) if takes else None,
        fields.get("events"),
        _weights(fields.get("things", {})),
    )


def _form(params: ScorerParams) -> object:
    components = {name: len(weights) for name, weights in params.span.items()}
    tables = params.boundary, params.relevance, params.detectors, params.things
    names = [set(table) for table in (*tables, *(params.takes or ()))]
    return names, components, params.query_bank, params.vocabulary, params.events


def _weights(fields: Mapping[str, Any]) -> Weights:
    return {name: _weight(weight) for name, weight in fields.items()}


def _weight(value: Any) -> float:
    if not math.isfinite(value) or abs(value) > 1e6:
        raise ValueError("a weight is out of range")
    return float(value)


RELEASE_0_1 = shipped("scorer-1")
"""Models of format 1 store no scorer, and keep this one."""
DEFAULT = shipped(DEFAULT_NAME)
