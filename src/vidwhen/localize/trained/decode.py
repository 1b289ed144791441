"""From a model's scored candidates to a ranked list of distinct spans."""

import itertools
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Literal, get_args

import numpy as np
from numpy.typing import NDArray

from vidwhen.core.nms import nms
from vidwhen.core.numeric import Floats
from vidwhen.core.spans import iou
from vidwhen.core.timeline import Timeline

IMPOSSIBLE = -1e4
"""The score of a candidate that lies in the padding."""

_RIVALS = 150
_CREDIT = {"consensus": (2.5, 0.875), "overlap": (1 / 0.7, 0.3 / 0.7)}  # slope and offset, by IoU

Rule = Literal["likeliest", "consensus", "overlap"]


@dataclass(frozen=True)
class Decoding:
    """How a model's candidates are ranked and thinned out."""

    rule: Rule = "likeliest"
    """"consensus" ranks a span by the chance that the truth overlaps it well. Under "overlap",
    credit goes on rising up to an exact match, so a sure model's edges are not widened."""
    nms: float = 0.5
    usual_length: tuple[float, float] | None = None
    """The mean and spread of the log of training moments' seconds. A head that scores starts and
    ends apart pairs an early start with a late end, unless lengths are weighed too."""

    def __post_init__(self) -> None:
        if self.rule not in get_args(Rule) or not 0 <= self.nms <= 1:
            raise ValueError("the decoding is unknown")
        mean, spread = (0, 1) if self.usual_length is None else self.usual_length
        if not (abs(mean) < 100 and 0 < spread < 100):
            raise ValueError("the usual length is not a mean and a spread")

    def to_json(self) -> dict[str, Any]:
        return {"rule": self.rule, "nms": self.nms, "usual_length": self.usual_length}

    @classmethod
    def from_json(cls, fields: Mapping[str, Any]) -> "Decoding":
        return cls(fields["rule"], fields["nms"], fields["usual_length"])

    def rank(
        self, window: Timeline, spans: NDArray[np.float32], scores: NDArray[np.float32], top: int
    ) -> tuple[Floats, Floats]:
        """Grid spans [P, 2] with log-probabilities [P], to seconds [k, 2] with chances [k]."""
        seconds = window.to_seconds(spans)
        real = (scores > IMPOSSIBLE / 2) & (seconds[:, 1] > seconds[:, 0])
        if not real.any():
            return window.edges[None, [0, -1]], np.zeros(1)
        seconds, logits = seconds[real], scores[real].astype(np.float64)
        if self.usual_length:
            mean, spread = self.usual_length
            weighed = logits - ((np.log(seconds[:, 1] - seconds[:, 0]) - mean) / spread) ** 2 / 2
            logits = weighed + np.logaddexp.reduce(logits) - np.logaddexp.reduce(weighed)
        order = np.argsort(-logits, kind="stable")
        seconds, chances = seconds[order], np.exp(np.minimum(logits[order], 0))
        if self.rule in _CREDIT:
            slope, offset = _CREDIT[self.rule]
            rivals, shares = seconds[:_RIVALS], chances[:_RIVALS] / max(chances.sum(), 1)
            agreement = np.clip(slope * iou(rivals[:, None], rivals) - offset, 0, 1) @ shares
            order = np.argsort(-agreement, kind="stable")
            seconds[:_RIVALS] = rivals[order]
            chances = np.concatenate([agreement[order], chances[_RIVALS:]])
        kept = list(itertools.islice(nms(seconds, self.nms), top))
        return seconds[kept], np.minimum.accumulate(chances[kept])
