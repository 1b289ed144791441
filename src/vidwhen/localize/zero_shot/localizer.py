"""Moments from frame-sentence similarity alone, with no training."""

from collections.abc import Callable

import numpy as np

from vidwhen.core.numeric import Floats
from vidwhen.core.progress import Progress, silent
from vidwhen.core.video import VideoFeatures
from vidwhen.encoders.base import Encoder
from vidwhen.localize.base import Locate, ScoredSpan
from vidwhen.localize.zero_shot.params import ScorerParams, params_for
from vidwhen.localize.zero_shot.query_bank import query_bank
from vidwhen.localize.zero_shot.relevance import RelevanceScorer, ranked_scores, vetoed_last
from vidwhen.localize.zero_shot.spans import SpanScorer

_BANK_SHARPNESS = 50
_BANK_SHARE = 0.6


class ZeroShotLocalizer:
    """A `Localizer` in three steps: a similarity curve, its best spans, and their relevance."""

    def __init__(
        self, encoder: Encoder, params: ScorerParams | None = None, progress: Progress = silent
    ) -> None:
        self.encoder, self.params = encoder, params or params_for(encoder.info.id)
        self.bank = query_bank(encoder, self.params.query_bank, progress)

    def prepare(self, video: VideoFeatures) -> Locate:
        curve, scorer = self.curves(video), SpanScorer(video, self.params)

        def locate(sentence: str, top: int) -> list[ScoredSpan]:
            relevance = self.relevance(sentence)
            spans = scorer.ranked(curve(sentence))
            judged = vetoed_last(((span, relevance.judge(video, span)) for span in spans), top)
            scores = ranked_scores(np.array([judgement.logit for _, judgement in judged]))
            return [
                ScoredSpan(*span, score, judgement.shows, judgement.lacks)
                for (span, judgement), score in zip(judged, scores, strict=True)
            ]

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
        return RelevanceScorer(sentence, self.encoder.embed_text(sentence), self.bank, self.params)
