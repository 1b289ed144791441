"""Trying settings on labels that they were not trained on."""

import warnings
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from vidwhen.core.errors import VidwhenError
from vidwhen.core.progress import Progress, silent
from vidwhen.datasets.labels import Example, count_labels
from vidwhen.datasets.splits import (
    FEW_VIDEOS,
    Splits,
    cross_validate,
    cross_validate_in_time,
    hold_out,
)
from vidwhen.evaluation.metrics import Answers, Conventions, score_queries
from vidwhen.training.config import Config
from vidwhen.training.runs import Fold, Run, describe_inputs, perform, sample_features
from vidwhen.training.train import TOO_FEW, TrainJob, split_labels

_FOLDS = ((200, 4), (600, 3), (10_000, 2))  # up to so many labels, so many folds
_HELD_OF_MANY = 0.15
_LEAST_GROUPS = 4
_LEAST_GAIN = 0.3  # points: less is not worth a change, however sure


@dataclass(frozen=True)
class Trial:
    """One config, with its answers on every fold."""

    config: Config
    runs: list[Run]
    answers: Answers


@dataclass(frozen=True)
class Gain:
    """In points of mean IoU, with its standard error over videos."""

    mean: float
    error: float

    def exceeds(self, errors: float) -> bool:
        return self.mean > max(errors * self.error, _LEAST_GAIN)


class Trials:
    """Every trial uses the same folds, so that any two can be compared query by query."""

    def __init__(
        self, job: TrainJob, root: Path, progress: Progress, splits: Splits | None = None
    ) -> None:
        self._job, self._root, self._progress = job, root, progress
        self.splits, self.how = (splits, "") if splits else choose_splits(job)
        if not self.splits:
            raise VidwhenError(TOO_FEW)
        self._folds = [Fold(str(n), kept, [], held) for n, (kept, held) in enumerate(self.splits)]
        self.examples = [example for fold in self._folds for example in fold.test]
        self._features = sample_features(job.examples, job.source, progress)

    def run(self, config: Config, label: str, halved: bool = False) -> Trial:
        job, folds = self._job, self._folds
        if halved:
            folds = [replace(f, train=hold_out(f.train, 0.5, config.seed)[0]) for f in folds]
        inputs = describe_inputs(config, self._features, job.encoder)
        runs = [Run(config, fold, inputs, self._root, keeps_history=False) for fold in folds]
        with self._progress(f"Trying {label}", len(runs)) as advance:
            for run in runs:
                with warnings.catch_warnings(action="ignore"):  # the final run gives them, once
                    perform(run, job.source, job.encoder, silent)
                advance(1)
        return Trial(config, runs, [answer for run in runs for answer in run.answers()])

    def can_split_by_video(self) -> bool:
        return all(len({example.video for example in fold.train}) > 1 for fold in self._folds)

    def gain(self, ours: Answers, theirs: Answers) -> Gain:
        return paired_gain(self.examples, ours, theirs)


def choose_splits(job: TrainJob) -> tuple[Splits, str]:
    """(kept, held) pairs, of which there may be none, and how they were made."""
    examples, seed = job.examples, job.config.seed
    if job.validation is not None:
        is_possible = bool(examples and job.validation)
        return [split_labels(job)[:2]] if is_possible else [], "the validation labels"
    folds = next((folds for most, folds in _FOLDS if count_labels(examples) <= most), 0)
    splits, unit = [], "stretches of time"
    if len({example.video for example in examples}) <= FEW_VIDEOS:
        splits = cross_validate_in_time(examples, max(folds, 2))
    elif not folds:
        return [hold_out(examples, _HELD_OF_MANY, seed)], "videos held out"
    if not splits:
        splits, unit = cross_validate(examples, max(folds, 2), seed), "videos"
    return splits, f"labels answered by a model that never saw them ({len(splits)} folds of {unit})"


def paired_gain(examples: Sequence[Example], ours: Answers, theirs: Answers) -> Gain:
    after, before = (
        score_queries(examples, answers, Conventions())["mIoU"] for answers in (ours, theirs)
    )
    gains = 100 * (after - before)
    groups = np.unique([example.video for example in examples], return_inverse=True)[1]
    if groups.max() + 1 < _LEAST_GROUPS:  # too few videos to show their spread
        groups = np.unique([repr((e.video, e.spans)) for e in examples], return_inverse=True)[1]
    if (count := groups.max() + 1) < _LEAST_GROUPS:
        return Gain(float(gains.mean()), 100.0)
    sums = np.bincount(groups, gains - gains.mean())
    return Gain(float(gains.mean()), float(np.sqrt(sums @ sums * count / (count - 1)) / len(gains)))
