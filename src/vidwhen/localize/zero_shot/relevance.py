"""Whether a span shows a sentence at all: the score behind "not here"."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from vidwhen.core.numeric import Floats, sigmoid
from vidwhen.core.spans import Span
from vidwhen.core.video import VideoFeatures
from vidwhen.encoders.base import Embedding
from vidwhen.localize.zero_shot.params import ScorerParams, weigh

_RIVALS = 20  # the bank's sentences that are most like the user's
_EXPLAINED_AWAY = 0.4


class RelevanceScorer:
    """Reads only a span's own frames and the query bank.

    Leaving the rest of the video out keeps scores comparable between videos, and lets a video
    match from end to end.
    """

    def __init__(
        self, sentence: Embedding, bank: NDArray[np.float32], params: ScorerParams
    ) -> None:
        self._sentence, self._bank, self._weights = sentence, bank, params.relevance
        self._centred = sentence - bank.mean(axis=0)
        self._rivals = np.argsort(-(bank @ sentence))[:_RIVALS]

    def features(self, video: VideoFeatures, span: Span) -> dict[str, float]:
        shown = video.between(*span)
        pooled = shown.pooled()
        to_bank = self._bank @ pooled
        return {
            "constant": 1,
            "pooled_similarity": float(pooled @ self._sentence),
            "centred_peak": (shown.vectors @ self._centred).max(),
            "rival_similarity": to_bank[self._rivals].mean(),
            "bank_spread": to_bank.std(),
        }

    def query_vector(self) -> NDArray[np.float32]:
        """The vector whose product with a frame is nearest to that frame's logit."""
        return np.asarray(
            self._weights["pooled_similarity"] * self._sentence
            + self._weights["centred_peak"] * self._centred
            + self._weights["rival_similarity"] * self._bank[self._rivals].mean(axis=0)
        )

    def logits(self, video: VideoFeatures, spans: Sequence[Span]) -> Floats:
        return np.array([weigh(self.features(video, span), self._weights) for span in spans])

    def scores(self, video: VideoFeatures, spans: Sequence[Span]) -> list[float]:
        return ranked_scores(self.logits(video, spans))


def ranked_scores(logits: Floats) -> list[float]:
    """For ranked spans. A later one never outscores an earlier, so their order stands."""
    # A far better match in the same video explains the sentence, and the rest count for less.
    logits = logits - _EXPLAINED_AWAY * np.maximum(logits[0] - logits, 0)
    return [float(score) for score in np.minimum.accumulate(sigmoid(logits))]
