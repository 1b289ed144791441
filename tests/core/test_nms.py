from typing import NamedTuple

import numpy as np
import pytest

from vidwhen.core.nms import distinct, nms, shared
from vidwhen.core.spans import iou


class Item(NamedTuple):
    start: float
    end: float
    video: int = 0


def random_spans(seed):
    random = np.random.default_rng(seed)
    starts = random.integers(0, 300, random.integers(0, 40))
    return np.column_stack([starts, starts + random.choice([0, 1, 5, 30, 200], len(starts))])


def greedy(spans, most):
    kept = []
    for number, span in enumerate(spans):
        if all(iou(span, spans[other]) <= most for other in kept):
            kept.append(number)
    return kept


@pytest.mark.parametrize("most", [0, 0.3, 0.7, 1])
def test_both_forms_keep_what_comparing_every_pair_keeps(most):
    for seed in range(25):
        spans = random_spans(seed)
        items = [Item(*span) for span in spans.tolist()]
        expected = greedy(spans, most)
        assert list(nms(spans, most)) == expected
        kept = distinct(items, lambda item, other: iou(item[:2], other[:2]) > most)
        assert list(kept) == [items[number] for number in expected]


def test_a_vote_may_keep_another_span_and_the_best_stays_if_it_is_clear_of_that():
    spans = [(0, 4), (3, 9), (1, 5), (20, 22)]
    assert list(nms(spans, vote=lambda free: 2 if free[2] else free.argmax())) == [2, 3]
    assert list(nms(spans, vote=lambda free: np.flatnonzero(free)[-1])) == [3, 2]


def test_groups_do_not_suppress_each_other():
    items = [Item(0, 4, 1), Item(0, 4, 2), Item(1, 2, 1)]
    assert list(distinct(items, group=lambda item: item.video)) == items[:2]
    assert shared(items[0], items[2]) == 1
