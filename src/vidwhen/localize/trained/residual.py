"""Answering with a model that adds a residual to the zero-shot localizer's logits."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from vidwhen.core.numeric import Floats
from vidwhen.core.video import VideoFeatures
from vidwhen.localize.base import Locate, ScoredSpan
from vidwhen.localize.trained.model import TrainedModel
from vidwhen.localize.trained.proposal_grid import LOGIT, ProposalGrid, ProposalWindows
from vidwhen.localize.zero_shot.relevance import Judgement, ranked_scores, vetoed_last
from vidwhen.localize.zero_shot.spans import in_order

UNCALIBRATED = (0.0, 1.0, 0.0)
_TAUGHT = 0.5  # a span that the model lifts by this much keeps its place, whatever part is missed


class ResidualModel(TrainedModel):
    """A proposal's residual is its mean over the windows that hold it."""

    def evidence(self, video: VideoFeatures) -> Callable[[str, int], tuple[Floats, Floats]]:
        """Like `prepare`, but gives the spans with the three terms that the calibration weighs.

        Those are a constant, the zero-shot logit of the span's relevance, and its residual.
        """
        grid, scorer = self._grid, self.scorer
        assert scorer
        laid_out = ProposalWindows(grid, video, scorer)
        clips = [grid.clip_arrays(video, window) for window in laid_out.windows]
        seen = np.bincount(np.concatenate(laid_out.members), minlength=len(laid_out.spans))

        def weigh(sentence: str, top: int) -> tuple[Floats, Floats]:
            described, query = laid_out.describe(sentence), self.query_arrays(sentence)
            residuals = np.zeros(len(described))
            for window, members in enumerate(laid_out.members):
                rows = laid_out.rows(described, window)
                _, logits = self.run(clips[window] | query | {"proposals": rows})
                residuals[members] += (logits - rows[:, LOGIT])[: len(members)]
            residuals /= np.maximum(seen, 1)
            ranked = in_order(laid_out.spans, described[:, LOGIT] + residuals)
            residuals, relevance = residuals - residuals.mean(), scorer.relevance(sentence)

            def judge(number: int) -> tuple[int, Judgement]:
                own = relevance.judge(video, tuple(laid_out.spans[number]))
                return number, replace(own, vetoed=own.vetoed and residuals[number] < _TAUGHT)

            judged = vetoed_last(map(judge, ranked), top)
            terms = [[1, own.logit, residuals[number]] for number, own in judged]
            return laid_out.spans[[number for number, _ in judged]], np.array(terms)

        return weigh

    def _prepare(self, video: VideoFeatures) -> Locate:
        weigh = self.evidence(video)

        def locate(sentence: str, top: int) -> list[ScoredSpan]:
            spans, terms = weigh(sentence, top)
            scores = ranked_scores(terms @ self.manifest.calibration)
            return [ScoredSpan(a, b, s) for (a, b), s in zip(spans.tolist(), scores, strict=True)]

        return locate

    @property
    def _grid(self) -> ProposalGrid:
        assert isinstance(self.manifest.grid, ProposalGrid)
        return self.manifest.grid

    def _input_shapes(self) -> dict[str, tuple[int, ...]]:
        return super()._input_shapes() | {"proposals": self._grid.shape}

    def _describes_graph(self) -> bool:
        weighed = self.scorer.params.span if self.scorer else {}
        return super()._describes_graph() and all(name in weighed for name in self._grid.features)
