"""A whole evaluation, in percent, with its uncertainty and the blind baselines."""

from collections.abc import Sequence
from dataclasses import asdict
from typing import Any

import numpy as np

from vidwhen.core.numeric import Floats
from vidwhen.core.spans import Moment
from vidwhen.datasets.labels import Example
from vidwhen.evaluation.blind import blind_answers
from vidwhen.evaluation.metrics import Conventions, score_queries

Answers = Sequence[Sequence[Moment]]
Scores = dict[str, Floats]

_RESAMPLES = 2_000


def evaluate(
    examples: Sequence[Example],
    answers: Answers,
    conventions: Conventions,
    rival: Answers | None = None,
    rival_name: str = "the other run",
) -> dict[str, Any]:
    """`rival` is another run's answers to the same examples, compared query by query."""
    scores = score_queries(examples, answers, conventions)
    blind = {
        name: score_queries(examples, guesses, conventions)
        for name, guesses in blind_answers(examples, conventions).items()
    }
    videos = np.array([example.video for example in examples])
    report = summarise(np.ones(len(examples), bool), videos, scores, blind)
    scenes = np.array([example.scene or "" for example in examples])
    if names := sorted(set(scenes.tolist()) - {""}):
        report["scenes"] = {
            name: summarise(scenes == name, videos, scores, blind) for name in names
        }
    if rival is not None:
        theirs = score_queries(examples, rival, conventions)
        gains = {name: scores[name] - theirs[name] for name in scores}
        report["comparison"] = {
            "name": rival_name,
            "metrics": percentages(theirs),
            "own_intervals": intervals(theirs, videos.tolist()),
            "difference": percentages(gains),
            "intervals": intervals(gains, videos.tolist()),
        }
    return report | {"conventions": asdict(conventions)}


def summarise(chosen: Any, videos: Any, scores: Scores, blind: dict[str, Scores]) -> dict[str, Any]:
    """Of the queries where the mask `chosen` is true."""

    def part(whole: Scores) -> Scores:
        return {name: values[chosen] for name, values in whole.items()}

    return {
        "queries": int(chosen.sum()),
        "videos": len(set(videos[chosen])),
        "metrics": percentages(part(scores)),
        "intervals": intervals(part(scores), videos[chosen]),
        "blind": {name: percentages(part(guessed)) for name, guessed in blind.items()},
    }


def percentages(scores: Scores) -> dict[str, float]:
    return {name: round(100 * float(values.mean()), 2) for name, values in scores.items()}


def intervals(scores: Scores, videos: Sequence[str]) -> dict[str, list[float]] | None:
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
