"""Splits whose test labels differ from the training labels in one known way.

Each is made from all of a dataset's labels, and no video falls on both sides.
"""

from collections import Counter, defaultdict
from collections.abc import Hashable, Mapping, Sequence
from itertools import pairwise
from typing import TypeVar

import numpy as np

from vidwhen.core.errors import VidwhenError
from vidwhen.datasets.labels import Example
from vidwhen.datasets.places import usualness
from vidwhen.evaluation.bias import RARE_BELOW
from vidwhen.text.tagging import NOUN, VERB, Tagged
from vidwhen.training.runs import Fold

_TEST_SHARE = 0.2
_MOST_FOR_ONE = 0.03  # of the labels, so that no one word or pair decides the score
_MOST_WORDS, _USES_KEPT = 10, 5

Key = TypeVar("Key", bound=Hashable)


def unusual_places(examples: Sequence[Example]) -> Fold:
    """After Charades-CD: the test videos are those whose moments lie where the fewest do."""
    if not all(example.duration for example in examples):
        raise VidwhenError("This experiment needs each video's length. Add a `duration` column.")
    videos, owners = np.unique([example.video for example in examples], return_inverse=True)
    usual = np.bincount(owners, usualness(examples, examples)) / np.bincount(owners)
    held = set(videos[np.argsort(usual, kind="stable")[: max(round(_TEST_SHARE * len(videos)), 1)]])
    return _fold("unusual places", examples, held, [e for e in examples if e.video in held])


def unseen_pairs(examples: Sequence[Example], tags: Mapping[str, Tagged]) -> Fold:
    """Some verbs are never seen with some nouns, though each word stays common in training."""
    words = [set(tags[example.text].lemmas_of(NOUN, VERB)) for example in examples]
    with_word, of_video = _labels_with(words), _labels_with([{e.video} for e in examples])
    acted_on = _labels_with([_verbs_and_objects(tags[example.text]) for example in examples])
    chosen: list[tuple[str, str]] = []
    test, lost = set[int](), set[int]()
    for verb, noun in _shuffled(acted_on, RARE_BELOW, len(examples)):
        labels = with_word[verb] & with_word[noun]
        gone = lost.union(*(of_video[examples[number].video] for number in labels))
        needed = {verb, noun}.union(*chosen)
        if all(len(with_word[word] - gone) >= 2 * RARE_BELOW for word in needed):
            chosen, test, lost = [*chosen, (verb, noun)], test | labels, gone
        if len(lost) >= 1.5 * _TEST_SHARE * len(examples):
            break
    name = ", ".join(" ".join(pair) for pair in sorted(chosen))
    held = {examples[number].video for number in test}
    return _fold(name, examples, held, [examples[number] for number in sorted(test)])


def made_rare(examples: Sequence[Example], tags: Mapping[str, Tagged]) -> Fold:
    """Up to ten frequent nouns and verbs keep a few uses in training. The rest are the test."""
    lemmas = [tags[example.text].lemmas_of(NOUN, VERB) for example in examples]
    with_word = _labels_with([set(own) for own in lemmas])
    least = max(RARE_BELOW, round(_MOST_FOR_ONE / 3 * len(examples)))
    chosen = _shuffled(with_word, least, len(examples))[:_MOST_WORDS]
    test = sorted(set[int]().union(*(with_word[word] for word in chosen)))
    uses: dict[str, Counter[str]] = defaultdict(Counter)
    for number in test:
        uses[examples[number].video].update(word for word in lemmas[number] if word in chosen)
    kept, held = Counter[str](), set()
    for video, own in uses.items():
        if max((kept + own).values()) <= _USES_KEPT:
            kept += own
        else:
            held.add(video)
    asked = [examples[number] for number in test if examples[number].video in held]
    return _fold(", ".join(sorted(chosen)), examples, held, asked)


def _fold(name: str, examples: Sequence[Example], held: set[str], test: list[Example]) -> Fold:
    train = [example for example in examples if example.video not in held]
    if not (train and test):
        raise VidwhenError(
            f"These {len(examples)} labels are too few or too alike to make this experiment's "
            "shift. It needs some hundreds, of many videos."
        )
    return Fold(name, train, None, test)


def _verbs_and_objects(tagged: Tagged) -> set[tuple[str, str]]:
    """Each verb with the noun that follows it."""
    keys = [pair for pair in zip(tagged.kinds, tagged.lemmas, strict=True) if pair[0]]
    neighbours = pairwise(keys)
    return {(a, b) for (first, a), (second, b) in neighbours if (first, second) == (VERB, NOUN)}


def _labels_with(keys: Sequence[set[Key]]) -> dict[Key, set[int]]:
    labels: dict[Key, set[int]] = defaultdict(set)
    for number, own in enumerate(keys):
        for key in own:
            labels[key].add(number)
    return labels


def _shuffled(labels: Mapping[Key, set[int]], least: int, total: int) -> list[Key]:
    fitting = [key for key, own in labels.items() if least <= len(own) <= _MOST_FOR_ONE * total]
    fitting.sort(key=str)
    return [fitting[number] for number in np.random.default_rng(0).permutation(len(fitting))]
