"""Moments from frame-sentence similarity alone, with no training."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from vidwhen.core.spans import iou
from vidwhen.core.video import VideoFeatures
from vidwhen.localize.boundaries import Floats, edge_cues, sigmoid
from vidwhen.localize.candidates import Candidates
from vidwhen.localize.weights import FITTED, Weights

Vector = NDArray[np.float32]

_BANK_SHARPNESS = 50
_BANK_SHARE = 0.6
_RIVALS = 32
_SIMILAR_SENTENCES = 20


@dataclass(frozen=True)
class Found:
    start: float
    end: float
    score: float


class TrainingFreeLocalizer:
    """Made once for a video, then asked any number of sentences."""

    def __init__(
        self, video: VideoFeatures, bank: NDArray[np.float32], weights: Weights = FITTED
    ) -> None:
        self._video, self._bank, self._weights = video, bank, weights
        self.candidates = Candidates(video.edges, sigmoid(edge_cues(video) @ weights.edge))
        # Some frames are close to every sentence. What they give the bank is taken off.
        to_bank = np.exp(_BANK_SHARPNESS * (video.vectors @ bank.T).astype(np.float64))
        self._allure = _BANK_SHARE * np.log(to_bank.mean(axis=1)) / _BANK_SHARPNESS

    def curve(self, sentence: Vector) -> Floats:
        """How well each run fits the sentence."""
        return np.asarray(self._video.vectors @ sentence - self._allure)

    def locate(self, sentence: Vector, top: int) -> list[Found]:
        """Up to `top` spans that do not overlap, best first."""
        found, ceiling = [], 1.0
        for choice in self.choose(sentence, top):
            logit = self.presence_cues(choice, sentence) @ self._weights.presence
            # A later span never outscores an earlier one, so the order is also that of the scores.
            ceiling = min(ceiling, float(sigmoid(logit)))
            start, end = self.candidates.spans[choice].tolist()
            found.append(Found(start, end, ceiling))
        return found

    def choose(self, sentence: Vector, top: int) -> list[int]:
        cues = self.candidates.cues(self.curve(sentence))
        return choose_spans(self.candidates.spans, cues, self._weights, top)

    def presence_cues(self, choice: int, sentence: Vector) -> Floats:
        """Evidence that a span shows the sentence, from its own frames and the bank alone.

        Leaving the rest of the video out keeps scores comparable between videos, and lets a
        video match from end to end.
        """
        first, stop = self.candidates.first[choice], self.candidates.stop[choice]
        vectors = self._video.vectors[self.candidates.runs[first:stop]]
        pooled = np.diff(self.candidates.edges[first : stop + 1]) @ vectors
        pooled /= np.linalg.norm(pooled)
        to_bank = self._bank @ pooled
        similar_sentences = np.argsort(-(self._bank @ sentence))[:_SIMILAR_SENTENCES]
        return np.array(
            [
                1,
                pooled @ sentence,
                (vectors @ (sentence - self._bank.mean(axis=0))).max(),
                to_bank[similar_sentences].mean(),
                to_bank.std(),
            ]
        )


def choose_spans(spans: Floats, cues: Floats, weights: Weights, top: int) -> list[int]:
    """Up to `top` spans that do not overlap, best first."""
    logits = np.logaddexp.reduce(np.array(weights.span) @ cues.T)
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
