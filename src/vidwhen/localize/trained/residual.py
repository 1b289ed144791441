"""Answering with a model that corrects the training-free localizer."""

from collections.abc import Callable, Sequence

import numpy as np
from numpy.typing import NDArray

from vidwhen.core.video import VideoFeatures
from vidwhen.localize.base import ScoredSpan
from vidwhen.localize.trained.grid import Arrays, Grid
from vidwhen.localize.trained.proposal_grid import LOGIT, Anchor
from vidwhen.localize.zero_shot.boundaries import Floats
from vidwhen.localize.zero_shot.localizer import choose_spans
from vidwhen.localize.zero_shot.relevance import RelevanceScorer, ranked_scores

UNCALIBRATED = (0.0, 1.0, 0.0)


class AnchoredSearch:
    """`run` gives the model's logit for each of a window's proposals."""

    def __init__(
        self,
        video: VideoFeatures,
        bank: NDArray[np.float32],
        grid: Grid,
        run: Callable[[Arrays], NDArray[np.float32]],
    ) -> None:
        self._video, self._bank, self._run = video, bank, run
        self._anchor = Anchor(video, bank, grid.clips)
        self._clips = [grid.clip_arrays(video, window) for window in self._anchor.windows]
        seen = np.bincount(np.concatenate(self._anchor.members), minlength=len(self._anchor.spans))
        self._times_seen = np.maximum(seen, 1)

    def evidence(
        self, sentence: NDArray[np.float32], query: Arrays, top: int
    ) -> tuple[Floats, Floats]:
        """The best spans, and for each: 1, the untrained logit of its presence, and its lift."""
        anchor, described = self._anchor, self._anchor.describe(sentence)
        residuals = np.zeros(len(described))
        for window, (clips, members) in enumerate(zip(self._clips, anchor.members, strict=True)):
            proposals = anchor.proposals(described, window)
            logits = self._run(clips | query | {"proposals": proposals})
            residuals[members] += (logits - proposals[:, LOGIT])[: len(members)]
        residuals /= self._times_seen
        chosen = choose_spans(anchor.spans, described[:, LOGIT] + residuals, top)
        spans = anchor.spans[chosen]
        relevance = RelevanceScorer(sentence, self._bank).logits(self._video, spans.tolist())
        return spans, np.column_stack(
            [np.ones(len(spans)), relevance, residuals[chosen] - residuals.mean()]
        )

    def locate(
        self, sentence: NDArray[np.float32], query: Arrays, top: int, calibration: Sequence[float]
    ) -> list[ScoredSpan]:
        spans, evidence = self.evidence(sentence, query, top)
        scores = ranked_scores(evidence @ calibration)
        return [
            ScoredSpan(start, end, s)
            for (start, end), s in zip(spans.tolist(), scores, strict=True)
        ]
