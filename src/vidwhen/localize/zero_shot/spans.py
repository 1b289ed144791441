"""Choosing spans from a curve of how well each segment fits a query."""

import itertools
from collections.abc import Iterator, Mapping

import numpy as np

from vidwhen.core.numeric import Floats, sigmoid
from vidwhen.core.spans import Span, iou
from vidwhen.core.video import VideoFeatures
from vidwhen.localize.zero_shot.boundaries import boundary_features
from vidwhen.localize.zero_shot.params import ScorerParams, weigh
from vidwhen.localize.zero_shot.proposals import Proposals

_RIVALS = 32


class SpanScorer:
    """Made once for a video, then given any number of curves."""

    def __init__(self, video: VideoFeatures, params: ScorerParams) -> None:
        self._params = params
        boundaries = sigmoid(weigh(boundary_features(video), params.boundary))
        self.proposals = Proposals(video.edges, boundaries, video.cuts[1:].astype(np.float64))

    def best(self, curve: Floats, top: int) -> list[Span]:
        """Up to `top` that do not overlap, best first."""
        return list(itertools.islice(self.ranked(curve), top))

    def ranked(self, curve: Floats) -> Iterator[Span]:
        """The same, for as long as they are asked for."""
        every = self.proposals.spans
        for choice in in_order(every, span_logits(self.proposals.features(curve), self._params)):
            start, end = every[choice].tolist()
            yield start, end


def span_logits(features: Mapping[str, Floats], params: ScorerParams) -> Floats:
    """The odds of the mixture's components are added."""
    return np.asarray(np.logaddexp.reduce(weigh(features, params.span)))


def choose_spans(spans: Floats, logits: Floats, top: int) -> list[int]:
    """Up to `top` spans that do not overlap, best first."""
    return list(itertools.islice(in_order(spans, logits), top))


def in_order(spans: Floats, logits: Floats) -> Iterator[int]:
    """The same, for as long as they are asked for."""
    ranked = np.argsort(-logits, kind="stable")
    while len(ranked):
        # Of the likeliest spans, the one that agrees most with the others.
        rivals = ranked[:_RIVALS]
        chances = np.exp(logits[rivals] - logits[rivals[0]])
        choice = rivals[np.argmax(iou(spans[rivals, None], spans[rivals]) ** 2 @ chances)]
        yield int(choice)
        ranked = ranked[iou(spans[ranked], spans[choice]) == 0]
