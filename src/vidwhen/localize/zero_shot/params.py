"""The zero-shot localizer's weights, each keyed by the name of the feature that it weighs.

benchmarks/fit.py writes them to weights/. A saved model keeps a copy of those that it was trained
with, and the names of their query bank, vocabulary and events. So a released file never changes,
and a feature, with the constants inside it, is never redefined: a changed one gets a new name.
"""

import json
import math
from collections.abc import Collection, Mapping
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
"""The key "x if y" weighs x only given the trait y: "take", or one of the sentence's event."""
Mixture = Mapping[str, tuple[float, ...]]
"""The same for several log-linear models, with a weight for each."""


class TakeParams(NamedTuple):
    """For continuous footage."""

    verdict: Weights
    """A logistic regression: whether a span shows the sentence at all."""
    again: Weights
    """A logistic regression: whether a span after the best is one more occurrence."""
    span: Mixture | None = None
    """Only for a model of release 0.2, whose own weights for spans know nothing of takes."""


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
    span: Mixture
    """It ranks spans. One model alone cannot serve a window of the usual length, a run that plainly
    fits, and a burst of movement."""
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

    @property
    def take_span(self) -> Mixture:
        return (self.takes and self.takes.span) or self.span

    def to_json(self) -> dict[str, Any]:
        fields: dict[str, Any] = {
            "boundary": dict(self.boundary),
            "span": _lists(self.span),
            "relevance": dict(self.relevance),
            "query_bank": self.query_bank,
        }
        if self.vocabulary:
            fields |= {"vocabulary": self.vocabulary, "detectors": _lists(self.detectors)}
        if takes := self.takes:
            fields["takes"] = {"verdict": dict(takes.verdict), "again": dict(takes.again)}
            fields["takes"] |= {"span": _lists(takes.span)} if takes.span else {}
            fields["events"] = self.events
        if self.things:
            fields["things"] = dict(self.things)
        return fields

    @classmethod
    def from_json(cls, fields: Mapping[str, Any]) -> "ScorerParams":
        """Raises ValueError for a feature or a file that this release does not have."""
        params = _parsed(fields)
        known = [shipped(path.stem) for path in WEIGHTS.glob("*.json")]
        keys = {key for one in known for key in one.span}
        mixtures = params.span, params.take_span
        if _form(params) not in map(_form, known) or not all(_fits(m, keys) for m in mixtures):
            raise ValueError("the scorer's features are unknown")
        return params


@cache
def shipped(name: str) -> ScorerParams:
    return _parsed(json.loads((WEIGHTS / f"{name}.json").read_bytes()))


def params_for(encoder_id: str) -> ScorerParams:
    """The vocabulary's embeddings are the default encoder's. Any other scores sentences whole."""
    return DEFAULT if encoder_id == FITTED_ENCODER_ID else RELEASE_0_1


def weigh(
    features: Mapping[str, Any], weights: Mapping[str, Any], traits: Collection[str] = ()
) -> Floats:
    """The weighted sum of the features that `weights` names, and that apply given these traits."""
    keys = [key for key in weights if key.partition(" if ")[2] in ("", *traits)]
    values = np.array([features[key.partition(" if ")[0]] for key in keys], np.float64)
    return np.asarray(np.transpose([weights[key] for key in keys]) @ values)


def _parsed(fields: Mapping[str, Any]) -> ScorerParams:
    takes, detectors = fields.get("takes"), fields.get("detectors", {})
    return ScorerParams(
        _weights(fields["boundary"]),
        _mixture(fields["span"]),
        _weights(fields["relevance"]),
        fields["query_bank"],
        fields.get("vocabulary"),
        {name: Detector(*weights) for name, weights in _mixture(detectors).items()},
        _take_params(takes) if takes else None,
        fields.get("events"),
        _weights(fields.get("things", {})),
    )


def _take_params(fields: Mapping[str, Any]) -> TakeParams:
    span = _mixture(fields.get("span", {})) or None
    return TakeParams(_weights(fields["verdict"]), _weights(fields["again"]), span)


def _form(params: ScorerParams) -> object:
    tables = params.boundary, params.relevance, params.detectors, params.things
    of_takes = (params.takes.verdict, params.takes.again) if params.takes else ()
    names = [set(table) for table in (*tables, *of_takes)]
    return names, params.query_bank, params.vocabulary, params.events


def _fits(mixture: Mixture, keys: set[str]) -> bool:
    sizes = set(map(len, mixture.values()))
    return "constant" in mixture and mixture.keys() <= keys and sizes in ({2}, {3})


def _lists(table: Mapping[str, tuple[float, ...]]) -> dict[str, list[float]]:
    return {name: list(weights) for name, weights in table.items()}


def _mixture(fields: Mapping[str, Any]) -> Mixture:
    return {name: tuple(map(_weight, weights)) for name, weights in fields.items()}


def _weights(fields: Mapping[str, Any]) -> Weights:
    return {name: _weight(weight) for name, weight in fields.items()}


def _weight(value: Any) -> float:
    if not math.isfinite(value) or abs(value) > 1e6:
        raise ValueError("a weight is out of range")
    return float(value)


RELEASE_0_1 = shipped("scorer-1")
"""Models of format 1 store no scorer, and keep this one."""
DEFAULT = shipped(DEFAULT_NAME)
