"""One video as the footage to search."""

import math
import os
from collections.abc import Iterable, Iterator, Sequence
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
from vidwhen.features.encoded import EncodedVideo, encode_video, uncached_seconds
from vidwhen.media.fingerprint import fingerprint_file
from vidwhen.media.time_of_day import start_of_file
from vidwhen.screen_text.matching import ScreenIndex, ScreenPhrase
from vidwhen.screen_text.reading import screen_texts
from vidwhen.screen_text.sighting import ScreenText
from vidwhen.search import pipeline
from vidwhen.search.footage import Footage, Stretch, Window
from vidwhen.search.hit import Hit
from vidwhen.search.options import ModelOptions, for_raw_video
from vidwhen.search.plan import Models, QueryPlan
from vidwhen.search.query import Query
from vidwhen.search.reading import Reading
from vidwhen.search.sounds import warn_if_not_listened_to
from vidwhen.search.speech import RecordingSpeech, warn_if_unheard
from vidwhen.sounds.listening import Sounds, sounds_in, was_listened_to
from vidwhen.speech.cues import Cue, within
from vidwhen.speech.transcripts import all_cues


class VideoFootage(Footage):
    """What is prepared for a window is kept, so that sentences share it."""

    def __init__(
        self,
        recording: Recording,
        features: VideoFeatures | None,
        cues: Sequence[Cue] = (),
        region: Region | None = None,
        period: Period | None = None,
        progress: Progress = silent,
        texts: Sequence[ScreenText] = (),
        sounds: Sounds | None = None,
    ) -> None:
        super().__init__(period or Period(), region, progress)
        self._recording, self._features, self._cues = recording, features, cues
        self._speech = RecordingSpeech(recording, cues, progress)
        self._screen = ScreenIndex(texts, region)
        self.sounds = sounds
        self._stretches: dict[Window, list[Stretch]] = {}

    def recordings(self) -> list[Recording]:
        return [self._recording]

    def extent(self, recording: Recording) -> Span | None:
        features = self._features
        return (float(features.edges[0]), float(features.edges[-1])) if features else None

    def features(self, recording: Recording, span: Span) -> list[VideoFeatures]:
        return [self._features.between(*span)] if self._features else []

    def stretches(self, window: Window) -> list[Stretch]:
        if window not in self._stretches:
            self._stretches.setdefault(window, super().stretches(window))
        return self._stretches[window]

    def said(self, sentence: str, every: bool) -> Iterable[Hit]:
        return self._speech.hits(sentence)

    def written(self, sentence: str, every: bool) -> Iterable[Hit]:
        moments = ScreenPhrase(sentence).moments("", self._screen) if self._screen.texts else []
        return [Hit.of(self._recording, moment) for moment in moments]

    def listened(self, probe: object) -> Iterator[tuple[Recording, Sounds]]:
        return iter([(self._recording, self.sounds)] if self.sounds else [])

    def is_heard(self, recording: Recording) -> bool:
        return bool(self._cues)


@dataclass(frozen=True)
class Part:
    """What of a video is searched."""

    span: Span = (0, math.inf)
    region: Region | None = None
    period: Period = field(default_factory=Period)
    start: Start | None = None
    """When it began, in place of what the file says."""
    subtitles: str | None = None
    """The only track of them."""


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
            language, track = reading.language, part.subtitles
            return all_cues(path, digest, info, speech, progress, language, subtitles=track)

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
            if not (cues or speech or reading.sounds or was_listened_to(recording.digest)):
                raise
        else:
            recording, cues = self.video.recording, cues_of(self.video.recording)
        self.recording = replace(recording, start=_start(path, recording.digest, part))
        span = _narrowed(path, part, self.recording.start, recording.info.duration)
        self._unheard = not (cues or speech)
        cues = within(cues, span[0], min(span[1], recording.info.duration))
        features = self.video.features if self.video else None
        texts = screen_texts(self.recording, span, read=reading.screen_text, progress=progress)
        sounds = sounds_in(self.recording, span, listen_now=reading.sounds, progress=progress)
        self._footage = VideoFootage(
            self.recording, features, cues, part.region, part.period, progress, texts, sounds
        )

    def answer(self, query: Query, top: int) -> Answer:
        plan = QueryPlan(query, self.models, self._open_example)
        if self._unheard:
            warn_if_unheard(self.recording, query.text)
        if self._footage.sounds is None:
            warn_if_not_listened_to(self.recording, plan)
        return pipeline.answer(self._footage, plan, slice(0, top))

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
