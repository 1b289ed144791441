"""Answering with a model that adds a residual to the zero-shot localizer's logits."""

from collections.abc import Sequence

import numpy as np

from vidwhen.core.blocks import Block
from vidwhen.core.spans import Span
from vidwhen.core.video import VideoFeatures
from vidwhen.localize.base import Locate
from vidwhen.localize.trained.model import TrainedModel
from vidwhen.localize.trained.proposal_grid import LOGIT, ProposalGrid, ProposalWindows
from vidwhen.localize.zero_shot.localizer import Residual
from vidwhen.localize.zero_shot.spans import LogitOffset


class ResidualModel(TrainedModel):
    """A proposal's residual is its mean over the windows that hold it.

    The spans of a take are finer than the proposals, and each has the residual of the nearest.
    """

    def takes(self, video: VideoFeatures) -> list[Span]:
        assert self.scorer
        return self.scorer.takes(video)

    def _prepare(self, video: VideoFeatures, blocks: Sequence[Block]) -> Locate:
        grid, scorer = self._grid, self.scorer
        assert scorer
        laid_out = ProposalWindows(grid, video, scorer)
        clips = [grid.clip_arrays(video, window) for window in laid_out.windows]
        seen = np.bincount(np.concatenate(laid_out.members), minlength=len(laid_out.spans))

        def offset(sentence: str) -> LogitOffset:
            described, query = laid_out.describe(sentence), self.query_arrays(sentence)
            residuals = np.zeros(len(described))
            for window, members in enumerate(laid_out.members):
                rows = laid_out.rows(described, window)
                _, logits = self.run(clips[window] | query | {"proposals": rows})
                residuals[members] += (logits - rows[:, LOGIT])[: len(members)]
            residuals /= np.maximum(seen, 1)
            residuals -= residuals.mean()
            return lambda spans: residuals[laid_out.nearest(spans)]

        return scorer.prepare(video, blocks, Residual(offset, self.manifest.calibration))

    @property
    def _grid(self) -> ProposalGrid:
        assert isinstance(self.manifest.grid, ProposalGrid)
        return self.manifest.grid

    def _input_shapes(self) -> dict[str, tuple[int, ...]]:
        return super()._input_shapes() | {"proposals": self._grid.shape}

    def _describes_graph(self) -> bool:
        weighed = self.scorer.params.span if self.scorer else {}
        return super()._describes_graph() and all(name in weighed for name in self._grid.features)
