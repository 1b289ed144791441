"""The select stage: one page of a ranking, or every match in time order."""

import itertools
import math
import threading
from collections.abc import Callable, Iterable, Iterator
from datetime import datetime

from vidwhen.core.spans import Answer
from vidwhen.search.hit import Hit, by_score
from vidwhen.search.plan import QueryPlan


def page(hits: Iterator[Hit], plan: QueryPlan, ranks: slice) -> Answer:
    line, taken = plan.query.min_score, list(itertools.islice(hits, ranks.stop))
    more = any(hit.score >= line for hit in taken)
    more = more and any(hit.score >= line for hit in itertools.islice(hits, 1))
    shown = sorted(taken[ranks], key=by_score)  # a late find may outscore an earlier one
    return _answer(shown, shown, plan, more)


def listing(hits: Iterable[Hit], plan: QueryPlan) -> Answer:
    """Recordings go in the order in which they were made, and those with no time last, by path."""

    def place(hit: Hit) -> tuple[float, str, float, float]:
        began = hit.recording.recorded_at
        when = datetime.fromisoformat(began).timestamp() + hit.start if began else math.inf
        return when, hit.recording.path, hit.start, hit.end

    every = list(hits)
    matches = sorted((hit for hit in every if hit.score >= plan.query.min_score), key=place)
    return _answer(matches, every, plan, False)


def _answer(shown: list[Hit], considered: list[Hit], plan: QueryPlan, more: bool) -> Answer:
    query = plan.query
    return Answer(
        (hit.to_moment(query.min_score) for hit in shown),
        more=more,
        near_misses=sum(query.floor <= hit.score < query.min_score for hit in considered),
        calibrated=plan.is_calibrated,
    )


class Ranking:
    """A query's hits so far, so that the next page starts where the last one ended."""

    def __init__(self, search: Callable[[], Iterator[Hit]]) -> None:
        self._search, self._lock = search, threading.Lock()
        self._hits: Iterator[Hit] | None = None
        self._given: list[Hit] = []

    def __iter__(self) -> Iterator[Hit]:
        for rank in itertools.count():
            with self._lock:
                try:
                    self._hits = self._hits or self._search()
                    self._given += itertools.islice(self._hits, max(rank + 1 - len(self._given), 0))
                except BaseException:
                    # Or whoever asks next would take the broken search for one that had ended.
                    self._hits, self._given = None, []
                    raise
                if rank >= len(self._given):
                    return
                hit = self._given[rank]
            yield hit
