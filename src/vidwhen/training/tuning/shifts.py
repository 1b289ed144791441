"""How a model does where its training labels' habits fail: in unusual places and unseen scenes."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from vidwhen.core.progress import Progress
from vidwhen.core.video import VideoFeatures
from vidwhen.datasets.labels import Example
from vidwhen.datasets.places import usualness
from vidwhen.datasets.splits import Examples, Splits
from vidwhen.evaluation.metrics import Answers, Conventions
from vidwhen.evaluation.report import evaluate
from vidwhen.features.sources import FeatureSource, for_each_labelled_video
from vidwhen.training.config import Config
from vidwhen.training.contract import Need
from vidwhen.training.scenes import with_scenes
from vidwhen.training.train import TrainJob
from vidwhen.training.words_alone import WORDS_ALONE, guess_from_words

UNUSUAL_PLACES, UNSEEN_SCENES = "unusual places", "unseen scenes"
LEAST_CHECKED = 50
_UNUSUAL_SHARE = 0.2


def in_unusual_places(
    splits: Splits, answers: Answers, job: TrainJob, progress: Progress
) -> dict[str, Any] | None:
    """Of the fifth of the answered moments that lie where the fewest training moments do."""
    if len(answers) < LEAST_CHECKED or any(e.stretch for _, held in splits for e in held):
        return None
    splits = _with_durations(splits, job.source, progress)
    density = np.concatenate([usualness(kept, held) / len(kept) for kept, held in splits])
    chosen = np.argsort(density, kind="stable")[: round(_UNUSUAL_SHARE * len(density))]
    return beside_blind(splits, answers, job.config, sorted(chosen.tolist()))


def split_by_scene(job: TrainJob, config: Config, folds: int, progress: Progress) -> Splits:
    """Whole scenes are held out together, in groups of about one size. There may be no way to."""
    examples = with_scenes(job.examples, job.source, progress)[0]
    scene_of = {example.video: example.scene for example in examples}
    sizes = Counter(scene_of[example.video] for example in examples)
    least = 3 if Need.SCENES in config.needs() else 2  # so that two are left to align
    if len(sizes) < least:
        return []
    groups: list[list[str | None]] = [[] for _ in range(min(max(folds, least), len(sizes)))]
    for scene, _ in sizes.most_common():
        min(groups, key=lambda group: sum(sizes[name] for name in group)).append(scene)
    return [
        (
            [example for example in examples if scene_of[example.video] not in group],
            [example for example in examples if scene_of[example.video] in group],
        )
        for group in groups
    ]


def beside_blind(
    splits: Splits, answers: Answers, config: Config, chosen: Sequence[int] | None = None
) -> dict[str, Any]:
    """As `eval` reports, with the guess from the words among the blind rows."""
    examples = [example for _, held in splits for example in held]
    guesses = [guess for kept, held in splits for guess in guess_from_words(kept, held)]
    if chosen is not None:
        examples, guesses = [examples[n] for n in chosen], [guesses[n] for n in chosen]
        answers = [answers[n] for n in chosen]
    conventions = Conventions(config.tie)
    check = evaluate(examples, answers, conventions)
    by_words = {WORDS_ALONE: evaluate(examples, guesses, conventions)["metrics"]}
    return check | {"blind": by_words | check["blind"]}


def _with_durations(splits: Splits, source: FeatureSource, progress: Progress) -> Splits:
    lacking = [e for split in splits for part in split for e in part if not e.duration]
    known: dict[str, float] = {}

    def note(video: VideoFeatures, numbers: list[int]) -> None:
        known.update({lacking[number].video: float(video.edges[-1]) for number in numbers})

    if lacking:
        for_each_labelled_video(lacking, source, note, "Measuring", progress)

    def timed(examples: Examples) -> list[Example]:
        return [replace(e, duration=e.duration or known[e.video]) for e in examples]

    return [(timed(kept), timed(held)) for kept, held in splits]
