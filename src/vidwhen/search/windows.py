"""Proposing and scoring spans in the picture, a window at a time.

A window gives the same hits whoever asks. That is why a ranking and a listing agree, in one video
and in a library, whatever else that holds.
"""

from collections.abc import Iterator
from dataclasses import replace
from functools import cache
from typing import NamedTuple

from vidwhen.core.nms import distinct, shared
from vidwhen.core.spans import iou
from vidwhen.core.video import Recording
from vidwhen.search.footage import Footage, Stretch, Window
from vidwhen.search.hit import Hit, by_score
from vidwhen.search.plan import QueryPlan
from vidwhen.speech.text_match import asks_about_speech

SAME_MOMENT = 0.3
"""Spans with a greater IoU than this show one thing."""

_SHARE_IF_SAID = 0.3  # of the picture's score, which leaves it a plain guess


class Scored(NamedTuple):
    hits: list[Hit]
    """Best first. Every match and every near miss is among them."""
    has_more: bool
    blocks_wanted: int
    """How many blocks a close look has yet to see. If any, the hits are from the index alone."""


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
        rough, inspection = cache(lambda: self._located(stretch, top)), self._plan.inspection
        if not inspection:
            return rough()
        blocks = inspection.blocks(stretch, lambda: max([0, *(h.score for h in rough().hits)]))
        if look and blocks:
            return self._located(inspection.looked_at(stretch, blocks), top)
        return rough()._replace(blocks_wanted=len(blocks))

    def _located(self, stretch: Stretch, top: int) -> Scored:
        plan, (start, end) = self._plan, stretch.core
        while (
            len(spans := plan.locate(stretch, top)) >= top and spans[-1].score >= plan.query.floor
        ):
            top *= 4
        hits = [
            Hit(
                stretch.recording,
                round(span.start, 6),
                round(span.end, 6),
                round(span.score, 6),
                shows=span.shows,
                lacks=span.lacks,
                rough=span.rough,
                box=span.box,
                track=span.track,
            )
            for span in spans
            if span.end > start and span.start < end
        ]
        hits = self._wanted(hits, stretch)
        # Where it is known what is said, a picture of someone talking does not show the subject.
        text = plan.query.text
        if text and asks_about_speech(text) and self._footage.is_heard(stretch.recording):
            hits = [replace(hit, score=round(hit.score * _SHARE_IF_SAID, 6)) for hit in hits]
        return Scored(list(distinct(hits, self._repeats)), len(spans) >= top, 0)

    def _wanted(self, hits: list[Hit], stretch: Stretch) -> list[Hit]:
        """Drops what shows the query's `without`, and the moment that was given as an example."""
        plan = self._plan
        if (example := plan.example) and example.recording.digest == stretch.recording.digest:
            hits = [hit for hit in hits if iou(hit.span, example.span) <= SAME_MOMENT]
        if plan.query.without is None or not hits:
            return hits
        logits = plan.unwanted.logits(stretch.features, [hit.span for hit in hits])
        return [hit for hit, logit in zip(hits, logits, strict=True) if logit < 0]

    def _repeats(self, hit: Hit, kept: Hit) -> bool:
        """A trained model offers other ends for one event. They are guesses, and never count.

        On published features they all stay, as the papers' metrics expect.
        """
        query = self._plan.query
        counts = query.all or (hit.score >= query.min_score and bool(self._plan.encoder))
        return counts and is_same_moment(hit, kept)


def is_same_moment(hit: Hit, other: Hit) -> bool:
    """Two things that pass together are two moments."""
    return hit.track == other.track and shared(hit, other) > 0.5
