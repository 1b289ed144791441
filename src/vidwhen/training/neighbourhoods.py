"""Which footage, and which sentences, are like those that a model was trained on."""

from collections import Counter
from collections.abc import Sequence

import numpy as np

from vidwhen.localize.trained.private import sentence_digest
from vidwhen.localize.trained.taught import Neighbourhood, Vectors, name_key, sentence_direction
from vidwhen.localize.zero_shot.localizer import ZeroShotLocalizer

_FRAMES_KEPT, _SENTENCES_KEPT = 32, 400
# On a fixed camera, a new visitor's frames are within this of the earlier ones' least similarity.
_FOOTAGE_MARGIN = 0.08
_FEW_NAMES = 30
_ODD_SENTENCES = 0.03


def footage_like(folds: Sequence[Vectors]) -> Neighbourhood:
    """As far from the frames seen as each fold's were from the other folds', and a little more."""
    nearest = []
    for number, held in enumerate(folds):
        others = _spread_out(np.concatenate([*folds[:number], *folds[number + 1 :]]), _FRAMES_KEPT)
        nearest.append((held @ others.T).max(axis=1))
    least = float(np.quantile(np.concatenate(nearest), 0.02)) - _FOOTAGE_MARGIN
    return Neighbourhood(_spread_out(np.concatenate(folds), _FRAMES_KEPT), round(least, 4))


def is_few_names(sentences: Sequence[str]) -> bool:
    """Whether these labels keep to a few sentences, and so say nothing of any other."""
    counts = Counter(map(name_key, sentences))
    once = sum(count == 1 for count in counts.values())
    return len(counts) < 3 or (len(counts) <= _FEW_NAMES and 2 * once < len(sentences))


def sentence_digests(sentences: Sequence[str]) -> frozenset[str]:
    return frozenset(sentence_digest(name_key(sentence)) for sentence in sentences)


def sentences_like(sentences: Sequence[str], scorer: ZeroShotLocalizer) -> Neighbourhood | None:
    """As near to one of them as nearly all of them are to another."""
    if is_few_names(sentences):
        return None
    distinct = sorted({name_key(sentence): sentence for sentence in sentences}.values())
    some = distinct[:: -(-len(distinct) // _SENTENCES_KEPT)]
    directions = np.array([sentence_direction(sentence, scorer) for sentence in some])
    similarities = directions @ directions.T
    np.fill_diagonal(similarities, -1)
    least = float(np.quantile(similarities.max(axis=1), _ODD_SENTENCES))
    return Neighbourhood(directions, round(least, 4))


def _spread_out(vectors: Vectors, count: int) -> Vectors:
    """Each in turn is the one least like those chosen (farthest-point sampling)."""
    chosen, nearest = [0], vectors @ vectors[0]
    while len(chosen) < min(count, len(vectors)):
        chosen.append(int(nearest.argmin()))
        nearest = np.maximum(nearest, vectors @ vectors[chosen[-1]])
    return vectors[chosen]
