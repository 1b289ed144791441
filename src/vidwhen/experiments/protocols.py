"""Which labels a run trains on, and which it is scored on."""

from vidwhen.datasets.splits import leave_scene_out
from vidwhen.experiments.data import Data
from vidwhen.training.runs import Fold

_FOLDS = 5


def fixed_split(data: Data) -> list[Fold]:
    return [Fold("test", data.train, data.validation, data.test)]


def unseen_scenes(data: Data) -> list[Fold]:
    """A benchmark keeps its own splits and the paper's scenes. Other labels are scored whole."""
    scenes, folds = data.target_scenes(), []
    for scene in scenes:
        if data.dataset:
            train = leave_scene_out([e for e in data.train if e.scene in scenes], scene)[0]
            test = [example for example in data.test if example.scene == scene]
        else:
            train, test = leave_scene_out(data.everything(), scene)
        folds.append(Fold(scene, train, None, test))
    return folds


def seen_scenes(data: Data) -> list[Fold]:
    """The Supervised baseline: the same test labels, with their scenes present in training."""
    scenes = data.target_scenes()
    if data.dataset:
        train, test = ([e for e in split if e.scene in scenes] for split in (data.train, data.test))
        return [Fold("all scenes", train, None, test)]
    every = data.everything()
    fold_of = {example.video: example.fold for example in every}
    if None in fold_of.values() or len(set(fold_of.values())) < 2:
        fold_of = {video: str(n % _FOLDS) for n, video in enumerate(sorted(fold_of))}
    folds = []
    for name in sorted(map(str, set(fold_of.values()))):
        test = [e for e in every if fold_of[e.video] == name and e.scene in scenes]
        if test:
            folds.append(
                Fold(f"fold {name}", [e for e in every if fold_of[e.video] != name], None, test)
            )
    return folds
