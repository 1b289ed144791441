"""Sentences against one video: the whole path, as `find` takes it."""

import math
import os
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from vidwhen.core.errors import VidwhenError
from vidwhen.core.progress import Progress, silent
from vidwhen.core.sentence import check_sentence
from vidwhen.core.spans import Moment
from vidwhen.encoders.runtime import worker_count
from vidwhen.features.footage import Footage, load_footage
from vidwhen.features.quality import DEFAULT_QUALITY, quality_named
from vidwhen.localize.batch import as_moments
from vidwhen.localize.setup import Choices, for_raw_video
from vidwhen.localize.training_free import TrainingFreeLocalizer

MAX_TOP = 1_000


@dataclass(frozen=True)
class Options:
    top: int
    choices: Choices
    start: float = 0
    end: float = math.inf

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
        return self.moments[0].found


class VideoSearch:
    """Making one watches the video, unless its features are cached."""

    def __init__(self, video: Path, options: Options, progress: Progress = silent) -> None:
        self._options, self._progress = options, progress
        localizer, self._encoder, quality = for_raw_video(options.choices, video, progress)
        self.footage: Footage = load_footage(
            video,
            self._encoder,
            quality_named(quality),
            options.start,
            options.end,
            progress,
        )
        self._locate = localizer(self.footage.features)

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
        """How well each run of `footage.features` fits the sentence."""
        localizer = TrainingFreeLocalizer(self.footage.features, self._encoder.bank)
        return localizer.curve(self._encoder.encode_text(sentence))

    def _answer(self, sentence: str) -> Answer:
        check_sentence(sentence)
        video = os.path.abspath(self.footage.path)
        return Answer(sentence, as_moments(video, self._locate(sentence, self._options.top)))
