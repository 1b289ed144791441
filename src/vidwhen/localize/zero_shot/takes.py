"""The localizer for continuous footage, where no cut says when an event begins or ends."""

import itertools
import math
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from vidwhen.core.numeric import Floats
from vidwhen.core.spans import Span, iou
from vidwhen.core.video import VideoFeatures
from vidwhen.encoders.base import Embedding
from vidwhen.localize.zero_shot.events import VACANCY, Event
from vidwhen.localize.zero_shot.params import ScorerParams, weigh
from vidwhen.localize.zero_shot.relevance import Judgement, RelevanceScorer
from vidwhen.localize.zero_shot.spans import LogitOffset, nms_with_voting, no_offset, span_logits
from vidwhen.localize.zero_shot.take import Take
from vidwhen.localize.zero_shot.take_curves import CERTAIN, TakeCurves
from vidwhen.localize.zero_shot.take_spans import TakeSpans

_LEAST_SECONDS = 45  # of a take among other shots; shorter ones are served well as shots
_CLEAR_CUT, _CUT, _NEW_PICTURE = 0.97, 0.85, 0.005
_SNAP_SECONDS = 0.6
BATCH = 24  # candidates that are compared with each other
_REMEMBERED = 2  # a sentence, or both its parts, is asked again after a close look elsewhere
_INDEX_BLINDNESS = 1.5  # what a crop plainly shows counts, less this, though the index missed it
_CONTEXT_SECONDS = 2.0
_SUREST, _FRAME_SPREAD = 8, 0.05  # so that the verdict's features are of a size


class Candidate(NamedTuple):
    """A span, in the order in which it was chosen."""

    span: Span
    judgement: Judgement
    """Whether it shows the sentence, by its own frames alone."""
    features: dict[str, float]
    """Those of the span, and `support`, the log of the mixture's odds for spans like it."""


def find_takes(video: VideoFeatures, boundaries: Floats) -> list[Span]:
    """The parts that are continuous. `boundaries` are the chances at the edges between segments.

    A hand that passes the lens looks like a cut, but the picture after it is as it was.
    """
    cuts = video.cuts[1:]
    ends = (
        (boundaries >= 0.5) | ((cuts >= _CUT) & (boundaries >= _NEW_PICTURE)) | (cuts >= _CLEAR_CUT)
    )
    shots = list(itertools.pairwise(video.edges[np.r_[True, ends, True]].tolist()))
    return [(a, b) for a, b in shots if b - a >= _LEAST_SECONDS or len(shots) == 1]


class TakeLocalizer:
    """Made once for a take, then given any number of sentences."""

    def __init__(
        self,
        take: Take,
        curves: TakeCurves,
        params: ScorerParams,
        event: Callable[[str], Event],
        relevance: Callable[[str], RelevanceScorer],
    ) -> None:
        assert params.takes
        self._take, self._curves, self._event, self._relevance = take, curves, event, relevance
        self._params, self._mixture = params.takes, params.take_span
        self._cuts = take.video.edges[1:-1][take.video.cuts[1:] >= _CUT]
        self._best: dict[str, tuple[LogitOffset, Candidate]] = {}

    def ranked(
        self, sentence: str, offset: LogitOffset = no_offset
    ) -> Iterator[tuple[Span, Judgement]]:
        """Spans that do not overlap. Their logits never rise, however many are taken."""
        traits = self._event(sentence).traits
        # Of most takes in a long video only the best span is taken, so the rest wait to be judged.
        if (known := self._best.get(sentence)) and known[0] is offset:
            best, candidates = known[1], self.candidates(sentence, offset)
        else:
            tried, candidates = itertools.tee(self.candidates(sentence, offset))
            best = best_of(itertools.islice(tried, BATCH))
            self._best = dict([*self._best.items(), (sentence, (offset, best))][-_REMEMBERED:])
        yield best.span, best.judgement
        batch = [later for later in itertools.islice(candidates, BATCH) if later.span != best.span]
        ceiling = best.judgement.logit
        while batch:
            logits = [
                min(
                    later.judgement.logit,
                    float(weigh(against(later, best), self._params.again, traits)),
                )
                for later in batch
            ]
            for number in np.argsort(np.negative(logits), kind="stable"):
                ceiling = min(ceiling, logits[number])
                yield batch[number].span, replace(batch[number].judgement, logit=ceiling)
            batch = list(itertools.islice(candidates, BATCH))

    def candidates(self, sentence: str, offset: LogitOffset = no_offset) -> Iterator[Candidate]:
        event, relevance = self._event(sentence), self._relevance(sentence)
        spans, shown = self.spans(sentence, relevance.embedding)
        features = spans.features()
        logits = span_logits(features, self._mixture, event.traits) + offset(spans.spans)
        for number in nms_with_voting(spans.spans, logits, features["clarity"]):
            support = _support(spans.spans, logits, number)
            measured = {name: float(values[number]) for name, values in features.items()}
            span = self._snapped(*spans.spans[number].tolist())
            yield self.judged(relevance, event, shown, span, measured | {"support": support})

    def spans(self, sentence: str, embedding: Embedding) -> tuple[TakeSpans, VideoFeatures]:
        """Also the take as the sentence sees it."""
        event = self._event(sentence)
        curves, shown = self._curves.of(sentence, embedding, event)
        return TakeSpans(self._take, event, curves), shown

    def judged(
        self,
        relevance: RelevanceScorer,
        event: Event,
        shown: VideoFeatures,
        span: Span,
        features: dict[str, float],
    ) -> Candidate:
        """By the sentence's relevance to the span's frames, and by what changes over it."""
        # Whoever enters is best seen just after, and whoever leaves just before.
        start = max(span[0] - _CONTEXT_SECONDS * (event.presence < 0), shown.edges[0])
        end = min(span[1] + _CONTEXT_SECONDS * (event.presence > 0), shown.edges[-1])
        judgement = relevance.judge(shown, (start, end), in_take=True)
        logit = judgement.logit
        if features["seen"]:
            index = relevance.judge(self._take.video, (start, end), in_take=True).logit
            logit = max((logit + index) / 2, logit - _INDEX_BLINDNESS)
        features = features | {
            "relevance": float(np.clip(logit, -_SUREST, _SUREST)),
            "best_frame": relevance.best_frame(shown.between(start, end)) / _FRAME_SPREAD,
            "names_person": float(relevance.names_person),
            "names_things": float(relevance.names_things and not relevance.names_one_thing),
        }
        if event.name == VACANCY:
            empty = np.clip(features["fit"] / CERTAIN, 0.05, 0.95)
            logit = min(
                math.log(empty / (1 - empty)), logit if relevance.names_things else math.inf
            )
        else:
            ceiling = logit if judgement.vetoed else math.inf  # no movement makes up for a subject
            logit = min(float(weigh(features, self._params.verdict, event.traits)), ceiling)
        return Candidate(
            span, replace(judgement, logit=logit, rough=not features["seen"]), features
        )

    def _snapped(self, start: float, end: float) -> Span:
        """An end that is near a cut is on it."""
        for cut in self._cuts[slice(*np.searchsorted(self._cuts, (start - 1, end + 1)))].tolist():
            if min(abs(cut - start), abs(cut - end)) <= min(_SNAP_SECONDS, (end - start) / 3):
                start, end = (cut, end) if abs(cut - start) < abs(cut - end) else (start, cut)
        return start, end


def best_of(candidates: Iterable[Candidate]) -> Candidate:
    """The first chosen, unless a part is plainly missing from it and is in a later one."""
    vetoed = []
    for candidate in candidates:
        if not candidate.judgement.vetoed or candidate.judgement.logit >= 0:
            return candidate
        vetoed.append(candidate)
    return vetoed[0]


def against(candidate: Candidate, best: Candidate) -> dict[str, float]:
    """The features by which a later span is taken for another occurrence, or for a leftover."""
    later, first = candidate.features, best.features
    return later | {
        "less_support": max(first["support"] - later["support"], 0),
        "less_fit": max(first["fit"] - later["fit"], 0) / CERTAIN,
    }


def _support(spans: Floats, logits: Floats, number: int) -> float:
    """The log-odds of the spans that agree with one."""
    start, end = spans[number]
    middle = (start + end) / 2
    near = np.flatnonzero((spans[:, 0] <= middle) & (middle < spans[:, 1]))
    return float(np.logaddexp.reduce(logits[near] + 4 * np.log(iou(spans[near], spans[number]))))
