"""For each label, others that differ from it only in their nouns or only in their verbs."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from vidwhen.text.tagging import NOUN, VERB, Tagged

POOL = 20
_BLOCK_CELLS = 4_000_000
_RANDOM_TRIES = 2 * POOL

Numbers = NDArray[np.intp]


@dataclass(frozen=True)
class Negatives:
    """[labels, 2 * POOL] numbers of other labels, padded with -1."""

    videos: Numbers
    """Labels whose video has nothing with this label's key words."""
    sentences: Numbers
    """Labels whose key words are those of no label of this label's video."""


def mine_negatives(videos: Sequence[str], tags: Sequence[Tagged]) -> Negatives:
    """A label's key words are the lemmas of its nouns and verbs. Labels are compared by those."""
    keys = [(frozenset(t.lemmas_of(NOUN)), frozenset(t.lemmas_of(VERB))) for t in tags]
    distinct = list(dict.fromkeys(keys))
    number_of = {key: number for number, key in enumerate(distinct)}
    own_keys = [number_of[key] for key in keys]
    labels_with, keys_in = defaultdict(list), defaultdict(set)
    for label, (key, video) in enumerate(zip(own_keys, videos, strict=True)):
        labels_with[key].append(label)
        keys_in[video].add(key)

    words = _word_matrix(distinct)
    same_nouns, same_verbs = (_pools(words, [key[part] for key in distinct]) for part in (0, 1))
    pools = [a + b for a, b in zip(same_nouns, same_verbs, strict=True)]
    lonely = np.array([key for key, pool in enumerate(pools) if not pool], np.intp)
    for key, pool in zip(lonely, _nearest(words, lonely, np.arange(len(distinct))), strict=True):
        pools[key] = pool

    wrong_videos, wrong_sentences = np.full((2, len(keys), 2 * POOL), -1, np.intp)
    random = np.random.default_rng(0)
    for label, (key, video) in enumerate(zip(own_keys, videos, strict=True)):
        # Labels that share key words take turns, so that no one video stands for them all.
        mined = [labels_with[other][label % len(labels_with[other])] for other in pools[key]]
        mined = mined or random.integers(len(keys), size=_RANDOM_TRIES).tolist()
        safe = [other for other in mined if key not in keys_in[videos[other]]]
        wrong_videos[label, : len(safe)] = safe
        safe = [other for other in mined if own_keys[other] not in keys_in[video]]
        wrong_sentences[label, : len(safe)] = safe
    return Negatives(wrong_videos, wrong_sentences)


def _word_matrix(keys: Sequence[tuple[frozenset[str], frozenset[str]]]) -> sparse.csr_array:
    columns: dict[tuple[int, str], int] = {}
    cells = [
        (row, columns.setdefault((part, lemma), len(columns)))
        for row, key in enumerate(keys)
        for part in (0, 1)
        for lemma in key[part]
    ]
    places = np.array(cells, np.intp).reshape(-1, 2).T
    return sparse.csr_array(
        (np.ones(len(cells), np.float32), places), (len(keys), len(columns) + 1)
    )


def _pools(words: sparse.csr_array, shared: Sequence[frozenset[str]]) -> list[list[int]]:
    """For each key, the nearest of those that have the same non-empty `shared` set."""
    groups = defaultdict(list)
    for key, lemmas in enumerate(shared):
        if lemmas:
            groups[lemmas].append(key)
    pools: list[list[int]] = [[] for _ in shared]
    for members in (np.array(group) for group in groups.values() if len(group) > 1):
        for key, pool in zip(members, _nearest(words, members, members), strict=True):
            pools[key] = pool
    return pools


def _nearest(words: sparse.csr_array, asking: Numbers, among: Numbers) -> list[list[int]]:
    """By Jaccard overlap, which must not be zero. Ties go to the earlier key."""
    sizes, others = np.diff(words.indptr).astype(np.float32), words[among].T.tocsr()
    pools, step = [], max(1, _BLOCK_CELLS // len(among))
    for block in (asking[first : first + step] for first in range(0, len(asking), step)):
        shared = words[block] @ others
        for key, first, stop in zip(block, shared.indptr, shared.indptr[1:], strict=False):
            found, common = among[shared.indices[first:stop]], shared.data[first:stop]
            overlap = np.where(found == key, 0, common / (sizes[key] + sizes[found] - common))
            least = np.partition(overlap, -POOL)[-POOL] if len(overlap) > POOL else 0
            near = np.flatnonzero((overlap >= least) & (overlap > 0))
            pools.append(found[near[np.lexsort((found[near], -overlap[near]))[:POOL]]].tolist())
    return pools
