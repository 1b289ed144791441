"""Dividing labels without letting a video, or a stretch of a long one, fall on both sides."""

import itertools
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from vidwhen.core.spans import Span
from vidwhen.datasets.labels import Example

Examples = list[Example]
Splits = list[tuple[Examples, Examples]]
"""(kept, held) pairs."""

_MARGIN_SECONDS = 2.0

FEW_VIDEOS = 3
"""With no more, holding out whole videos leaves too little to train on or to judge by."""


def hold_out(examples: Sequence[Example], share: float, seed: int) -> tuple[Examples, Examples]:
    """(kept, held). Each scene gives its share of videos and keeps at least one.

    Of a single video, its last stretch is held instead.
    """
    scene_of = {example.video: example.scene or "" for example in examples}
    if len(scene_of) == 1:
        return hold_out_in_time(examples, share)
    by_scene: dict[str, list[str]] = defaultdict(list)
    names = sorted(scene_of)
    for number in np.random.default_rng(seed).permutation(len(names)):
        by_scene[scene_of[names[number]]].append(names[number])
    groups = sorted(by_scene.values(), key=len, reverse=True)
    held = {name for own in groups for name in own[: min(round(share * len(own)), len(own) - 1)]}
    if not held and len(names) > 1:
        held = {groups[0][0]}
    return [e for e in examples if e.video not in held], [e for e in examples if e.video in held]


def cross_validate(examples: Sequence[Example], folds: int, seed: int) -> Splits:
    """(kept, held) pairs that hold each video once, or each stretch of a single video."""
    names = sorted({example.video for example in examples})
    if len(names) == 1:
        return cross_validate_in_time(examples, folds)
    order = np.random.default_rng(seed).permutation(len(names))
    fold_of = dict(zip(names, order % folds, strict=True))
    return [
        (
            [e for e in examples if fold_of[e.video] != n],
            [e for e in examples if fold_of[e.video] == n],
        )
        for n in range(min(folds, len(names)))
    ]


def hold_out_in_time(examples: Sequence[Example], share: float) -> tuple[Examples, Examples]:
    """(kept, held): about that share of each video's moments, from its end."""
    splits = cross_validate_in_time(examples, max(round(1 / share), 2))
    return splits[0] if splits else (list(examples), [])


def cross_validate_in_time(examples: Sequence[Example], folds: int) -> Splits:
    """(kept, held) pairs. Each holds one stretch of every video, counting back from its end.

    A held example has only the spans in its `stretch`. A video that cannot be cut is always kept,
    and if none can, there are no pairs.
    """
    spans = defaultdict[str, list[Span]](list)
    for example in examples:
        spans[example.video] += example.spans
    stretches = {video: _stretches(own, folds)[::-1] for video, own in spans.items()}
    splits = []
    for fold in range(max(map(len, stretches.values()), default=0)):
        kept, held = list[Example](), list[Example]()
        for example in examples:
            start, end = (stretches[example.video][fold:] or [(0, 0)])[0]
            inside = tuple(span for span in example.spans if start <= sum(span) / 2 < end)
            if inside:
                reach = min(start, min(inside)[0]), max(end, *(span[1] for span in inside))
                held.append(replace(example, spans=inside, stretch=reach))
            if outside := tuple(span for span in example.spans if span not in inside):
                kept.append(replace(example, spans=outside))
        splits.append((kept, held))
    return splits


def cuts_between(spans: Sequence[Span]) -> list[float]:
    """The middle of each gap between spans. Two that touch have a gap of no length."""
    ordered = sorted(spans)
    reached = itertools.accumulate((end for _, end in ordered), max)
    gaps = zip(reached, (start for start, _ in ordered[1:]), strict=False)
    return [(end + start) / 2 for end, start in gaps if end <= start]


def _stretches(spans: Sequence[Span], count: int) -> list[Span]:
    """Up to `count`, each with as many moments, and cut between moments where there is a gap."""
    middles = sorted({(start + end) / 2 for start, end in spans})
    cuts = cuts_between(spans) or [(a + b) / 2 for a, b in itertools.pairwise(middles)]
    if not cuts:
        return []
    groups = np.array_split(np.arange(len(cuts) + 1), min(count, len(cuts) + 1))
    # The moments after the last label may be unlabelled, so they are in no stretch.
    first, last = min(spans)[0], max(end for _, end in spans)
    inner = [cuts[group[0] - 1] for group in groups[1:]]
    return list(
        itertools.pairwise([max(first - _MARGIN_SECONDS, 0), *inner, last + _MARGIN_SECONDS])
    )


def leave_scene_out(examples: Sequence[Example], scene: str) -> tuple[Examples, Examples]:
    """(source, target). A video with any label in the scene is no source."""
    target = [example for example in examples if example.scene == scene]
    videos = {example.video for example in target}
    return [example for example in examples if example.video not in videos], target
