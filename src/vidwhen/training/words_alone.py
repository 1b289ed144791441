"""The blind baseline that reads the sentence and never sees the video."""

from collections import Counter
from collections.abc import Sequence

import numpy as np
from scipy import linalg, sparse

from vidwhen.core.spans import Moment, iou
from vidwhen.datasets.labels import Example
from vidwhen.text.words import lower_words

WORDS_ALONE = "the words alone"
_STEPS, _MOST_WORDS, _RIDGE = 20, 2_000, 30.0


def guess_from_words(train: Sequence[Example], test: Sequence[Example]) -> list[list[Moment]]:
    """A ridge regression from a sentence's words to each window's chance of IoU 0.5.

    Windows are shares of a video's length, or, where that is unknown, of the latest label's end.
    """
    latest = max(end for example in train for _, end in example.spans)
    windows = np.column_stack(np.triu_indices(_STEPS + 1, 1)) / _STEPS
    truths = np.array([np.divide(e.spans[0], e.duration or latest) for e in train]).clip(0, 1)
    hits = (iou(truths[:, None], windows) >= 0.5).astype(np.float32)
    counts = Counter(word for example in train for word in lower_words(example.text))
    columns = {word: n for n, (word, _) in enumerate(counts.most_common(_MOST_WORDS))}
    words, usual = _bags(train, columns), hits.mean(axis=0)
    products = (words.T @ words).toarray() + _RIDGE * np.eye(len(columns))
    weights = linalg.solve(products, words.T @ (hits - usual), assume_a="pos")
    best = windows[(_bags(test, columns) @ weights + usual).argmax(axis=1)]
    return [
        [Moment(example.video, start * (scale := example.duration or latest), end * scale, 1.0)]
        for example, (start, end) in zip(test, best.tolist(), strict=True)
    ]


def _bags(examples: Sequence[Example], columns: dict[str, int]) -> sparse.csr_array:
    cells = [
        (row, columns[word])
        for row, example in enumerate(examples)
        for word in set(lower_words(example.text))
        if word in columns
    ]
    places = np.array(cells, np.intp).reshape(-1, 2).T
    return sparse.csr_array((np.ones(len(cells)), places), (len(examples), len(columns)))
