"""Answering with a model that reads a video in windows of even clips."""

from collections.abc import Sequence
from itertools import islice

import numpy as np

from vidwhen.core.blocks import Block
from vidwhen.core.nms import nms
from vidwhen.core.timeline import Timeline
from vidwhen.core.video import VideoFeatures
from vidwhen.localize.base import Locate, ScoredSpan
from vidwhen.localize.trained.grid import Arrays
from vidwhen.localize.trained.model import TrainedModel
from vidwhen.localize.trained.uniform_grid import UniformGrid

_SPANS_A_WINDOW = 10  # some are dropped as cut short, and the best must not depend on `top`


class WindowedModel(TrainedModel):
    """It places spans in each window. With our encoder's features, their relevance ranks them."""

    def windows(self, video: VideoFeatures) -> list[tuple[Timeline, Arrays]]:
        grid = self.manifest.grid
        assert isinstance(grid, UniformGrid)
        return [(window, grid.clip_arrays(video, window)) for window in grid.windows(video)]

    def locate_in(self, window: Timeline, arrays: Arrays, top: int) -> list[ScoredSpan]:
        spans, scores = self.run(arrays)
        seconds, chances = self.manifest.decoding.rank(window, spans, scores, top)
        return [
            ScoredSpan(span[0], span[1], chance)
            for span, chance in zip(seconds.tolist(), chances.tolist(), strict=True)
        ]

    def _prepare(self, video: VideoFeatures, blocks: Sequence[Block]) -> Locate:
        windows = self.windows(video)

        def locate(sentence: str, top: int) -> list[ScoredSpan]:
            query, relevance = (
                self.query_arrays(sentence),
                self.scorer and self.scorer.relevance(sentence),
            )
            found = []
            for window, clips in windows:
                placed = self.locate_in(window, clips | query, max(top, _SPANS_A_WINDOW))
                if len(windows) > 1:
                    placed = _uncut(placed, window, video)
                if relevance:
                    # A model's chances are relative to its window. This score is absolute.
                    spans = [(span.start, span.end) for span in placed]
                    scores = relevance.scores(video, spans)
                    placed = [ScoredSpan(*span, s) for span, s in zip(spans, scores, strict=True)]
                found += placed
            found.sort(key=lambda span: -span.score)
            every = np.array([(span.start, span.end) for span in found])
            return [found[i] for i in islice(nms(every, self.manifest.decoding.nms), top)]

        return locate


def _uncut(found: list[ScoredSpan], window: Timeline, video: VideoFeatures) -> list[ScoredSpan]:
    """Without spans that the window may have cut short, which a neighbour sees whole."""
    inner = [
        edge for edge in window.edges[[0, -1]] if np.abs(video.edges[[0, -1]] - edge).min() > 1e-6
    ]
    half = (window.edges[-1] - window.edges[0]) / 2
    whole = [f for f in found if f.end - f.start > half or not {f.start, f.end} & set(inner)]
    return whole or found[-1:]
