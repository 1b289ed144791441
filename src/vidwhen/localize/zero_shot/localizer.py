"""Moments from frame-sentence similarity alone, with no training."""

import numpy as np
from numpy.typing import NDArray

from vidwhen.core.spans import Span, iou
from vidwhen.core.video import VideoFeatures
from vidwhen.encoders.base import Encoder
from vidwhen.localize.base import Localizer, Locate, ScoredSpan
from vidwhen.localize.zero_shot.boundaries import Floats, boundary_features, sigmoid
from vidwhen.localize.zero_shot.params import FITTED, Weights
from vidwhen.localize.zero_shot.proposals import Proposals
from vidwhen.localize.zero_shot.query_bank import query_bank
from vidwhen.localize.zero_shot.relevance import RelevanceScorer

Vector = NDArray[np.float32]

_BANK_SHARPNESS = 50
_BANK_SHARE = 0.6
_RIVALS = 32


def training_free(encoder: Encoder) -> Localizer:
    def watch(video: VideoFeatures) -> Locate:
        localizer = SpanScorer(video, query_bank(encoder))
        return lambda sentence, top: localizer.locate(encoder.embed_text(sentence), top)

    return watch


class SpanScorer:
    """Made once for a video, then asked any number of sentences."""

    def __init__(
        self, video: VideoFeatures, bank: NDArray[np.float32], weights: Weights = FITTED
    ) -> None:
        self._video, self._bank, self._weights = video, bank, weights
        boundaries = sigmoid(boundary_features(video) @ weights.edge)
        self.candidates = Proposals(video.edges, boundaries, video.cuts[1:].astype(np.float64))
        self._hubness_bias = _hubness_bias(video, bank)

    def curve(self, sentence: Vector) -> Floats:
        """How well each segment fits the sentence."""
        return np.asarray(self._video.vectors @ sentence - self._hubness_bias)

    def logits(self, cues: Floats) -> Floats:
        return span_logits(cues, self._weights)

    def spans(self, curve: Floats, top: int) -> list[Span]:
        """Up to `top` that do not overlap, best first."""
        every, cues = self.candidates.spans, self.candidates.cues(curve)
        return [(s, e) for s, e in every[choose_spans(every, self.logits(cues), top)].tolist()]

    def locate(self, sentence: Vector, top: int) -> list[ScoredSpan]:
        spans = self.spans(self.curve(sentence), top)
        scores = RelevanceScorer(sentence, self._bank).scores(self._video, spans)
        return [ScoredSpan(*span, score) for span, score in zip(spans, scores, strict=True)]


def similarity_curve(video: VideoFeatures, sentence: Vector, bank: NDArray[np.float32]) -> Floats:
    """A localizer's `curve`, without the cost of making one."""
    return np.asarray(video.vectors @ sentence - _hubness_bias(video, bank))


def _hubness_bias(video: VideoFeatures, bank: NDArray[np.float32]) -> Floats:
    """Some frames are close to every sentence. What they give the bank is taken off."""
    to_bank = np.exp(_BANK_SHARPNESS * (video.vectors @ bank.T).astype(np.float64))
    return np.asarray(_BANK_SHARE * np.log(to_bank.mean(axis=1)) / _BANK_SHARPNESS)


def span_logits(cues: Floats, weights: Weights) -> Floats:
    return np.asarray(np.logaddexp.reduce(np.transpose(weights.span) @ cues.T))


def choose_spans(spans: Floats, logits: Floats, top: int) -> list[int]:
    """Up to `top` spans that do not overlap, best first."""
    ranked = np.argsort(-logits, kind="stable")
    choices: list[int] = []
    while len(ranked) and len(choices) < top:
        # Of the likeliest spans, the one that agrees most with the others.
        rivals = ranked[:_RIVALS]
        chances = np.exp(logits[rivals] - logits[rivals[0]])
        choice = rivals[np.argmax(iou(spans[rivals, None], spans[rivals]) ** 2 @ chances)]
        choices.append(int(choice))
        ranked = ranked[iou(spans[ranked], spans[choice]) == 0]
    return choices
