"""Dividing labels without letting a video fall on both sides."""

from collections import defaultdict
from collections.abc import Callable, Sequence

import numpy as np

from vidwhen.datasets.labels import Example

Examples = list[Example]


def hold_out(examples: Sequence[Example], share: float, seed: int) -> tuple[Examples, Examples]:
    """(kept, held). Each scene gives its share of videos and keeps at least one.

    Of a single video, a share of its distinct moments is held instead.
    """
    unit = _unit_of(examples)
    scene_of = {unit(example): example.scene or "" for example in examples}
    by_scene: dict[str, list[str]] = defaultdict(list)
    names = sorted(scene_of)
    for number in np.random.default_rng(seed).permutation(len(names)):
        by_scene[scene_of[names[number]]].append(names[number])
    groups = sorted(by_scene.values(), key=len, reverse=True)
    held = {name for own in groups for name in own[: min(round(share * len(own)), len(own) - 1)]}
    if not held and len(names) > 1:
        held = {groups[0][0]}
    return [e for e in examples if unit(e) not in held], [e for e in examples if unit(e) in held]


def cross_validate(
    examples: Sequence[Example], folds: int, seed: int
) -> list[tuple[Examples, Examples]]:
    """(kept, held) pairs that hold each video once, or each moment of a single video."""
    unit = _unit_of(examples)
    names = sorted(set(map(unit, examples)))
    order = np.random.default_rng(seed).permutation(len(names))
    fold_of = dict(zip(names, order % folds, strict=True))
    return [
        (
            [e for e in examples if fold_of[unit(e)] != n],
            [e for e in examples if fold_of[unit(e)] == n],
        )
        for n in range(min(folds, len(names)) if len(names) > 1 else 0)
    ]


def _unit_of(examples: Sequence[Example]) -> Callable[[Example], str]:
    single = len({example.video for example in examples}) == 1
    return lambda example: repr(example.spans) if single else example.video


def leave_scene_out(examples: Sequence[Example], scene: str) -> tuple[Examples, Examples]:
    """(source, target). A video with any label in the scene is no source."""
    target = [example for example in examples if example.scene == scene]
    videos = {example.video for example in target}
    return [example for example in examples if example.video not in videos], target
