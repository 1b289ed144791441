"""A whole evaluation, in percent, with its uncertainty and the blind baselines."""

from collections.abc import Sequence
from dataclasses import asdict
from typing import Any

import numpy as np

from vidwhen.core.numeric import Floats
from vidwhen.datasets.labels import Example
from vidwhen.evaluation.blind import blind_answers
from vidwhen.evaluation.intervals import ratio_intervals
from vidwhen.evaluation.lists import count_matches, list_report, summarise_counts
from vidwhen.evaluation.metrics import Answers, Conventions, score_queries

Scores = dict[str, Floats]


def evaluate(
    examples: Sequence[Example],
    answers: Answers,
    conventions: Conventions,
    rival: Answers | None = None,
    rival_name: str = "the other run",
    min_score: float | None = None,
) -> dict[str, Any]:
    """`rival` is another run's answers to the same examples, compared query by query.

    With `min_score`, the list of all answers that reach it is scored too.
    """
    scores = score_queries(examples, answers, conventions)
    guesses = blind_answers(examples, conventions)
    blind = {name: score_queries(examples, guess, conventions) for name, guess in guesses.items()}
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
    if min_score is not None:
        report["list"] = list_report(examples, answers, conventions, min_score, guesses)
        if rival is not None:
            counts = count_matches(examples, rival, conventions, min_score)
            report["comparison"]["list"] = summarise_counts(counts)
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
    """95% intervals of the means, in percent. None for a single video."""
    ones = np.ones(len(videos))
    return ratio_intervals({name: (100 * values, ones) for name, values in scores.items()}, videos)
