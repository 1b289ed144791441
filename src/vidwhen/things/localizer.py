"""A sentence's spans from a fixed camera's tracks, and from frames where those know more."""

import itertools
import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import lru_cache

import numpy as np

from vidwhen.core.nms import distinct
from vidwhen.core.numeric import sigmoid
from vidwhen.core.spans import MATCH_SCORE, Span
from vidwhen.core.track import Track, Tracks, merged_spans, spans_within
from vidwhen.core.video import VideoFeatures
from vidwhen.encoders.base import Embedding
from vidwhen.localize.base import Locate, ScoredSpan
from vidwhen.localize.zero_shot.detectors import PartDetectors
from vidwhen.localize.zero_shot.events import THING
from vidwhen.localize.zero_shot.localizer import ZeroShotLocalizer
from vidwhen.localize.zero_shot.order import in_stated_order
from vidwhen.things import example
from vidwhen.things.company import in_company, is_same_thing
from vidwhen.things.motion import SURE, Path, Stint, all_of, gaps_between
from vidwhen.things.request import Request, read_request
from vidwhen.things.scenery import SceneryScorer
from vidwhen.things.subject import SubjectScorer
from vidwhen.tracking.kinds import is_a

_PLAIN_PERSON = 0.085  # of the person detector, where someone is large enough for frames to judge
_SOME_FRAMES = 0.8
# "Putting something down", but for its type of event, reads like "starling on a feeder".
_NO_SUBJECT = re.compile(r"\w+ing (?:an?|the|some\w*|at|on|in|with|up|down)\b", re.IGNORECASE)
_GUESS = 0.2  # no span of the frames that scores less is reconsidered
_LEAST_SPANS, _MOSTLY = 24, 0.8
_SETTING_DOUBT, _PASSING, _LIFT = 3.0, 2.0, 1.5  # logits
_LASTING = 20  # seconds, from which a span is the scene as it stands
_UNTRACKED, _UNTRACKED_IF_STILL = 4.0, 1.0  # what frames alone lose, where no track agrees


class ThingLocalizer:
    """Serves any number of sentences and recordings."""

    def __init__(self, scorer: ZeroShotLocalizer) -> None:
        params = scorer.params
        assert params.vocabulary
        self._scorer = scorer
        self.subjects = SubjectScorer(scorer)
        self.scenery = SceneryScorer(scorer)
        self._person = PartDetectors("a person", params.vocabulary).person
        self.request = lru_cache(256)(self._read)

    @staticmethod
    def of(scorer: ZeroShotLocalizer) -> "ThingLocalizer | None":
        """None for another encoder, and for a model of the first release."""
        return ThingLocalizer(scorer) if scorer.params.things else None

    def wants(self, sentence: str, features: VideoFeatures) -> bool:
        """Whether tracks would tell more than frames. The index is enough to know that."""
        if (request := self.request(sentence)) is None or not self._scorer.takes(features):
            return False
        if (request.acts or request.through) and request.is_person and not request.motion.heading:
            return not self._shows_people_plainly(features)
        return True

    def locate(
        self, sentence: str, top: int, features: VideoFeatures, tracks: Tracks, by_frames: Locate
    ) -> list[ScoredSpan]:
        """As `by_frames` does. Spans of different tracks may overlap."""
        takes = [take for take in self._scorer.takes(features) if _is_fixed(take, tracks)]

        def locate(part: str, count: int) -> list[ScoredSpan]:
            if (request := self.request(part)) is None or not takes:
                return by_frames(part, count)
            stints = [s for take in takes for s in self.stints(request, take, features, tracks)]
            spans = [] if request.acts else list(map(_scored, stints))
            is_all_watched = takes == [tuple(features.edges[[0, -1]])]
            if not (is_all_watched and any(span.score >= MATCH_SCORE for span in spans)):
                framed = _likely(by_frames, part, count)
                spans += self._reconsidered(framed, request, stints, takes)
            ranked = sorted(spans, key=lambda span: -span.score)
            return list(itertools.islice(distinct(ranked, _repeats), count))

        return in_stated_order(locate, self._scorer.is_thing)(sentence, top)

    def in_scenery(
        self, sentence: str, features: VideoFeatures, framed: list[ScoredSpan]
    ) -> list[ScoredSpan]:
        """Spans of a fixed camera's frames, for a sentence that names nothing that is tracked."""
        if not self._scorer.is_thing(sentence) and self._shows_people_plainly(features):
            return framed  # "holding a phone" is what someone does
        takes, spans, request = self._scorer.takes(features), [], read_request(sentence)
        lift = _LIFT * bool(request and not request.acts)  # frames alone can tell what happens
        for span in framed:
            if take := _take_of(span, takes):
                lasting = min((span.end - span.start) / min((take[1] - take[0]) / 2, _LASTING), 1)
                logit = self.scenery.logit(sentence, features.between(span.start, span.end))
                # What comes and goes may be too small for whole frames, though a close look saw it.
                logit = min(logit + _PASSING * (1 - lasting), _logit(span) + lift * lasting)
                span = replace(span, score=float(sigmoid(np.asarray(logit))))
            spans.append(span)
        return sorted(spans, key=lambda span: -span.score)

    def stints(
        self, request: Request, take: Span, features: VideoFeatures, tracks: Tracks
    ) -> Iterator[Stint]:
        """Each with the logit that it is all that the request says."""
        watched = max(take[0], tracks.start), min(take[1], tracks.end)
        present = [t for t in tracks.tracks if min(t.end, take[1]) > max(t.start, take[0])]
        stints = [
            stint._replace(logit=float(all_of(stint.logit, logit)))
            for track, logit in zip(present, self.subjects.logits(request, present), strict=True)
            if logit > -3 * SURE
            for stint in Path(track, watched).stints(request.motion)
        ]
        stints = list(distinct(sorted(stints, key=lambda stint: -stint.logit), is_same_thing))
        if request.absent:
            stints = list(gaps_between([s for s in stints if s.track and s.track.moves], watched))
        elif request.count > 1:
            stints = list(in_company(stints, request.count, request.together))
        setting = self._setting(request, features.between(*take)) if stints else SURE
        return (stint._replace(logit=min(stint.logit, setting)) for stint in stints)

    def shows(self, sentence: str, track: Track) -> float | None:
        """The logit that a track shows a sentence at some time. None if tracks cannot say."""
        if (request := self.request(sentence)) is None or request.acts or request.count > 1:
            return None
        stints = Path(track, (0, np.inf)).stints(request.motion)
        doing = max((stint.logit for stint in stints), default=-SURE)
        return float(all_of(doing, self.subjects.logits(request, [track])[0]))

    def query_vector(self, sentence: str) -> Embedding | None:
        """Retrieval ranks crops by their product with this. None if no thing is asked for."""
        request = self.request(sentence)
        return self._scorer.relevance(request.looks).query_vector() if request else None

    like = staticmethod(example.main_thing)

    def locate_like(self, thing: Embedding, tracks: Tracks, top: int) -> list[ScoredSpan]:
        return [_scored(stint) for stint in example.look_alikes(thing, tracks)[:top]]

    def _reconsidered(
        self, framed: list[ScoredSpan], request: Request, stints: list[Stint], takes: list[Span]
    ) -> Iterator[ScoredSpan]:
        """A noun that suits the background fits every frame, so in a take a track must agree."""
        is_tracked = any(stint.logit >= 0 for stint in stints)
        if request.acts:
            there = merged_spans(stint[1:3] for stint in stints if stint.logit >= 0)
            framed = [part for span in framed for part in _parts_within(span, there)]
        for span in framed:
            if not _take_of(span, takes):
                yield span
                continue
            logit = _logit(span)
            during = [s for s in stints if s.start < span.end and span.start < s.end]
            subject = max(during, key=lambda stint: stint.logit, default=None)
            if request.acts and subject and subject.track:
                action = logit + self._scorer.params.things["action_constant"]
                logit = min(action, subject.logit)
                if subject.logit >= 0:
                    lacks = (name for name in span.lacks if not is_a(request.noun, name))
                    span = replace(_boxed(span, subject.track), lacks=tuple(lacks))
            elif is_tracked or request.motion.happens or request.acts:
                logit = min(logit, 0) - _UNTRACKED
            else:
                logit -= _UNTRACKED_IF_STILL if request.motion.verb == "stays" else _UNTRACKED
            yield replace(span, score=float(sigmoid(np.asarray(logit))))

    def _shows_people_plainly(self, features: VideoFeatures) -> bool:
        return bool(np.quantile(features.vectors @ self._person, _SOME_FRAMES) >= _PLAIN_PERSON)

    def _read(self, sentence: str) -> Request | None:
        if _NO_SUBJECT.match(sentence) and self._scorer.event(sentence).name not in (
            THING,
            "state",
        ):
            return None
        request = read_request(sentence)
        return request if request and self.subjects.is_tracked(request) else None

    def _setting(self, request: Request, take: VideoFeatures) -> float:
        """Only a place that the frames plainly do not show counts against a match."""
        return (
            self.scenery.logit(request.setting, take) + _SETTING_DOUBT
            if request.setting
            else np.inf
        )


def _is_fixed(take: Span, tracks: Tracks) -> bool:
    start, end = take
    moving = sum(max(min(b, end) - max(a, start), 0) for a, b in tracks.camera_moving)
    return moving < (end - start) / 2 and start < tracks.end and tracks.start < end


def _take_of(span: ScoredSpan, takes: list[Span]) -> Span | None:
    return next((take for take in takes if take[0] <= (span.start + span.end) / 2 <= take[1]), None)


def _parts_within(span: ScoredSpan, there: Sequence[Span]) -> list[ScoredSpan]:
    """A feeder fits "a bird eats" all day, and a bird eats only while it is there."""
    parts = spans_within(there, span.start, span.end)
    if not parts or sum(end - start for start, end in parts) > _MOSTLY * (span.end - span.start):
        return [span]
    return [replace(span, start=start, end=end) for start, end in parts]


def _logit(span: ScoredSpan) -> float:
    return float(np.log((span.score + 1e-9) / (1 - span.score + 1e-9)))


def _scored(stint: Stint) -> ScoredSpan:
    span = ScoredSpan(stint.start, stint.end, float(sigmoid(np.asarray(stint.logit))))
    return _boxed(span, stint.track) if stint.track else span


def _boxed(span: ScoredSpan, track: Track) -> ScoredSpan:
    return replace(span, box=track.box_at((span.start + span.end) / 2), track=track.id)


def _likely(by_frames: Locate, sentence: str, top: int) -> list[ScoredSpan]:
    """At least `top` if there are so many, and all that are more than a plain guess."""
    count = max(top, _LEAST_SPANS)
    while len(spans := by_frames(sentence, count)) == count and spans[-1].score >= _GUESS:
        count *= 4
    return spans


def _repeats(span: ScoredSpan, kept: ScoredSpan) -> bool:
    """What frames found goes where a track found it better. Two tracks are two things."""
    return span.track is None or kept.track in (None, span.track)
