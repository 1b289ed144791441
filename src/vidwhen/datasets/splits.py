"""Dividing labels without letting a video fall on both sides."""

from collections import defaultdict
from collections.abc import Sequence

import numpy as np

from vidwhen.datasets.labels import Example

Examples = list[Example]


def hold_out(examples: Sequence[Example], share: float, seed: int) -> tuple[Examples, Examples]:
    """(kept, held). Each scene gives its share of videos and keeps at least one.

    Of a single video, a share of its distinct moments is held instead.
    """
    single = len({example.video for example in examples}) == 1

    def unit(example: Example) -> str:
        return repr(example.spans) if single else example.video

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


def leave_scene_out(examples: Sequence[Example], scene: str) -> tuple[Examples, Examples]:
    """(source, target). A video with any label in the scene is no source."""
    target = [example for example in examples if example.scene == scene]
    videos = {example.video for example in target}
    return [example for example in examples if example.video not in videos], target
