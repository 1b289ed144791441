"""The field's metrics, query by query, each between 0 and 1."""

import itertools
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal, Protocol

import numpy as np
from numpy.typing import NDArray

from vidwhen.core.nms import nms
from vidwhen.core.numeric import Floats
from vidwhen.core.spans import Span, iou
from vidwhen.datasets.labels import Example

RECALLS = ((1, 0.3), (1, 0.5), (1, 0.7), (5, 0.3), (5, 0.5), (5, 0.7))
METRICS = (*(f"R{top}@{level}" for top, level in RECALLS), "mIoU", "mAP")
_DISCOUNTED = ((1, 0.5), (1, 0.7), (5, 0.5))
DISCOUNTED = tuple(f"dR{top}@{level}" for top, level in _DISCOUNTED)
"""Recall, less for a hit whose ends are far off. It needs the videos' durations."""
_AP_LEVELS = np.arange(50, 100, 5) / 100
MOMENTS_SCORED = 10
_PAIRS_AT_ONCE = 200_000


class Scored(Protocol):
    """All that scoring reads of a moment."""

    @property
    def start(self) -> float: ...
    @property
    def end(self) -> float: ...
    @property
    def score(self) -> float: ...


@dataclass(slots=True)
class Answer:
    """No more than that, since a file of predictions may hold millions."""

    start: float
    end: float
    score: float


Answers = Sequence[Sequence[Scored]]
"""For each query, best first."""


@dataclass(frozen=True)
class Conventions:
    """The choices on which published evaluators differ."""

    tie: Literal[">=", ">"] = ">="
    """Whether an overlap exactly at the threshold counts."""
    clamp: bool = True
    """Whether labels that run past the end of the video are cut to it."""
    nms: float | None = None
    """If set, an answer is dropped when its IoU with a better one is above this."""
    split: str | None = None
    """The split of the label file that was chosen, for the record."""

    def reaches(self, overlaps: Floats, level: float | Floats) -> NDArray[np.bool_]:
        # Rounded, or 0.1 + 0.2 would decide a tie.
        overlaps = np.round(overlaps, 9)
        return np.asarray(overlaps >= level if self.tie == ">=" else overlaps > level)

    def truths(self, example: Example) -> list[Span]:
        limit = example.duration if self.clamp and example.duration else np.inf
        if len(example.spans) == 1 and example.spans[0][1] <= limit:
            return list(example.spans)
        return [(min(start, limit), min(end, limit)) for start, end in example.spans]


def score_queries(
    examples: Sequence[Example], answers: Answers, conventions: Conventions
) -> dict[str, Floats]:
    """Queries with as many answers and as many true spans are scored together, as one array."""
    if conventions.nms is None:
        answers = [moments[:MOMENTS_SCORED] for moments in answers]
    by_shape = defaultdict[tuple[int, int], list[int]](list)
    for number, (example, moments) in enumerate(zip(examples, answers, strict=True)):
        if moments:
            by_shape[len(moments), len(example.spans)].append(number)
    rows = np.zeros((len(examples), len(METRICS) + len(DISCOUNTED)))
    for (answered, true), alike in by_shape.items():
        step = max(_PAIRS_AT_ONCE // (answered * true), 1)
        for numbers in (alike[first : first + step] for first in range(0, len(alike), step)):
            given = [x for n in numbers for m in answers[n] for x in (m.start, m.end, m.score)]
            truths = [x for n in numbers for s in conventions.truths(examples[n]) for x in s]
            rows[numbers] = _score(
                np.array(given, np.float64).reshape(-1, answered, 3),
                np.array(truths, np.float64).reshape(-1, true, 2),
                np.array([examples[n].duration or np.inf for n in numbers]),
                conventions,
            )
    scores = dict(zip((*METRICS, *DISCOUNTED), rows.T, strict=True))
    return scores if all(e.duration for e in examples) else {m: scores[m] for m in METRICS}


def _score(moments: Floats, truths: Floats, durations: Floats, conventions: Conventions) -> Floats:
    """[queries, metrics], from each query's [start, end, score] rows and its true spans."""
    if conventions.nms is not None:
        moments = _suppressed(moments, conventions.nms)
    spans, truths = moments[:, :, None, :2], truths[:, None]
    overlaps = iou(spans, truths)
    recalls = [conventions.reaches(overlaps[:, :top], m).any(axis=(1, 2)) for top, m in RECALLS]
    by_score = np.argsort(-moments[..., 2:], axis=1, kind="stable")
    precision = _average_precision(np.take_along_axis(overlaps, by_score, 1), conventions)
    errors = np.abs(spans - truths) / durations[:, None, None, None]
    discounts = np.maximum(1 - errors, 0).prod(axis=3)
    discounted = [
        (discounts[:, :top] * conventions.reaches(overlaps[:, :top], level)).max(axis=(1, 2))
        for top, level in _DISCOUNTED
    ]
    return np.column_stack([*recalls, overlaps[:, 0].max(axis=1), precision, *discounted])


def _suppressed(moments: Floats, most: float) -> Floats:
    """Greedy NMS of each query's moments. Where too few are left, empty ones follow them."""
    kept = np.full((len(moments), min(moments.shape[1], MOMENTS_SCORED), 3), [0, 0, -np.inf])
    for ranked, rows in zip(moments, kept, strict=True):
        numbers = list(itertools.islice(nms(ranked[:, :2], most), len(rows)))
        rows[: len(numbers)] = ranked[numbers]
    return kept


def _average_precision(overlaps: Floats, conventions: Conventions) -> Floats:
    """Interpolated, as in QVHighlights, and averaged over IoU 0.5 to 0.95."""
    queries, ranks, truths = overlaps.shape
    unclaimed = np.ones((queries, len(_AP_LEVELS), truths), bool)
    hits = np.zeros((ranks, queries, len(_AP_LEVELS)), bool)
    for rank in range(ranks):
        row = overlaps[:, None, rank]
        open_to_claim = unclaimed & conventions.reaches(row, _AP_LEVELS[:, None])
        hits[rank] = open_to_claim.any(axis=2)
        claimed = np.argmax(open_to_claim * row, axis=2)[..., None] == np.arange(truths)
        unclaimed &= ~(claimed & open_to_claim)
    precision = hits.cumsum(axis=0) / np.arange(1, ranks + 1)[:, None, None]
    best_from_here = np.maximum.accumulate(precision[::-1])[::-1]
    return np.asarray((hits * best_from_here).sum(axis=0).mean(axis=1) / truths)
