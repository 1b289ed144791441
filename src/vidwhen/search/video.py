"""One video as the footage to search. It is ranked whole, and listed a window at a time."""

import itertools
import math
import os
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from vidwhen.core.errors import SoundOnly, VidwhenError
from vidwhen.core.files import require_file
from vidwhen.core.period import Period
from vidwhen.core.progress import Progress, silent
from vidwhen.core.region import Region
from vidwhen.core.spans import Answer, Span
from vidwhen.core.start import Start, later
from vidwhen.core.video import Recording, VideoFeatures
from vidwhen.encoders.base import Encoder
from vidwhen.features.encoded import EncodedVideo, encode_video, uncached_seconds
from vidwhen.media.fingerprint import fingerprint_file
from vidwhen.media.time_of_day import start_of_file
from vidwhen.screen_text.matching import ScreenIndex, ScreenPhrase
from vidwhen.screen_text.reading import screen_texts
from vidwhen.screen_text.sighting import ScreenText
from vidwhen.search import answer
from vidwhen.search.hit import Hit, Stretch
from vidwhen.search.listing import DuringPeriod, Footage, candidates, windows
from vidwhen.search.options import ModelOptions, for_raw_video
from vidwhen.search.pipeline import fuse, search
from vidwhen.search.plan import Models, QueryPlan
from vidwhen.search.query import Query
from vidwhen.search.reading import Reading
from vidwhen.search.speech import RecordingSpeech, warn_if_unheard
from vidwhen.search.verify import RERANKED, Verification
from vidwhen.speech.cues import Cue, within
from vidwhen.speech.transcripts import all_cues

_SPARE_SPANS = 100  # asked for beyond `top`, where some may be excluded


class VideoRetriever:
    """`Footage` whose one stretch is all the features that it is given."""

    max_overlap = 1.0  # a localizer's spans are distinct already

    def __init__(
        self,
        recording: Recording,
        features: VideoFeatures | None,
        cues: Sequence[Cue] = (),
        region: Region | None = None,
        period: Period | None = None,
        progress: Progress = silent,
        texts: Sequence[ScreenText] = (),
    ) -> None:
        self._recording, self._cues = recording, cues
        self._stretches = [Stretch(recording, features, region=region)] if features else []
        self._period = period
        self._speech = RecordingSpeech(recording, cues, progress)
        self._screen = ScreenIndex(texts, region)

    def retrieve(self, plan: QueryPlan) -> Iterator[Stretch]:
        return iter(self._stretches)

    def every_stretch(self) -> Iterator[Stretch]:
        for whole in self._stretches:
            features = whole.features
            parts = windows((float(features.edges[0]), float(features.edges[-1])))
            if len(parts) == 1:
                yield whole  # what was prepared for it is shared
                continue
            for core, span in parts:
                yield Stretch(whole.recording, features.between(*span), core, whole.region)

    def worded(self, sentence: str) -> Iterator[Hit]:
        written = ScreenPhrase(sentence).moments("", self._screen) if self._screen.texts else []
        return fuse(self._speech.hits(sentence), (Hit.of(self._recording, own) for own in written))

    def corpus_seconds(self) -> float:
        return 0

    def best(
        self, plan: QueryPlan, top: int, encoder: Encoder | None = None, progress: Progress = silent
    ) -> Answer:
        """Or every match, if the query says so.

        They can be verified only if `encoder`, which made the features, is given.
        """
        query, verifier = plan.query, None
        if query.verify and encoder:
            verifier = Verification(encoder, self.features_of, progress, query.region)
        if query.all:
            return answer.every_match(candidates(self._footage(plan), plan), query, verifier)
        ranking = answer.Ranking(lambda: self._ranked(plan, max(top, RERANKED * query.verify) + 1))
        return answer.page(ranking.first, slice(0, top), query, verifier)

    def hits(self, plan: QueryPlan, top: int) -> list[Hit]:
        return list(itertools.islice(self._ranked(plan, top), top))

    def features_of(self, hit: Hit) -> VideoFeatures:
        return self._stretches[0].features.between(*hit.span)

    def _ranked(self, plan: QueryPlan, top: int) -> Iterator[Hit]:
        spare = _SPARE_SPANS if plan.query.without or plan.example else 0
        return search(self._footage(plan), plan, top + spare)

    def _footage(self, plan: QueryPlan) -> Footage:
        plan.is_heard = lambda _: bool(self._cues)
        return DuringPeriod(self, self._period) if self._period else self


@dataclass(frozen=True)
class Part:
    """What of a video is searched."""

    span: Span = (0, math.inf)
    region: Region | None = None
    period: Period = field(default_factory=Period)
    start: Start | None = None
    """When it began, in place of what the file says."""


class VideoSearch:
    """Making one encodes that part of the video, unless its features are cached."""

    def __init__(
        self,
        path: Path,
        options: ModelOptions,
        progress: Progress,
        part: Part,
        reading: Reading,
    ) -> None:
        self._progress, span = progress, part.span
        self.video: EncodedVideo | None = None
        """None for a recording of sound alone."""
        require_file(path)
        reading.prepare(progress)
        speech = reading.speech

        def cues_of(recording: Recording) -> list[Cue]:
            digest, info = recording.digest, recording.info
            return all_cues(path, digest, info, speech, progress, reading.language)

        try:
            self.models, self._encoder, quality = for_raw_video(options, path, progress)
            self._quality = quality.within(part.region)
            if part.period:
                info, _ = uncached_seconds(path, self._encoder, self._quality, *span, progress)
                began = _start(path, fingerprint_file(path, progress).digest, part)
                span = _narrowed(path, part, began, info.duration)
            self.video = encode_video(path, self._encoder, self._quality, *span, progress)
        except SoundOnly:
            if part.region:
                raise SoundOnly(f"{path}: has only sound, so it has no region.") from None
            self.models, recording = Models(None), _open_sound(path, progress)
            cues = cues_of(recording)
            if not (cues or speech):
                raise
        else:
            recording, cues = self.video.recording, []
            if not part.region:  # what is said is in no part of the picture
                cues = cues_of(recording)
        self.recording = replace(recording, start=_start(path, recording.digest, part))
        span = _narrowed(path, part, self.recording.start, recording.info.duration)
        self._unheard = not (cues or speech or part.region)
        cues = within(cues, span[0], min(span[1], recording.info.duration))
        features = self.video.features if self.video else None
        texts = screen_texts(self.recording, span, read=reading.screen_text, progress=progress)
        self._retriever = VideoRetriever(
            self.recording, features, cues, part.region, part.period, progress, texts
        )

    def answer(self, query: Query, top: int) -> Answer:
        plan = QueryPlan(query, self.models, self._open_example)
        if self._unheard:
            warn_if_unheard(self.recording, query.text)
        encoder = self._encoder if self.video else None
        return self._retriever.best(plan, top, encoder, self._progress)

    def _open_example(self, path: Path, span: Span) -> EncodedVideo:
        return encode_video(path, self._encoder, self._quality, *span, self._progress)


def _start(path: Path, digest: str, part: Part) -> Start | None:
    return part.start or start_of_file(path, digest)


def _narrowed(path: Path, part: Part, start: Start | None, duration: float) -> Span:
    """The least span that holds all of the part."""
    if not part.period:
        return part.span
    if not (began := start and start.recorded_at):
        if holds := part.period.holds(start, duration):
            return part.span
        raise VidwhenError(
            f"{path}: does not say at what time it was recorded. Give its start with "
            "--recorded-at, or use --from and --to, which count from its first frame."
            if holds is None
            else f"{path}: was recorded on {start and start.day}, outside the times asked for. "
            "Change --since and --until, or give its true start with --recorded-at."
        )
    first, last = part.span
    spans = [(a, b) for a, b in part.period.spans(began, duration) if a < last and first < b]
    if not spans:
        ran = (str(later(began, min(time, duration)))[:19].replace("T", " ") for time in part.span)
        raise VidwhenError(
            f"{path}: runs from {' to '.join(ran)}, outside the times asked for. "
            "Change --since and --until, or give its true start with --recorded-at."
        )
    return max(spans[0][0], first), min(spans[-1][1], last)


def _open_sound(path: Path, progress: Progress) -> Recording:
    from vidwhen.media.sound import probe_sound  # a cached video never loads FFmpeg

    digest = fingerprint_file(path, progress).digest
    return Recording(digest, os.path.abspath(path), False, probe_sound(path))
