"""The localizer for continuous footage, where no cut says when an event begins or ends."""

import itertools
import math
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from vidwhen.core.numeric import Floats, sigmoid
from vidwhen.core.spans import Span, iou
from vidwhen.core.video import VideoFeatures
from vidwhen.localize.zero_shot.events import Event, event_of
from vidwhen.localize.zero_shot.relevance import Judgement, RelevanceScorer
from vidwhen.localize.zero_shot.spans import Lift, no_lift
from vidwhen.localize.zero_shot.take import Take
from vidwhen.localize.zero_shot.take_curves import CERTAIN, TakeCurves
from vidwhen.localize.zero_shot.take_params import TakeParams, weigh_for
from vidwhen.localize.zero_shot.take_spans import TakeSpans

_LEAST_SECONDS = 45  # of a take among other shots; shorter ones are served well as shots
_CLEAR_CUT, _CUT, _NEW_PICTURE = 0.97, 0.85, 0.005
_SNAP_SECONDS = 0.6
_RIVALS, _NEAR_TICKS = 150, 160
BATCH = 24  # candidates that are compared with each other
_REMEMBERED = 2  # a sentence, or both its parts, is asked again after a close look elsewhere
_INDEX_BLINDNESS = 1.5  # what a crop plainly shows counts, less this, though the index missed it
_CONTEXT_SECONDS = 2.0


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


def overlap_gain(overlaps: Floats) -> Floats:
    """How good an answer is, from 0 to 1, given its IoU with the truth."""
    return 0.002 + sigmoid(18 * (overlaps - 0.58))


class TakeLocalizer:
    """Made once for a take, then given any number of sentences."""

    def __init__(
        self,
        take: Take,
        curves: TakeCurves,
        params: TakeParams,
        relevance: Callable[[str], RelevanceScorer],
    ) -> None:
        self._take, self._curves, self._params, self._relevance = take, curves, params, relevance
        self._cuts = take.video.edges[1:-1][take.video.cuts[1:] >= _CUT]
        self._best: dict[str, tuple[Lift, Candidate]] = {}

    def ranked(self, sentence: str, lift: Lift = no_lift) -> Iterator[tuple[Span, Judgement]]:
        """Spans that do not overlap. Their logits never rise, however many are taken."""
        traits = event_of(sentence).traits
        # Of most takes in a long video only the best span is taken, so the rest wait to be judged.
        if (known := self._best.get(sentence)) and known[0] is lift:
            best, candidates = known[1], self.candidates(sentence, lift)
        else:
            tried, candidates = itertools.tee(self.candidates(sentence, lift))
            best = best_of(itertools.islice(tried, BATCH))
            self._best = dict([*self._best.items(), (sentence, (lift, best))][-_REMEMBERED:])
        yield best.span, best.judgement
        batch = [own for own in itertools.islice(candidates, BATCH) if own.span != best.span]
        ceiling = best.judgement.logit
        while batch:
            logits = [
                min(
                    own.judgement.logit,
                    float(weigh_for(traits, against(own, best), self._params.again)),
                )
                for own in batch
            ]
            for number in np.argsort(np.negative(logits), kind="stable"):
                ceiling = min(ceiling, logits[number])
                yield batch[number].span, replace(batch[number].judgement, logit=ceiling)
            batch = list(itertools.islice(candidates, BATCH))

    def candidates(self, sentence: str, lift: Lift = no_lift) -> Iterator[Candidate]:
        event, relevance = event_of(sentence), self._relevance(sentence)
        spans, shown = self.spans(sentence, event)
        features = spans.features()
        logits = span_logits(features, event, self._params)
        for number, support in in_order(spans.first, spans.stop, logits + lift(spans.spans)):
            own = {name: float(values[number]) for name, values in features.items()}
            span = self._snapped(*spans.spans[number].tolist())
            judgement = self._judge(relevance, event, shown, span, own)
            yield Candidate(span, judgement, own | {"support": support})

    def spans(self, sentence: str, event: Event) -> tuple[TakeSpans, VideoFeatures]:
        """Also the take as the sentence sees it."""
        curves, shown = self._curves.of(sentence, event)
        return TakeSpans(self._take, event, curves), shown

    def _judge(
        self,
        relevance: RelevanceScorer,
        event: Event,
        shown: VideoFeatures,
        span: Span,
        features: Mapping[str, float],
    ) -> Judgement:
        """The sentence's relevance to the span's frames, and then what the movement says."""
        # Whoever enters is best seen just after, and whoever leaves just before.
        start = max(span[0] - _CONTEXT_SECONDS * (event.kind == "vanishes"), shown.edges[0])
        end = min(span[1] + _CONTEXT_SECONDS * (event.kind == "appears"), shown.edges[-1])
        judgement = relevance.judge(shown, (start, end), in_take=True)
        logit = judgement.logit
        if not features["unseen"]:
            index = relevance.judge(self._take.video, (start, end), in_take=True).logit
            logit = max((logit + index) / 2, logit - _INDEX_BLINDNESS)
        if event.kind == "empty":
            emptiness = 6 * (features["fit"] / CERTAIN - 0.5)
            logit = min(emptiness, logit if relevance.names_things else math.inf)
        logit += float(weigh_for(event.traits, features, self._params.verdict))
        return replace(judgement, logit=logit, rough=bool(features["unseen"]))

    def _snapped(self, start: float, end: float) -> Span:
        """An end that is near a cut is on it."""
        for cut in self._cuts[slice(*np.searchsorted(self._cuts, (start - 1, end + 1)))].tolist():
            if min(abs(cut - start), abs(cut - end)) <= min(_SNAP_SECONDS, (end - start) / 3):
                start, end = (cut, end) if abs(cut - start) < abs(cut - end) else (start, cut)
        return start, end


def span_logits(features: Mapping[str, Floats], event: Event, params: TakeParams) -> Floats:
    """The odds of the three sorts of span are added."""
    sorts = (params.window, params.run, params.burst)
    return np.asarray(np.logaddexp.reduce([weigh_for(event.traits, features, w) for w in sorts]))


def best_of(candidates: Iterable[Candidate]) -> Candidate:
    """The first chosen, unless a part is plainly missing from it and is in a later one."""
    vetoed = []
    for own in candidates:
        if not own.judgement.vetoed or own.judgement.logit >= 0:
            return own
        vetoed.append(own)
    return vetoed[0]


def against(candidate: Candidate, best: Candidate) -> dict[str, float]:
    """The features by which a later span is taken for another occurrence, or for a leftover."""
    own, first = candidate.features, best.features
    return own | {
        "less_support": max(first["support"] - own["support"], 0),
        "less_fit": max(first["fit"] - own["fit"], 0) / CERTAIN,
    }


def in_order(
    first: NDArray[np.intp], stop: NDArray[np.intp], logits: Floats
) -> Iterator[tuple[int, float]]:
    """Spans of ticks that do not overlap, each with its support. `first` is sorted.

    Of the likeliest span and those near it, the one that agrees most with the others is chosen.
    """
    free, spans = np.ones(len(first), bool), np.column_stack([first, stop])
    long = np.flatnonzero(stop - first > _NEAR_TICKS)

    def overlapping(number: int) -> NDArray[np.intp]:
        near = np.arange(*np.searchsorted(first, [first[number] - _NEAR_TICKS, stop[number]]))
        near = np.union1d(near, long)
        return np.asarray(
            near[free[near] & (first[near] < stop[number]) & (stop[near] > first[number])]
        )

    for likeliest in np.argsort(-logits, kind="stable").tolist():
        while free[likeliest]:
            rivals = overlapping(likeliest)
            rivals = rivals[np.argsort(-logits[rivals], kind="stable")[:_RIVALS]]
            odds = np.exp(logits[rivals] - logits[likeliest])
            support = overlap_gain(iou(spans[rivals, None], spans[rivals])) @ odds
            choice = int(rivals[np.argmax(support)])
            yield choice, float(logits[likeliest] + np.log(support.max()))
            free[overlapping(choice)] = False
