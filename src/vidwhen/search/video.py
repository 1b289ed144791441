"""One video as the footage to search. It is small enough to localize in whole."""

import itertools
import math
import os
from collections.abc import Iterator, Sequence
from pathlib import Path

from vidwhen.core.errors import SoundOnly
from vidwhen.core.files import require_file
from vidwhen.core.progress import Progress, silent
from vidwhen.core.spans import Moment, Span
from vidwhen.core.video import Recording, VideoFeatures
from vidwhen.encoders.base import Encoder
from vidwhen.features.encoded import EncodedVideo, encode_video
from vidwhen.media.fingerprint import fingerprint_file
from vidwhen.search.hit import Hit, Stretch
from vidwhen.search.options import ModelOptions, for_raw_video
from vidwhen.search.pipeline import search
from vidwhen.search.plan import Models, QueryPlan
from vidwhen.search.query import Query
from vidwhen.search.verify import RERANKED, Verification
from vidwhen.speech.cues import Cue, within
from vidwhen.speech.text_match import Phrase, stems
from vidwhen.speech.transcripts import all_cues
from vidwhen.speech.whisper import fetch_whisper

_SPARE_SPANS = 100  # asked for beyond `top`, where some may be excluded


class VideoRetriever:
    """A `Retriever` whose one stretch is all the features that it is given."""

    max_overlap = 1.0  # a localizer's spans are distinct already

    def __init__(
        self, recording: Recording, features: VideoFeatures | None, cues: Sequence[Cue] = ()
    ) -> None:
        self._recording, self._cues = recording, cues
        self._stretches = [Stretch(recording, features)] if features else []
        self._words = stems([cue.text for cue in cues]) if cues else []

    def retrieve(self, plan: QueryPlan) -> Iterator[Stretch]:
        return iter(self._stretches)

    def spoken(self, sentence: str) -> list[Hit]:
        said = Phrase(sentence).moments("", self._cues, self._words) if self._cues else []
        return [Hit.of(self._recording, moment) for moment in said]

    def corpus_seconds(self) -> float:
        return 0

    def best(
        self, plan: QueryPlan, top: int, encoder: Encoder | None = None, progress: Progress = silent
    ) -> list[Moment]:
        """They can be verified only if `encoder`, which made the features, is given."""
        if not (plan.query.verify and plan.query.text and encoder):
            return [hit.to_moment() for hit in self.hits(plan, top)]
        stage = Verification(encoder, self.features_of, progress)
        page = stage.page(self.hits(plan, max(top, RERANKED)), slice(0, top), plan.query.text)
        return [hit.to_moment() for hit in page]

    def hits(self, plan: QueryPlan, top: int) -> list[Hit]:
        spare = _SPARE_SPANS if plan.query.without or plan.example else 0
        return list(itertools.islice(search(self, plan, top + spare), top))

    def features_of(self, hit: Hit) -> VideoFeatures:
        return self._stretches[0].features.between(*hit.span)


class VideoSearch:
    """Making one encodes that span of the video, unless its features are cached."""

    def __init__(
        self,
        path: Path,
        options: ModelOptions,
        progress: Progress,
        span: Span = (0, math.inf),
        speech: bool = False,
    ) -> None:
        self._progress = progress
        self.video: EncodedVideo | None = None
        """None for a recording of sound alone."""
        if speech:
            require_file(path)
            fetch_whisper(progress)  # a missing extra is said before the video is watched
        try:
            self.models, self._encoder, self._quality = for_raw_video(options, path, progress)
            self.video = encode_video(path, self._encoder, self._quality, *span, progress)
        except SoundOnly:
            self.models, self.recording = Models(None), _open_sound(path, progress)
            cues = all_cues(path, self.recording.digest, self.recording.info, speech, progress)
            if not (cues or speech):
                raise
        else:
            self.recording = self.video.recording
            cues = all_cues(path, self.recording.digest, self.recording.info, speech, progress)
        cues = within(cues, span[0], min(span[1], self.recording.info.duration))
        features = self.video.features if self.video else None
        self._retriever = VideoRetriever(self.recording, features, cues)

    def answer(self, query: Query, top: int) -> list[Moment]:
        plan = QueryPlan(query, self.models, self._open_example)
        encoder = self._encoder if self.video else None
        return self._retriever.best(plan, top, encoder, self._progress)

    def _open_example(self, path: Path, span: Span) -> EncodedVideo:
        return encode_video(path, self._encoder, self._quality, *span, self._progress)


def _open_sound(path: Path, progress: Progress) -> Recording:
    from vidwhen.media.sound import probe_sound  # a cached video never loads FFmpeg

    digest = fingerprint_file(path, progress).digest
    return Recording(digest, os.path.abspath(path), False, probe_sound(path))
