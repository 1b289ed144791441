"""The one search, for a video, a library and a table of labels alike:

retrieve -> localize -> exclude -> calibrate -> inspect -> rank -> fuse

Only retrieval differs between them. Every stage is lazy, so a caller pays for the hits it takes.
"""

import heapq
import itertools
import math
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import Protocol

from vidwhen.core.spans import Span, iou
from vidwhen.search.hit import Hit, Stretch
from vidwhen.search.inspect import CANDIDATES
from vidwhen.search.plan import QueryPlan
from vidwhen.search.speech import making_room, overruled
from vidwhen.speech.text_match import Phrase

SAME_MOMENT = 0.3
"""Spans that overlap by more than this show one thing."""

_SURE = 1e-6
# The more footage, the likelier a chance resemblance. benchmarks/fit_library_size.py finds that the
# best cut-off rises by about this much for each e-fold of footage. It is capped, or nothing in an
# archive would match.
_PENALTY, _MOST_PENALTY, _UNPENALISED_SECONDS = 0.5, 1.5, 120.0
# A page of ten asks for one hit more, to say whether there are others. One round serves it.
_ROUND_STRETCHES, _ROUND_HITS = 14, 11
_MOST_BARREN_ROUNDS = 20


class Retriever(Protocol):
    """The footage that is searched."""

    max_overlap: float
    """A hit that overlaps a better one by more is dropped."""

    def retrieve(self, plan: QueryPlan) -> Iterator[Stretch]:
        """The likeliest first."""

    def worded(self, sentence: str) -> Iterable[Hit]:
        """Where it is written on screen, or is said in these words or in others. Best first."""

    def corpus_seconds(self) -> float:
        """How much footage a match must stand out from, or 0 to take scores as they are."""


def search(
    retriever: Retriever, plan: QueryPlan, spans_a_stretch: int, floor: float = math.inf
) -> Iterator[Hit]:
    """Hits, best first. A stretch gives more spans for as long as they score `floor` or more."""
    penalty = _corpus_size_penalty(retriever.corpus_seconds()) if plan.query.text else 0.0
    inspection, stretches = plan.inspection, retriever.retrieve(plan)

    def hits_in(stretch: Stretch) -> list[Hit]:
        hits = localize(stretch, plan, max(spans_a_stretch, CANDIDATES * bool(inspection)), floor)
        return overruled(calibrate(exclude(hits, stretch, plan), penalty), plan)

    def by_stretch() -> Iterator[list[Hit]]:
        if inspection:
            yield from inspection.hits(list(itertools.islice(stretches, _ROUND_STRETCHES)), hits_in)
        yield from map(hits_in, stretches)

    seen = rank(by_stretch(), retriever.max_overlap)
    return fuse(*making_room(_worded(retriever, plan), seen))


def localize(stretch: Stretch, plan: QueryPlan, top: int, floor: float = math.inf) -> list[Hit]:
    start, end = stretch.core
    while len(spans := plan.locate(stretch, top)) >= top and spans[-1].score >= floor:
        top *= 4
    return [
        Hit(
            stretch.recording,
            round(span.start, 6),
            round(span.end, 6),
            span.score,
            shows=span.shows,
            lacks=span.lacks,
            rough=span.rough,
        )
        for span in spans
        if span.end > start and span.start < end
    ]


def exclude(hits: list[Hit], stretch: Stretch, plan: QueryPlan) -> list[Hit]:
    """Drops what shows the query's `without`, and the very moment that was given as an example."""
    if (example := plan.example) and example.recording.digest == stretch.recording.digest:
        hits = [hit for hit in hits if iou(hit.span, example.span) <= SAME_MOMENT]
    if plan.query.without is None or not hits:
        return hits
    relevance, allowance = plan.unwanted
    logits = relevance.logits(stretch.features, [hit.span for hit in hits])
    return [
        hit
        for hit, logit in zip(hits, logits, strict=True)
        if logit <= allowance * max(math.log((hit.score + _SURE) / (1 - hit.score + _SURE)), 0)
    ]


def calibrate(hits: list[Hit], penalty: float) -> list[Hit]:
    """Takes `penalty` off each score's log-odds."""
    odds = math.exp(penalty)
    return [replace(h, score=round(h.score / (h.score + (1 - h.score) * odds), 6)) for h in hits]


def rank(by_stretch: Iterator[list[Hit]], max_overlap: float) -> Iterator[Hit]:
    """Best first, and each moment once, though two stretches see one that is on their edge."""
    taken = defaultdict[str, list[Span]](list)
    for hit in _in_rounds(by_stretch):
        others = taken[hit.recording.digest]
        if not others or iou(hit.span, others).max() <= max_overlap:
            others.append(hit.span)
            yield hit


def fuse(*rankings: Iterable[Hit]) -> Iterator[Hit]:
    """One ranking from those of speech and of the picture, whose scores mean the same."""
    return iter(heapq.merge(*rankings, key=lambda hit: -hit.score))


def _worded(retriever: Retriever, plan: QueryPlan) -> Iterable[Hit]:
    text, without = plan.query.text, plan.query.without
    hits = retriever.worded(text) if text else ()
    if without is None:
        return hits
    unwanted = Phrase(without)
    return (hit for hit in hits if not unwanted.is_in(hit.quote or ""))


def _corpus_size_penalty(seconds: float) -> float:
    return min(_PENALTY * math.log(max(seconds / _UNPENALISED_SECONDS, 1)), _MOST_PENALTY)


def _in_rounds(by_stretch: Iterator[list[Hit]]) -> Iterator[Hit]:
    """Each round localizes in more stretches, and gives out the best hits in hand.

    So the order does not depend on how many are asked for, and pages neither repeat nor skip.
    """
    held, ceiling, barren = list[Hit](), 1.0, 0
    while (fresh := list(itertools.islice(by_stretch, _ROUND_STRETCHES))) or held:
        held = sorted(itertools.chain(held, *fresh), key=lambda hit: -hit.score)
        barren = 0 if held else barren + 1
        if barren > _MOST_BARREN_ROUNDS:
            return  # the phrase to exclude rules out everything that fits
        for hit in held[:_ROUND_HITS]:
            ceiling = min(ceiling, hit.score)  # a late find never outscores an earlier one
            yield replace(hit, score=ceiling)
        del held[:_ROUND_HITS]
