"""Answering from a fixed camera's tracks: when they are wanted, and where they come from."""

from collections.abc import Callable
from contextlib import suppress
from functools import cache
from pathlib import Path

from vidwhen.core.errors import VidwhenError, is_disk_full, warn
from vidwhen.core.spans import MATCH_SCORE, Span
from vidwhen.core.track import Track, Tracks
from vidwhen.core.video import Recording
from vidwhen.encoders.base import Embedding
from vidwhen.localize.base import ScoredSpan
from vidwhen.localize.zero_shot.localizer import ZeroShotLocalizer
from vidwhen.search.by_example import locate_similar
from vidwhen.search.footage import Footage, Stretch
from vidwhen.search.hit import Hit
from vidwhen.search.inspect import HOPELESS
from vidwhen.search.query import Query
from vidwhen.things.languages import glossaries
from vidwhen.things.localizer import ThingLocalizer
from vidwhen.things.request import is_unread
from vidwhen.tracking.tracked import is_fixed_camera, track_video

ByFrames = Callable[[str | None, int], list[ScoredSpan]]


class ThingSearch:
    """For one query. Its `example` is a moment, or a picture's embedding."""

    def __init__(
        self,
        things: ThingLocalizer,
        scorer: ZeroShotLocalizer,
        query: Query,
        example: Hit | Embedding | None,
    ) -> None:
        self._things, self._query, self._encoder = things, query, scorer.encoder
        self._example, self._scorer = example, scorer
        self._is_fixed_camera = cache(is_fixed_camera)

    @property
    def looks(self) -> str | None:
        """All of the sentence that a crop can show. None for an action, which frames judge."""
        request = self._things.request(self._query.text) if self._query.text else None
        return request.looks if request and not request.acts else None

    def query_vector(self, footage: Footage) -> Embedding | None:
        """Crops are ranked by their product with this. None for a moment in which nothing moves."""
        if self._query.text:
            return self._things.query_vector(self._query.text)
        if isinstance(moment := self._example, Hit):
            tracks = footage.stored_tracks(moment.recording, moment.span)
            if tracks is None and not self._query.quick:
                tracks = self._from_file(moment.recording, moment.span, footage)
            self._example = self._things.like(tracks, moment.span) if tracks else None
        assert not isinstance(self._example, Hit)
        return self._example

    def wants(self, stretch: Stretch, footage: Footage) -> bool:
        if not self._scorer.takes(stretch.features):  # first, since reading the sentence costs more
            return False
        if self._query.text:
            if is_unread(self._query.text):
                warn(
                    f"Direction and pace are read only in English, {', '.join(glossaries())}. "
                    "If the sentence has either, ask again in one of those."
                )
            return self._things.wants(self._query.text, stretch.features)
        return self.query_vector(footage) is not None

    def tracks(
        self, stretch: Stretch, footage: Footage, *, fetch: bool
    ) -> tuple[Tracks | None, bool]:
        """Also whether `fetch` might give some that were not had without it."""
        recording, span = stretch.recording, stretch.span
        tracks = footage.stored_tracks(recording, span)
        if not (tracks or self._query.quick) and footage.may_track(recording):
            if not fetch:
                return None, True
            tracks = stretch.tracks(lambda: self._from_file(recording, span, footage))
        request = self._things.request(self._query.text) if self._query.text else None
        if not tracks and request and (request.motion.heading or request.motion.edge):
            warn("Direction was not checked where the camera moves or its tracks are not known.")
        return tracks, False

    def locate(
        self,
        stretch: Stretch,
        tracks: Tracks | None,
        top: int,
        by_frames: ByFrames,
        footage: Footage,
    ) -> list[ScoredSpan]:
        sentence = self._query.text
        if sentence and tracks:
            return self._things.locate(sentence, top, stretch.features, tracks, by_frames)
        if sentence:
            return self._without_tracks(sentence, stretch, by_frames(sentence, top), footage)
        if (example := self.query_vector(footage)) is None:
            return by_frames(sentence, top)
        alike = self._things.locate_like(example, tracks, top) if tracks else []
        if self._query.span:  # its own frames would find the empty road
            params = self._scorer.params
            return alike if tracks else locate_similar(stretch.features, example, params, top)
        return max(alike, by_frames(None, top), key=lambda spans: spans[0].score if spans else 0)

    def least_worth_a_look(
        self, stretch: Stretch, tracks: Tracks | None, footage: Footage
    ) -> float:
        """Where nothing moves, a close look would see only what the index saw."""
        if tracks:
            return 0 if tracks.camera_moves or any(t.moves for t in tracks.tracks) else MATCH_SCORE
        # One segment can still hide something small, which matters if the sentence names a thing.
        return HOPELESS * (len(stretch.features.times) == 1 and not self.wants(stretch, footage))

    def shows_unwanted(self, track: Track) -> float | None:
        return self._things.shows(str(self._query.without), track)

    def _without_tracks(
        self, sentence: str, stretch: Stretch, framed: list[ScoredSpan], footage: Footage
    ) -> list[ScoredSpan]:
        if not self._scorer.takes(stretch.features) or self._things.request(sentence):
            return framed
        if not self._is_fixed(stretch, footage):
            return framed
        return self._things.in_scenery(sentence, stretch.features, framed)

    def _is_fixed(self, stretch: Stretch, footage: Footage) -> bool:
        if not footage.may_track(stretch.recording):
            return footage.stored_tracks(stretch.recording, stretch.span) is not None
        with suppress(VidwhenError):  # the close look tells of a file that cannot be read
            return self._is_fixed_camera(Path(stretch.recording.path))
        return False

    def _from_file(self, recording: Recording, span: Span, footage: Footage) -> Tracks | None:
        path = Path(recording.path)
        try:
            if footage.may_track(recording) and self._is_fixed_camera(path):
                return track_video(path, self._encoder, *span, footage.progress)
        except VidwhenError as error:
            if is_disk_full(error.__cause__ or error):
                raise
            warn(f"{error} Until then, {path.name} is searched by whole frames alone.")
        return None
