"""Moments from frame-sentence similarity alone, with no training."""

from collections.abc import Callable

import numpy as np

from vidwhen.core.numeric import Floats
from vidwhen.core.progress import Progress, silent
from vidwhen.core.video import VideoFeatures
from vidwhen.encoders.base import Encoder
from vidwhen.localize.base import Locate, ScoredSpan
from vidwhen.localize.zero_shot.params import DEFAULT, ScorerParams
from vidwhen.localize.zero_shot.query_bank import query_bank
from vidwhen.localize.zero_shot.relevance import RelevanceScorer
from vidwhen.localize.zero_shot.spans import SpanScorer

_BANK_SHARPNESS = 50
_BANK_SHARE = 0.6


class ZeroShotLocalizer:
    """A `Localizer` in three steps: a similarity curve, its best spans, and their relevance."""

    def __init__(
        self, encoder: Encoder, params: ScorerParams = DEFAULT, progress: Progress = silent
    ) -> None:
        self.encoder, self.params = encoder, params
        self.bank = query_bank(encoder, params.query_bank, progress)

    def prepare(self, video: VideoFeatures) -> Locate:
        curve, scorer = self.curves(video), SpanScorer(video, self.params)

        def locate(sentence: str, top: int) -> list[ScoredSpan]:
            spans = scorer.best(curve(sentence), top)
            scores = self.relevance(sentence).scores(video, spans)
            return [ScoredSpan(*span, score) for span, score in zip(spans, scores, strict=True)]

        return locate

    def curves(self, video: VideoFeatures) -> Callable[[str], Floats]:
        """For any sentence, how well each segment fits it.

        Some frames, called hubs, are close to every sentence. To correct for that, each frame's
        soft maximum similarity to the query bank is subtracted (query-bank normalisation).
        """
        to_bank = np.exp(_BANK_SHARPNESS * (video.vectors @ self.bank.T).astype(np.float64))
        hubness = _BANK_SHARE * np.log(to_bank.mean(axis=1)) / _BANK_SHARPNESS
        return lambda sentence: video.vectors @ self.encoder.embed_text(sentence) - hubness

    def relevance(self, sentence: str) -> RelevanceScorer:
        return RelevanceScorer(self.encoder.embed_text(sentence), self.bank, self.params)
