"""Proposing and scoring spans in the picture, a window at a time.

A window gives the same hits whoever asks. That is why a ranking and a listing agree, in one video
and in a library, whatever else that holds.
"""

import math
from collections.abc import Iterator
from dataclasses import replace
from functools import cache
from typing import NamedTuple

from vidwhen.core.blocks import block_numbers
from vidwhen.core.nms import distinct, shared
from vidwhen.core.spans import iou
from vidwhen.core.track import Tracks
from vidwhen.core.video import CHUNK_SECONDS, Recording
from vidwhen.localize.base import ScoredSpan
from vidwhen.localize.zero_shot.relevance import RelevanceScorer
from vidwhen.search.footage import Footage, Stretch, Window
from vidwhen.search.hit import Hit, by_score
from vidwhen.search.plan import QueryPlan
from vidwhen.search.sounds import needs_listening
from vidwhen.speech.text_match import asks_about_speech

_SAME_IOU, _IDS_A_CHUNK = 0.3, 10_000
_SHARE_IF_SAID = 0.3  # of the picture's score, which leaves it a plain guess


class Scored(NamedTuple):
    hits: list[Hit]
    """Best first. Every match and every near miss is among them."""
    has_more: bool
    blocks_wanted: int
    """How many blocks are yet to be looked at or tracked. If any, the hits may change."""


class WindowScorer:
    """One query's hits in each window of some footage. It remembers them."""

    def __init__(self, footage: Footage, plan: QueryPlan) -> None:
        self._footage, self._plan = footage, plan
        self.top = 2
        """How many spans a window is asked for, and more until the last is a plain guess."""
        self._scored: dict[Window, Scored] = {}
        self._windows = cache(lambda recording: footage.windows(recording, plan.tiling))

    def windows(self, recording: Recording) -> list[Window]:
        return self._windows(recording)

    def rough(self, window: Window) -> Scored:
        """Without decoding anything."""
        if window not in self._scored:
            self._scored[window] = self._score(window, self.top, look=False)
        return self._scored[window]

    def final(self, window: Window) -> list[Hit]:
        if window not in self._scored or self._scored[window].blocks_wanted:
            self._scored[window] = self._score(window, self.top, look=True)
        return self._scored[window].hits

    def every(self, window: Window) -> Iterator[Hit]:
        """The final hits, and then worse ones for as long as they are asked for."""
        yield from (hits := self.final(window))
        top, has_more = self.top, self._scored[window].has_more
        while has_more:
            given, top = set(hits), 4 * max(top, len(hits))
            hits, has_more, _ = self._score(window, top, look=True)
            yield from (hit for hit in hits if hit not in given)

    def _score(self, window: Window, top: int, *, look: bool) -> Scored:
        parts = [self._in_stretch(part, top, look) for part in self._footage.stretches(window)]
        return Scored(
            sorted((hit for part in parts for hit in part.hits), key=by_score),
            any(part.has_more for part in parts),
            sum(part.blocks_wanted for part in parts),
        )

    def _in_stretch(self, stretch: Stretch, top: int, look: bool) -> Scored:
        plan, waiting, tracks = self._plan, 0, None
        if (things := plan.things) and things.wants(stretch, self._footage):
            tracks, is_waiting = things.tracks(stretch, self._footage, fetch=look)
            waiting = len(block_numbers(*stretch.span)) * is_waiting

        @cache
        def rough(sentence: str | None, count: int) -> list[ScoredSpan]:
            return plan.locate(stretch, sentence, count)

        @cache
        def closer() -> Stretch:
            nonlocal waiting
            if not (inspection := plan.inspection):
                return stretch
            least = things.least_worth_a_look(stretch, tracks, self._footage) if things else 0
            blocks = inspection.blocks(stretch, lambda: rough(plan.query.text, top)[0].score, least)
            waiting += 0 if look else len(blocks)
            return inspection.looked_at(stretch, blocks) if look and blocks else stretch

        def by_frames(sentence: str | None, count: int) -> list[ScoredSpan]:
            seen = closer()
            return rough(sentence, count) if seen is stretch else plan.locate(seen, sentence, count)

        def locate(count: int) -> list[ScoredSpan]:
            if things:
                return things.locate(stretch, tracks, count, by_frames, self._footage)
            return by_frames(plan.query.text, count)

        while len(spans := locate(top)) >= top and spans[-1].score >= plan.query.floor:
            top *= 4
        hits = self._wanted(list(_as_hits(spans, stretch, tracks)), stretch, tracks)
        # Where it is known what is said, a picture of someone talking does not show the subject.
        text = plan.query.text
        is_said = text and asks_about_speech(text) and self._footage.is_heard(stretch.recording)
        if is_said or needs_listening(plan) or plan.refusal:  # nor a bark, nor a negation
            hits = [replace(h, score=round(h.score * _SHARE_IF_SAID, 6), unseen=True) for h in hits]
        return Scored(list(distinct(hits, self._repeats)), len(spans) >= top, waiting)

    def _wanted(self, hits: list[Hit], stretch: Stretch, tracks: Tracks | None) -> list[Hit]:
        """Drops what shows the query's `without`, and the moment that was given as an example."""
        plan = self._plan
        if (example := plan.example) and example.recording.digest == stretch.recording.digest:
            hits = [hit for hit in hits if not _is_example(hit, example)]
        # Tracks tell by themselves when a subject is absent.
        absent = plan.negation.absent if plan.negation and not tracks else None
        for phrase in filter(None, (plan.query.without, absent)):
            relevance = plan.relevance(phrase)
            hits = [hit for hit in hits if self._shows(hit, relevance, stretch) < 0]
        return hits

    def _shows(self, hit: Hit, relevance: RelevanceScorer, stretch: Stretch) -> float:
        things = self._plan.things
        logit = things.shows_unwanted(hit.thing) if things and hit.thing else None
        return relevance.judge(stretch.features, hit.span).logit if logit is None else logit

    def _repeats(self, hit: Hit, kept: Hit) -> bool:
        """A trained model offers other ends for one event. They are guesses, and never count.

        On published features they all stay, as the papers' metrics expect.
        """
        query = self._plan.query
        counts = query.all or (hit.score >= query.min_score and bool(self._plan.encoder))
        return counts and is_same_moment(hit, kept)


def is_same_moment(hit: Hit, other: Hit) -> bool:
    """Two things that pass together are two moments."""
    return shared(hit, other) > 0.5 and hit.is_same_thing(other)


def _is_example(hit: Hit, example: Hit) -> bool:
    return bool(
        shared(hit, example) > 0.5 if hit.thing else iou(hit.span, example.span) > _SAME_IOU
    )


def _as_hits(spans: list[ScoredSpan], stretch: Stretch, tracks: Tracks | None) -> Iterator[Hit]:
    start, end = stretch.core
    by_id = {track.id: track for track in tracks.tracks} if tracks else {}
    # Each window numbers its tracks from 1, and no two of a recording may share a number.
    first_id = _IDS_A_CHUNK * int(stretch.span[0] // CHUNK_SECONDS) if start > -math.inf else 0
    for span in spans:
        if span.end > start and span.start < end:
            yield Hit(
                stretch.recording,
                round(span.start, 6),
                round(span.end, 6),
                round(span.score, 6),
                shows=span.shows,
                lacks=span.lacks,
                rough=span.rough,
                box=span.box,
                track=None if span.track is None else first_id + span.track,
                thing=by_id.get(span.track or 0),
            )
