"""Non-maximum suppression: of spans that show one thing, the best is kept."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Iterator
from typing import Protocol, TypeVar

import numpy as np
from numpy.typing import ArrayLike, NDArray

from vidwhen.core.spans import iou

Vote = Callable[[NDArray[np.bool_]], int]
"""Picks the span to keep, given a mask of those that are still free."""

_BUCKET_SECONDS = 60


class Timed(Protocol):
    @property
    def start(self) -> float: ...
    @property
    def end(self) -> float: ...


T = TypeVar("T", bound=Timed)


def nms(ranked: ArrayLike, most: float = 0.0, vote: Vote | None = None) -> Iterator[int]:
    """Indices into spans shaped [n, 2], best first, whose IoU with each other is at most `most`."""
    spans = np.asarray(ranked, np.float64).reshape(-1, 2)
    free, by_start = np.ones(len(spans), bool), np.argsort(spans[:, 0], kind="stable")
    starts, reach = spans[by_start, 0], np.maximum.accumulate(spans[by_start, 1])

    def overlapping(number: int) -> NDArray[np.intp]:
        start, end = spans[number]
        near = by_start[np.searchsorted(reach, start) : np.searchsorted(starts, end, "right")]
        near = near[free[near]]
        return np.asarray(near[iou(spans[near], spans[number]) > most])

    best = 0
    while best < len(spans) and free[best := best + int(free[best:].argmax())]:
        kept = int(vote(free)) if vote else best
        yield kept
        free[overlapping(kept)] = False
        free[kept] = False


def distinct(
    ranked: Iterable[T],
    same: Callable[[T, T], bool] = lambda item, kept: True,
    group: Callable[[T], Hashable] = lambda item: None,
) -> Iterator[T]:
    """The same for a ranking that is made as it is read, of things with a `start` and an `end`.

    An item is dropped if it overlaps a kept one of its `group`, and `same(item, kept)`.
    """
    buckets = defaultdict[Hashable, list[T]](list)
    for item in ranked:
        numbers = range(int(item.start // _BUCKET_SECONDS), int(item.end // _BUCKET_SECONDS) + 1)
        near = [buckets[group(item), number] for number in numbers]
        if not any(shared(item, kept) > 0 and same(item, kept) for some in near for kept in some):
            for bucket in near:
                bucket.append(item)
            yield item


def shared(first: Timed, second: Timed) -> float:
    """The share of the shorter one that the two have in common."""
    common = min(first.end, second.end) - max(first.start, second.start)
    return common / min(first.end - first.start, second.end - second.start) if common > 0 else 0.0
