"""The span scorer, which serves shots and takes alike, and choosing the best spans by it."""

import itertools
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence

import numpy as np
from numpy.typing import NDArray

from vidwhen.core.nms import nms
from vidwhen.core.numeric import Floats, sigmoid
from vidwhen.core.spans import Span, iou
from vidwhen.core.video import VideoFeatures
from vidwhen.localize.zero_shot.boundaries import boundary_features
from vidwhen.localize.zero_shot.params import Mixture, ScorerParams, weigh
from vidwhen.localize.zero_shot.proposals import Proposals

_RIVALS, _RIVALS_IN_A_TAKE = 32, 150
_LEAST_ODDS, _CLEAR = 0.05, 0.9

LogitOffset = Callable[[Floats], Floats]
"""Takes spans, and gives what a trained model adds to their logits for one sentence."""


def no_offset(spans: Floats) -> Floats:
    return np.zeros(len(spans))


def boundary_chances(video: VideoFeatures, params: ScorerParams) -> Floats:
    """For each edge between segments."""
    return sigmoid(weigh(boundary_features(video), params.boundary))


class ShotScorer:
    """Made once for a video, then given any number of curves. It offers no span in `excluded`."""

    def __init__(
        self, video: VideoFeatures, params: ScorerParams, excluded: Sequence[Span] = ()
    ) -> None:
        self._params, boundaries = params, boundary_chances(video, params)
        self.proposals = Proposals(video.edges, boundaries, video.cuts[1:].astype(np.float64))
        starts, ends = self.proposals.spans.T
        firsts, lasts = np.reshape([*excluded, (np.inf, np.inf)], (-1, 2)).T
        self._offered = firsts[np.searchsorted(lasts, starts, side="right")] >= ends

    def best(self, curve: Floats, top: int) -> list[Span]:
        """Up to `top` that do not overlap, best first."""
        return list(itertools.islice(self.ranked(curve), top))

    def ranked(self, curve: Floats, offset: LogitOffset = no_offset) -> Iterator[Span]:
        """The same, for as long as they are asked for."""
        spans = self.proposals.spans[self._offered]
        logits = span_logits(self.proposals.features(curve), self._params.span)[self._offered]
        for choice in nms_with_voting(spans, logits + offset(spans)):
            start, end = spans[choice].tolist()
            yield start, end


def span_logits(
    features: Mapping[str, Floats], mixture: Mixture, traits: Collection[str] = ()
) -> Floats:
    """The odds of the mixture's components are added."""
    return np.asarray(np.logaddexp.reduce(weigh(features, mixture, traits)))


def nms_with_voting(spans: Floats, logits: Floats, clarity: Floats | None = None) -> Iterator[int]:
    """Spans that do not overlap. Of the likeliest, the one that agrees most with the rest wins.

    A take gives each one's `clarity`. It has many more, whose ends are vaguer, so there agreeing by
    half is enough. That would blur the ends of one that is clear, so it needs no vote.
    """
    order = np.argsort(-logits, kind="stable")
    spans, logits = spans[order], logits[order]

    def vote(free: NDArray[np.bool_]) -> int:
        rivals = np.flatnonzero(free)[: _RIVALS if clarity is None else _RIVALS_IN_A_TAKE]
        odds = np.exp(logits[rivals] - logits[rivals[0]])
        if clarity is None:
            return int(rivals[np.argmax(iou(spans[rivals, None], spans[rivals]) ** 2 @ odds)])
        if clarity[order[rivals[0]]] >= _CLEAR:
            return int(rivals[0])
        likely = rivals[odds >= _LEAST_ODDS]  # or a span between two likely ones could beat both
        overlaps = iou(spans[likely, None], spans[rivals])
        return int(likely[np.argmax(sigmoid(14 * overlaps - 7) @ odds)])

    return (int(order[kept]) for kept in nms(spans, vote=vote))
