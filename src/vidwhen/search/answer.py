"""From hits to the answer that a user gets: one page of a ranking, or every match."""

import itertools
import threading
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace

from vidwhen.core.spans import Answer
from vidwhen.core.start import later
from vidwhen.search.hit import Hit
from vidwhen.search.listing import in_time_order
from vidwhen.search.query import Query
from vidwhen.search.verify import RERANKED, Verification


class Ranking:
    """A query's results so far, so that the next page starts where the last one ended."""

    def __init__(self, search: Callable[[], Iterator[Hit]]) -> None:
        self._search, self._lock = search, threading.Lock()
        self._hits, self._given = search(), list[Hit]()

    def first(self, count: int) -> list[Hit]:
        with self._lock:
            try:
                self._given += itertools.islice(self._hits, max(count - len(self._given), 0))
            except BaseException:
                # Or whoever asks next would take the broken search for one that had ended.
                self._hits, self._given = self._search(), []
                raise
            return self._given[:count]


def page(
    first: Callable[[int], list[Hit]],
    ranks: slice,
    query: Query,
    verifier: Verification | None,
    as_now: Callable[[Hit], Hit | None] = lambda hit: hit,
) -> Answer:
    """`first` gives up to that many of the best hits. It is asked for no more than are needed.

    `as_now` brings a hit that is to be shown up to date, or drops it.
    """
    stop = max(ranks.stop, RERANKED) if verifier else ranks.stop
    hits = first(stop)
    # Scores never rise down a ranking, so only a match can be followed by one.
    more = len(hits) == stop and hits[-1].score >= query.min_score
    more = more and any(hit.score >= query.min_score for hit in first(stop + 1)[stop:])
    hits = list(filter(None, map(as_now, hits if verifier else hits[ranks])))
    if verifier and query.text and hits:
        checked = verifier.page(hits, slice(ranks.start, stop), query.text)
        count = ranks.stop - ranks.start
        hits, more = (
            checked[:count],
            more or any(h.score >= query.min_score for h in checked[count:]),
        )
    return _answer(hits, query, more)


def every_match(hits: Sequence[Hit], query: Query, verifier: Verification | None) -> Answer:
    """From `listing.candidates`."""
    if verifier and query.text and hits:
        ranked = sorted(hits, key=lambda hit: -hit.score)
        hits = in_time_order(verifier.page(ranked, slice(0, len(ranked)), query.text))
    return _answer((hit for hit in hits if hit.score >= query.min_score), query, False)


def _answer(hits: Iterable[Hit], query: Query, more: bool) -> Answer:
    moments = (
        replace(
            hit.to_moment(),
            recorded_at=later(hit.recording.recorded_at, hit.start),
            recorded_source=hit.recording.recorded_source,
            min_score=query.min_score,
        )
        for hit in hits
    )
    return Answer(moments, more=more)
