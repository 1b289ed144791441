"""Which labels a run trains on, and which it is scored on."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from vidwhen.datasets.labels import Example
from vidwhen.datasets.splits import cross_validate, leave_scene_out
from vidwhen.experiments.data import Data, is_catch_all
from vidwhen.training.runs import Fold

_LEAST_SOURCES, _FOLDS = 2, 5


def fixed_split(data: Data) -> list[Fold]:
    return [Fold("test", data.train, data.validation, data.test)]


def every_fold(data: Data) -> list[Fold]:
    """By the labels' `fold` column, or else five folds of videos."""
    every = data.everything()
    names = sorted({example.fold for example in every if example.fold})
    if len(names) < 2:
        splits = enumerate(cross_validate(every, _FOLDS, seed=0))
        return [Fold(f"fold {number}", kept, None, held) for number, (kept, held) in splits]
    folds = []
    for name in names:
        test = [example for example in every if example.fold == name]
        videos = {example.video for example in test}
        folds.append(Fold(f"fold {name}", [e for e in every if e.video not in videos], None, test))
    return folds


def unseen_scenes(data: Data) -> list[Fold]:
    """A benchmark keeps its own splits and the paper's scenes. Other labels are scored whole."""
    scenes, folds = data.target_scenes(), []
    for scene in scenes:
        train, test = leave_scene_out(_usable(data), scene)
        if data.dataset:
            test = [example for example in data.test if example.scene == scene]
        folds.append(Fold(scene, train, None, _scored(data, test)))
    return folds


def seen_scenes(data: Data) -> list[Fold]:
    """The same test labels, by models that saw their scenes and no more labels than the others.

    The videos are dealt at random into groups of the scenes' sizes, and each is left out in turn.
    """
    pool, folds = _shuffled(_usable(data)), []
    unseen = unseen_scenes(data)
    if data.dataset:
        return [
            replace(fold, name=f"with {fold.name}", train=_first(pool, len(fold.train)))
            for fold in unseen
        ]
    # Videos that are scored and videos that are not are dealt apart, so that all are scored once.
    tested = {example.video for fold in unseen for example in fold.test}
    scored, others = ([e for e in pool if (e.video in tested) == own] for own in (True, False))
    for number, fold in enumerate(unseen, 1):
        test = scored if fold is unseen[-1] else _first(scored, len(fold.test))
        scored, held = scored[len(test) :], {example.video for example in test}
        spare = _first(others, len(pool) - len(fold.train) - len(test))
        others, held = others[len(spare) :], held | {example.video for example in spare}
        if test:
            train = [example for example in pool if example.video not in held]
            folds.append(Fold(f"random group {number}", train, None, test))
    return folds


def supervised(data: Data) -> list[Fold]:
    """On a benchmark it is the paper's: one model, with the whole training split of every scene."""
    if not data.dataset:
        return seen_scenes(data)
    scenes = data.target_scenes()
    return [Fold("all scenes", _usable(data), None, [e for e in data.test if e.scene in scenes])]


def _usable(data: Data) -> list[Example]:
    """A catch-all scene would blur the shift, so it is used only where the others are too few."""
    scenes = data.target_scenes()
    if data.dataset:
        return [example for example in data.train if example.scene in scenes]
    enough = len(scenes) > _LEAST_SOURCES
    return [e for e in data.everything() if not (enough and is_catch_all(e.scene))]


def _scored(data: Data, examples: list[Example]) -> list[Example]:
    return [example for example in examples if example.video not in (data.unscored or ())]


def _shuffled(examples: Sequence[Example]) -> list[Example]:
    """Each video's labels stay together."""
    videos = sorted({example.video for example in examples})
    places = dict(zip(videos, np.random.default_rng(0).permutation(len(videos)), strict=True))
    return sorted(examples, key=lambda example: places[example.video])


def _first(examples: list[Example], count: int) -> list[Example]:
    """That many, and the rest of the last one's video."""
    videos = {example.video for example in examples[: max(count, 0)]}
    return [example for example in examples if example.video in videos]
