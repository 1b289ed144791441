"""Sentences against one video: the whole path, as `find` takes it."""

import math
import os
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from vidwhen.core.errors import SoundOnly, VidwhenError
from vidwhen.core.files import require_file
from vidwhen.core.progress import Progress, silent
from vidwhen.core.sentence import check_sentence
from vidwhen.core.spans import Moment
from vidwhen.features.encoded import EncodedVideo, encode_video
from vidwhen.features.quality import DEFAULT_QUALITY, quality_named
from vidwhen.localize.zero_shot.localizer import similarity_curve
from vidwhen.localize.zero_shot.query_bank import query_bank
from vidwhen.media.fingerprint import fingerprint_file
from vidwhen.runtime.onnx import worker_count
from vidwhen.search.batch import as_moments
from vidwhen.search.options import ModelOptions, for_raw_video
from vidwhen.speech.cues import within
from vidwhen.speech.text_match import Phrase, stems
from vidwhen.speech.transcripts import all_cues
from vidwhen.speech.whisper import fetch_whisper

MAX_TOP = 1_000


@dataclass(frozen=True)
class Options:
    top: int
    choices: ModelOptions
    start: float = 0
    end: float = math.inf
    speech: bool = False

    def __post_init__(self) -> None:
        if not 1 <= self.top <= MAX_TOP:
            raise VidwhenError(f"Cannot list {self.top} moments. Ask for 1 to {MAX_TOP:,}.")
        if not 0 <= self.start < self.end:
            raise VidwhenError(
                f"Cannot search from {self.start:g} s to {self.end:g} s. "
                "Choose a start of 0 or more and a later end."
            )
        quality_named(self.choices.quality or DEFAULT_QUALITY)


@dataclass(frozen=True)
class Answer:
    query: str
    moments: list[Moment]

    @property
    def found(self) -> bool:
        return any(moment.found for moment in self.moments)


class VideoSearch:
    """Making one watches the video, unless its features are cached."""

    def __init__(self, video: Path, options: Options, progress: Progress = silent) -> None:
        self._options, self._progress = options, progress
        self._video = os.path.abspath(video)
        self.footage: EncodedVideo | None = None
        """None for a recording of sound alone."""
        if options.speech:
            require_file(video)
            fetch_whisper()  # a missing extra is said before the video is watched
        try:
            localizer, self._encoder, quality = for_raw_video(options.choices, video, progress)
            self.footage = encode_video(
                video, self._encoder, quality_named(quality), options.start, options.end, progress
            )
        except SoundOnly:
            from vidwhen.media.sound import probe_sound

            digest, info = fingerprint_file(video, progress).digest, probe_sound(video)
            lines = all_cues(video, digest, info, options.speech, progress)
            if not (lines or options.speech):
                raise
        else:
            self._locate = localizer(self.footage.features)
            info = self.footage.info
            lines = all_cues(video, self.footage.digest, info, options.speech, progress)
        self._lines = within(lines, options.start, min(options.end, info.duration))
        self._words = stems([line.text for line in self._lines]) if self._lines else []

    def answer(self, sentences: Sequence[str]) -> list[Answer]:
        answers = []
        pool = ThreadPoolExecutor(worker_count())
        try:
            with self._progress("Answering", len(sentences)) as advance:
                for answer in pool.map(self._answer, sentences):
                    answers.append(answer)
                    advance(1)
        finally:
            pool.shutdown(cancel_futures=True)
        return answers

    def curve(self, sentence: str) -> NDArray[np.float64]:
        """How well each segment of `footage.features` fits the sentence."""
        assert self.footage
        return similarity_curve(
            self.footage.features, self._encoder.embed_text(sentence), query_bank(self._encoder)
        )

    def _answer(self, sentence: str) -> Answer:
        check_sentence(sentence)
        top = self._options.top
        moments = (
            Phrase(sentence).moments(self._video, self._lines, self._words) if self._lines else []
        )
        if self.footage:
            moments += as_moments(self._video, self._locate(sentence, top))
        return Answer(sentence, sorted(moments, key=lambda moment: -moment.score)[:top])
