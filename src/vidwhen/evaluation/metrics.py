"""The field's metrics, query by query, each between 0 and 1."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from vidwhen.core.numeric import Floats
from vidwhen.core.spans import Moment, Span, iou, suppress_overlaps
from vidwhen.datasets.labels import Example

RECALLS = ((1, 0.3), (1, 0.5), (1, 0.7), (5, 0.3), (5, 0.5), (5, 0.7))
METRICS = (*(f"R{top}@{level}" for top, level in RECALLS), "mIoU", "mAP")
_DISCOUNTED = ((1, 0.5), (1, 0.7), (5, 0.5))
DISCOUNTED = tuple(f"dR{top}@{level}" for top, level in _DISCOUNTED)
"""Recall, less for a hit whose ends are far off. It needs the videos' durations."""
_AP_LEVELS = np.arange(50, 100, 5) / 100
MOMENTS_SCORED = 10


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
        return [(min(start, limit), min(end, limit)) for start, end in example.spans]


def score_queries(
    examples: Sequence[Example], answers: Sequence[Sequence[Moment]], conventions: Conventions
) -> dict[str, Floats]:
    rows = [_score(*pair, conventions) for pair in zip(examples, answers, strict=True)]
    scores = dict(zip((*METRICS, *DISCOUNTED), np.array(rows).T, strict=True))
    return scores if all(e.duration for e in examples) else {m: scores[m] for m in METRICS}


def _score(example: Example, moments: Sequence[Moment], conventions: Conventions) -> list[float]:
    if not moments:
        return [0.0] * (len(METRICS) + len(DISCOUNTED))
    spans = np.array([(moment.start, moment.end) for moment in moments])
    if conventions.nms is not None:
        kept = suppress_overlaps(spans, conventions.nms, MOMENTS_SCORED)
        spans, moments = spans[kept], [moments[number] for number in kept]
    spans, moments = spans[:MOMENTS_SCORED], moments[:MOMENTS_SCORED]
    truths = np.array(conventions.truths(example))
    overlaps = iou(spans[:, None], truths)
    recalls = [float(conventions.reaches(overlaps[:top], level).any()) for top, level in RECALLS]
    by_score = np.argsort([-moment.score for moment in moments], kind="stable")
    precision = _average_precision(overlaps[by_score], conventions)
    errors = np.abs(spans[:, None] - truths) / (example.duration or np.inf)
    discounts = np.maximum(1 - errors, 0).prod(axis=2)
    discounted = [
        (discounts * conventions.reaches(overlaps, level))[:top].max() for top, level in _DISCOUNTED
    ]
    return [*recalls, overlaps[0].max(), precision, *discounted]


def _average_precision(overlaps: Floats, conventions: Conventions) -> float:
    """Interpolated, as in QVHighlights, and averaged over IoU 0.5 to 0.95."""
    levels = np.arange(len(_AP_LEVELS))
    unclaimed = np.ones((len(levels), overlaps.shape[1]), bool)
    hits = np.zeros((len(overlaps), len(levels)))
    for rank, row in enumerate(overlaps):
        open_to_claim = unclaimed & conventions.reaches(row, _AP_LEVELS[:, None])
        hits[rank] = open_to_claim.any(axis=1)
        unclaimed[levels, np.argmax(open_to_claim * row, axis=1)] &= hits[rank] == 0
    precision = hits.cumsum(axis=0) / np.arange(1, len(hits) + 1)[:, None]
    best_from_here = np.maximum.accumulate(precision[::-1])[::-1]
    return float((hits * best_from_here).sum(axis=0).mean() / overlaps.shape[1])
