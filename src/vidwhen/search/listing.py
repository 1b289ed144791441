"""Every match in some footage, in time order.

A long recording is searched a window at a time. So the work grows in line with the footage, and a
match is never pushed out by better ones that are hours away.
"""

import itertools
import math
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from typing import Protocol

from vidwhen.core.period import Period
from vidwhen.core.spans import MATCH_SCORE, Span
from vidwhen.core.verdict import CLEAR_MISS
from vidwhen.search.hit import Hit, Stretch
from vidwhen.search.pipeline import Retriever, search
from vidwhen.search.plan import QueryPlan
from vidwhen.search.speech import is_loose

# All are whole chunks, which is how a library stores features.
_WHOLE_SECONDS, _CORE_SECONDS, _CONTEXT_SECONDS = 1800, 1200, 180
_FIRST_SPANS = 8  # asked of a window at first, and more for as long as the last one matches


class Footage(Retriever, Protocol):
    """A retriever that can also go through all that it has."""

    def every_stretch(self) -> Iterator[Stretch]:
        """Each recording's `windows`, in time order."""


def windows(span: Span) -> list[tuple[Span, Span]]:
    """Cores that tile a span, each with the wider span that is its context."""
    start, end = span
    if end - start <= _WHOLE_SECONDS:
        return [((-math.inf, math.inf), span)]
    firsts = range(int(start // _CORE_SECONDS) * _CORE_SECONDS, math.ceil(end), _CORE_SECONDS)
    cores = [(first, first + _CORE_SECONDS) for first in firsts]
    return [
        ((a, b), (max(a - _CONTEXT_SECONDS, start), min(b + _CONTEXT_SECONDS, end)))
        for a, b in cores
    ]


def candidates(footage: Footage, plan: QueryPlan) -> list[Hit]:
    """Every match, by file and then by time. To be verified, also what falls a little short."""
    floor = plan.query.min_score - (MATCH_SCORE - CLEAR_MISS) * plan.query.verify

    def matches(part: Retriever) -> list[Hit]:
        hits = search(part, plan, _FIRST_SPANS, floor)
        return list(itertools.takewhile(lambda hit: hit.score >= floor, hits))

    seconds, seen = footage.corpus_seconds(), list[Hit]()
    for stretch in footage.every_stretch():
        _append(seen, _distinct(matches(_Picture(stretch, seconds))), stretch.core[0])
    said = [hit for hit in matches(_Words(footage)) if not (seen and is_loose(hit))]
    return in_time_order([*seen, *said])


def in_time_order(hits: Iterable[Hit]) -> list[Hit]:
    """Recordings go in the order that they were made, and those with no time last, by path."""

    def place(hit: Hit) -> tuple[float, str, float, float]:
        began = hit.recording.recorded_at
        when = datetime.fromisoformat(began).timestamp() + hit.start if began else math.inf
        return when, hit.recording.path, hit.start, hit.end

    return sorted(hits, key=place)


def _distinct(ranked: Sequence[Hit]) -> list[Hit]:
    """In time order. A trained model's spans may overlap, and each event is to be counted once."""
    kept: list[Hit] = []
    for hit in ranked:
        if not any(
            min(hit.end, other.end) - max(hit.start, other.start)
            > min(hit.end - hit.start, other.end - other.start) / 2
            for other in kept
        ):
            kept.append(hit)
    return sorted(kept, key=lambda hit: hit.start)


def _append(seen: list[Hit], fresh: list[Hit], seam: float) -> None:
    """An event that both windows see cross the seam is one. Otherwise each rules its own side."""
    if seen and fresh and math.isfinite(seam):
        left, right = seen[-1], fresh[0]
        if left.recording.digest == right.recording.digest and left.end > right.start:
            if right.start < seam < left.end:
                better = max(left, right, key=lambda hit: hit.score)
                seen[-1], fresh = replace(better, start=left.start, end=right.end), fresh[1:]
            elif left.end > seam:
                seen[-1] = replace(left, end=right.start)
            else:
                fresh = [replace(right, start=left.end), *fresh[1:]]
    seen += fresh


@dataclass
class _Picture:
    """A `Retriever` of one stretch."""

    stretch: Stretch
    seconds: float
    max_overlap: float = 1.0

    def retrieve(self, plan: QueryPlan) -> Iterator[Stretch]:
        yield self.stretch

    def worded(self, sentence: str) -> Iterable[Hit]:
        return ()

    def corpus_seconds(self) -> float:
        return self.seconds


@dataclass
class _Words:
    """A `Retriever` of what is said in some footage, without its picture."""

    footage: Retriever
    max_overlap: float = 1.0

    def retrieve(self, plan: QueryPlan) -> Iterator[Stretch]:
        return iter(())

    def worded(self, sentence: str) -> Iterable[Hit]:
        return self.footage.worded(sentence)

    def corpus_seconds(self) -> float:
        return self.footage.corpus_seconds()


class DuringPeriod:
    """`Footage` cut down to a period. A recording with no time of day is left whole."""

    def __init__(self, footage: Footage, period: Period) -> None:
        self._footage, self._period, self.max_overlap = footage, period, footage.max_overlap

    def retrieve(self, plan: QueryPlan) -> Iterator[Stretch]:
        return self._cut(self._footage.retrieve(plan))

    def every_stretch(self) -> Iterator[Stretch]:
        return self._cut(self._footage.every_stretch())

    def worded(self, sentence: str) -> Iterator[Hit]:
        for hit in self._footage.worded(sentence):
            for start, end in self._parts(hit, hit.span):
                yield replace(hit, start=start, end=end)

    def corpus_seconds(self) -> float:
        return self._footage.corpus_seconds()

    def _cut(self, stretches: Iterator[Stretch]) -> Iterator[Stretch]:
        for stretch in stretches:
            features, core = stretch.features, stretch.core
            whole = float(features.edges[0]), float(features.edges[-1])
            for part in self._parts(stretch, whole):
                if part == whole:
                    yield stretch
                elif part[0] < core[1] and core[0] < part[1]:
                    yield Stretch(stretch.recording, features.between(*part), core, stretch.region)

    def _parts(self, owner: Hit | Stretch, span: Span) -> list[Span]:
        if (began := owner.recording.recorded_at) is None:
            return [span]
        allowed = self._period.spans(began, owner.recording.info.duration)
        parts = ((max(span[0], start), min(span[1], end)) for start, end in allowed)
        return [(start, end) for start, end in parts if end - start > 1e-3]
