"""A whole evaluation, in percent, with its uncertainty and the blind baselines."""

from collections.abc import Sequence
from dataclasses import asdict
from typing import Any

import numpy as np

from vidwhen.core.spans import Moment
from vidwhen.datasets.labels import Labels
from vidwhen.evaluation.blind import blind_answers
from vidwhen.evaluation.metrics import Conventions, Floats, score_queries

_RESAMPLES = 2_000


def evaluate(
    labels: Labels,
    answers: Sequence[Sequence[Moment]],
    durations: Sequence[float | None],
    conventions: Conventions,
) -> dict[str, Any]:
    """`durations` are those of each example's video, where known."""
    examples = labels.examples
    scores = score_queries(examples, answers, conventions)
    videos = [example.video for example in examples]
    return {
        "queries": len(examples),
        "videos": len(set(videos)),
        "metrics": percentages(scores),
        "intervals": intervals(scores, videos),
        "blind": {
            name: percentages(score_queries(examples, blind, conventions))
            for name, blind in blind_answers(examples, durations, conventions).items()
        },
        "conventions": asdict(conventions),
        "skipped": labels.skipped,
    }


def percentages(scores: dict[str, Floats]) -> dict[str, float]:
    return {name: round(100 * float(values.mean()), 2) for name, values in scores.items()}


def intervals(scores: dict[str, Floats], videos: Sequence[str]) -> dict[str, list[float]] | None:
    """95% bootstrap intervals. Whole videos are drawn, because their queries fail together."""
    _, owners = np.unique(videos, return_inverse=True)
    count = owners.max() + 1
    if count < 2:
        return None
    totals = np.column_stack(
        [np.bincount(owners), *(np.bincount(owners, values) for values in scores.values())]
    )
    random = np.random.default_rng(0)
    draws = np.array(
        [
            np.bincount(random.integers(count, size=count), minlength=count) @ totals
            for _ in range(_RESAMPLES)
        ]
    )
    bounds = np.percentile(100 * draws[:, 1:] / draws[:, :1], [2.5, 97.5], axis=0)
    return dict(zip(scores, bounds.T.round(2).tolist(), strict=True))
