"""The one search, for a video, a library and a table of labels, ranked or listed:

retrieve -> propose -> score (each stream does these) -> re-rank -> select

Every stage is lazy, so a caller pays for the hits that it takes.
"""

import heapq
import itertools
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace

from vidwhen.core.errors import VidwhenError, warn
from vidwhen.core.nms import distinct, shared
from vidwhen.core.spans import MATCH_SCORE, Answer
from vidwhen.search import picture, screen_text, select, sounds, speech, verify
from vidwhen.search.footage import Footage
from vidwhen.search.hit import Hit, by_score
from vidwhen.search.plan import QueryPlan
from vidwhen.speech.text_match import Phrase

Stream = Callable[[Footage, QueryPlan, int], Iterable[Hit]]
"""Gives its hits, best first, with scores that mean the same as the other streams'.

The number is how many are likely to be taken. It may save work, and must change no hit.
"""
Reranker = Callable[[Iterator[Hit], Footage, QueryPlan, int], Iterator[Hit]]
"""Gives the same hits with better scores, or as they are if the query does not ask for it."""

STREAMS: tuple[Stream, ...] = (picture.hits, sounds.hits)
STREAMS_OF_WORDS: tuple[Stream, ...] = (speech.hits, screen_text.hits)
RERANKERS: tuple[Reranker, ...] = (verify.rerank,)

# A caption that stays up for minutes is not the same event as each thing that happens under it.
_LONG_SECONDS, _MOST_LENGTH_RATIO = 30, 3


def answer(
    footage: Footage, plan: QueryPlan, ranks: slice, hits: Iterable[Hit] | None = None
) -> Answer:
    """`hits` are the query's `candidates`, if the caller has kept them from an earlier page."""
    ranked = iter(candidates(footage, plan, ranks.stop + 1) if hits is None else hits)
    for rerank in RERANKERS:
        ranked = rerank(ranked, footage, plan, ranks.stop)
    return select.listing(ranked, plan) if plan.query.all else select.page(ranked, plan, ranks)


def candidates(footage: Footage, plan: QueryPlan, wanted: int = 0) -> Iterator[Hit]:
    """Of all the streams, best first, and each event once. For a listing, no plain guesses."""
    query = plan.asked
    worded = [hit for stream in STREAMS_OF_WORDS for hit in stream(footage, plan, wanted)]
    if plan.refusal and not any(hit.score >= query.min_score for hit in worded):
        if plan.refuses and not worded:
            raise VidwhenError(plan.refusal)
        warn(plan.refusal)
    if query.without:
        unwanted = Phrase(query.without)
        worded = [hit for hit in worded if not unwanted.is_in(hit.quote or "")]
    others = (_quoted(stream(footage, plan, wanted), worded) for stream in STREAMS)
    hits: Iterable[Hit] = heapq.merge(sorted(worded, key=by_score), *others, key=by_score)
    if query.all:
        hits = itertools.takewhile(lambda hit: hit.score >= query.floor, hits)
    if footage.period:
        hits = (
            replace(hit, start=start, end=end)
            for hit in hits
            for start, end in footage.parts_within(hit.recording, hit.span)
        )
    return distinct(hits, _same_event, lambda hit: hit.recording.digest)


def _quoted(hits: Iterable[Hit], worded: list[Hit]) -> Iterator[Hit]:
    """Where the words plainly match too, they stand for the event, with the better score."""
    plain = defaultdict[str, list[Hit]](list)
    for hit in worded:
        plain[hit.recording.digest] += [hit] * (hit.score > MATCH_SCORE)
    for hit in hits:
        same = (words for words in plain[hit.recording.digest] if _same_event(hit, words))
        yield next((replace(words, score=hit.score) for words in same), hit)


def _same_event(hit: Hit, kept: Hit) -> bool:
    if hit.matched == kept.matched:  # a stream's hits are distinct, but words can come twice
        return bool(hit.quote) and (hit.span, hit.quote) == (kept.span, kept.quote)
    shorter, longer = sorted([hit.end - hit.start, kept.end - kept.start])
    alike = longer <= max(_LONG_SECONDS, _MOST_LENGTH_RATIO * shorter)
    return alike and shared(hit, kept) > 0.5
