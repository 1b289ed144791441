"""Whether a span shows a sentence at all: the score behind "not here"."""

import numpy as np
from numpy.typing import NDArray

from vidwhen.core.spans import Span
from vidwhen.core.video import VideoFeatures
from vidwhen.localize.zero_shot.boundaries import Floats, sigmoid
from vidwhen.localize.zero_shot.params import FITTED

_SIMILAR_SENTENCES = 20
_EXPLAINED_AWAY = 0.4


class RelevanceScorer:
    """Reads only a span's own frames and the bank of everyday sentences.

    Leaving the rest of the video out keeps scores comparable between videos, and lets a video
    match from end to end.
    """

    def __init__(self, sentence: NDArray[np.float32], bank: NDArray[np.float32]) -> None:
        self._sentence, self._bank = sentence, bank
        self._distinctive = sentence - bank.mean(axis=0)
        self._similar = np.argsort(-(bank @ sentence))[:_SIMILAR_SENTENCES]

    def cues(self, video: VideoFeatures, span: Span) -> Floats:
        shown = video.between(*span)
        pooled = np.diff(shown.edges).astype(np.float32) @ shown.vectors
        pooled /= np.linalg.norm(pooled)
        to_bank = self._bank @ pooled
        peak = (shown.vectors @ self._distinctive).max()
        return np.array(
            [1, pooled @ self._sentence, peak, to_bank[self._similar].mean(), to_bank.std()]
        )

    def probe(self) -> NDArray[np.float32]:
        """The vector whose product with a frame is nearest to that frame's logit."""
        _, fit, peak, similar, _ = FITTED.relevance
        rivals = self._bank[self._similar].mean(axis=0)
        return np.asarray(fit * self._sentence + peak * self._distinctive + similar * rivals)

    def logits(self, video: VideoFeatures, spans: list[Span]) -> Floats:
        return np.array([self.cues(video, span) @ FITTED.relevance for span in spans])

    def scores(self, video: VideoFeatures, spans: list[Span]) -> list[float]:
        return ranked_scores(self.logits(video, spans))


def ranked_scores(logits: Floats) -> list[float]:
    """For ranked spans. A later one never outscores an earlier, so their order stands."""
    # A far better match in the same video explains the sentence, and the rest count for less.
    logits = logits - _EXPLAINED_AWAY * np.maximum(logits[0] - logits, 0)
    return [float(score) for score in np.minimum.accumulate(sigmoid(logits))]
