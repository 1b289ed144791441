"""Moments from frame-sentence similarity alone, with no training."""

import heapq
import itertools
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from vidwhen.core.blocks import Block, within
from vidwhen.core.numeric import Floats
from vidwhen.core.progress import Progress, silent
from vidwhen.core.spans import Span
from vidwhen.core.video import VideoFeatures
from vidwhen.encoders.base import Encoder
from vidwhen.localize.base import Locate, ScoredSpan
from vidwhen.localize.zero_shot.events import THING, Event, event_types
from vidwhen.localize.zero_shot.order import in_stated_order
from vidwhen.localize.zero_shot.params import FITTED_ENCODER_ID, ScorerParams, params_for
from vidwhen.localize.zero_shot.query_bank import hubness, query_bank
from vidwhen.localize.zero_shot.relevance import (
    Judgement,
    RelevanceScorer,
    ranked_scores,
    vetoed_last,
)
from vidwhen.localize.zero_shot.spans import LogitOffset, ShotScorer, boundary_chances, no_offset
from vidwhen.localize.zero_shot.take import Take
from vidwhen.localize.zero_shot.take_curves import TakeCurves
from vidwhen.localize.zero_shot.takes import TakeLocalizer, find_takes

Judged = tuple[Span, Judgement]

UNCALIBRATED = (0.0, 1.0, 0.0)
_TAUGHT = 0.5  # a span that a model raises by this much keeps its place, whatever part is missed


class Residual(NamedTuple):
    """What a trained model changes."""

    offset: Callable[[str], LogitOffset] = lambda _: no_offset
    calibration: Sequence[float] = UNCALIBRATED
    """The weights, in a span's score, of a constant, its relevance and its offset."""


class ZeroShotLocalizer:
    """A `CloseLocalizer`. One scorer ranks the spans among shots, and those of each take."""

    def __init__(
        self, encoder: Encoder, params: ScorerParams | None = None, progress: Progress = silent
    ) -> None:
        self.encoder, self.params = encoder, params or params_for(encoder.info.id)
        self.calibrated = encoder.info.id == FITTED_ENCODER_ID
        """Whether its scores are chances. With another encoder they only rank."""
        self.progress = progress
        self.bank = query_bank(encoder, self.params.query_bank, progress)
        self.event = lru_cache(256)(self._event)
        self._unseen: tuple[VideoFeatures | None, dict[Span, TakeLocalizer]] = (None, {})

    def takes(self, video: VideoFeatures) -> list[Span]:
        return find_takes(video, boundary_chances(video, self.params)) if self.params.takes else []

    def prepare(
        self, video: VideoFeatures, blocks: Sequence[Block] = (), residual: Residual | None = None
    ) -> Locate:
        parts, (offset_for, calibration) = self.takes(video), residual or Residual()
        takes = self._take_localizers(video, parts, blocks)
        is_one_take = parts == [tuple(video.edges[[0, -1]])]
        shots = None if is_one_take else self._prepare_shots(video, parts)

        def locate(sentence: str, top: int) -> list[ScoredSpan]:
            offset = offset_for(sentence)
            rankings = [take.ranked(sentence, offset) for take in takes]
            rankings += [iter(shots(sentence, top, offset))] if shots else []
            merged = heapq.merge(*rankings, key=lambda pair: -pair[1].logit)
            spans, judgements = zip(*itertools.islice(merged, top), strict=True)
            terms = np.ones(len(spans)), [j.logit for j in judgements], offset(np.array(spans))
            scores = ranked_scores(np.dot(calibration, terms), explained=not is_one_take)
            return [
                ScoredSpan(start, end, score, judgement.shows, judgement.lacks, judgement.rough)
                for (start, end), judgement, score in zip(spans, judgements, scores, strict=True)
            ]

        return in_stated_order(locate, self.is_thing) if self.params.takes else locate

    def take_localizer(self, video: VideoFeatures, blocks: Sequence[Block]) -> TakeLocalizer:
        assert self.params.vocabulary
        take = Take(video, blocks)
        curves = TakeCurves(take, self.bank, self.params.vocabulary)
        return TakeLocalizer(take, curves, self.params, self.event, self.relevance)

    def is_thing(self, sentence: str) -> bool:
        """Whether it names something to be seen, and nothing that happens."""
        return not self.params.events or self.event(sentence).name == THING

    def _event(self, sentence: str) -> Event:
        assert self.params.events
        return event_types(self.params.events).of(sentence, self.encoder)

    def _take_localizers(
        self, video: VideoFeatures, parts: list[Span], blocks: Sequence[Block]
    ) -> list[TakeLocalizer]:
        """A close look changes few of a long video's takes, so the last video's others are kept."""
        last, unseen = self._unseen
        if last is not video:
            unseen = {}
            self._unseen = video, unseen

        def localizer(part: Span) -> TakeLocalizer:
            if seen := within(blocks, part):
                return self.take_localizer(video.between(*part), seen)
            if part not in unseen:
                unseen[part] = self.take_localizer(video.between(*part), ())
            return unseen[part]

        return [localizer(part) for part in parts]

    def _prepare_shots(
        self, video: VideoFeatures, takes: list[Span]
    ) -> Callable[[str, int, LogitOffset], list[Judged]]:
        """A similarity curve, then its best spans outside `takes`, then their relevance."""
        curve, scorer = self.curves(video), ShotScorer(video, self.params, takes)

        def judged(sentence: str, top: int, offset: LogitOffset) -> list[Judged]:
            relevance = self.relevance(sentence)

            def judge(span: Span) -> Judged:
                judgement = relevance.judge(video, span)
                vetoed = judgement.vetoed and offset(np.array([span]))[0] < _TAUGHT
                return span, replace(judgement, vetoed=bool(vetoed))

            return vetoed_last(map(judge, scorer.ranked(curve(sentence), offset)), top)

        return judged

    def curves(self, video: VideoFeatures) -> Callable[[str], Floats]:
        """For any sentence, how well each segment fits it."""
        hubs = hubness(video.vectors, self.bank)
        return lambda sentence: video.vectors @ self.encoder.embed_text(sentence) - hubs

    def relevance(self, sentence: str) -> RelevanceScorer:
        return RelevanceScorer(sentence, self.encoder.embed_text(sentence), self.bank, self.params)
