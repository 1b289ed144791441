"""Whisper, through faster-whisper: up to half a minute of one voice to timed words."""

import json
from dataclasses import replace
from functools import lru_cache
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

import vidwhen.runtime.onnx  # noqa: F401  (turns off the telemetry of what runs the detector)

# isort: split
import ctranslate2
from faster_whisper import BatchedInferencePipeline, WhisperModel
from faster_whisper.vad import VadOptions, get_speech_timestamps

from vidwhen.core.errors import VidwhenError
from vidwhen.runtime.cpu import core_count
from vidwhen.speech.convert import SETTINGS
from vidwhen.speech.cues import Word
from vidwhen.speech.languages import language_code
from vidwhen.speech.voices import Samples, step_levels
from vidwhen.speech.whisper import RATE, WHISPER

Runs = NDArray[np.float64]
"""[runs, 2]: the start and end of each stretch of speech, in seconds."""

_VAD = VadOptions(threshold=0.4, neg_threshold=0.2, min_silence_duration_ms=200, speech_pad_ms=250)
_LEAST_MEAN_LOG_PROBABILITY, _MOST_COMPRESSION_RATIO = -1.0, 2.4  # Whisper's defaults
_UNHEARD_SECONDS = 1.5
_STRAY_SECONDS = 0.4  # a word that ends this near a pause is taken to reach it
_USUAL_LEVEL, _MOST_GAIN = 0.1, 100.0
_TELLING_SECONDS = 4.0  # from less speech, a language is often guessed wrong
_MOST_WORKERS = 4


class Whisper:
    """The speech recogniser, from its prepared folder. `workers` threads may use it at once."""

    def __init__(self, folder: Path) -> None:
        self.workers = min(core_count(), _MOST_WORKERS)
        ctranslate2.set_random_seed(0)
        threads = core_count() // self.workers
        self._model = WhisperModel(
            str(folder), "cpu", cpu_threads=threads, num_workers=self.workers
        )
        settings = json.loads((folder / SETTINGS).read_bytes())
        is_multilingual = self._model.model.is_multilingual
        self._languages = settings["languages"] if is_multilingual else ["en"]
        tuned_for = language_code((settings["language"] or "").strip("<|>"))
        self._only_language = tuned_for if is_multilingual else "en"

    def fixed_language(self, named: str | None) -> str | None:
        """The language to transcribe in, or None if it is to be detected."""
        if named and named not in self._languages:
            raise VidwhenError(
                f"This Whisper does not know the language {named}. "
                f"Name another checkpoint in {WHISPER.variable}."
            )
        return named or self._only_language

    def transcribe(self, voice: Samples, language: str | None, likely: str | None) -> list[Word]:
        """In `language`. Without one, it is detected, unless little is said and one is `likely`."""
        if not len(runs := speech_runs(voice := _audible(voice))):
            return []
        options = {
            "language": language or likely or "en",
            # This, unlike naming no language, detects it without encoding the sound twice.
            "multilingual": not language and (not likely or _is_telling(runs)),
            "beam_size": 1,
            "word_timestamps": True,
            "vad_filter": True,
            "vad_parameters": _VAD,
        }
        # One greedy pass takes two thirds of the time of the full decoding, and is usually enough.
        segments = list(BatchedInferencePipeline(self._model).transcribe(voice, **options)[0])
        if not _is_complete(segments, runs):
            full = {"best_of": 1, "condition_on_previous_text": False}
            segments = list(self._model.transcribe(voice, **options, **full)[0])
        words = [word for segment in segments for word in segment.words]
        return _fitted([Word(word.start, word.end, word.word) for word in words], runs)

    def main_language(self, voice: Samples) -> str | None:
        """None if too little is said to tell."""
        if not _is_telling(speech_runs(voice := _audible(voice))):
            return None
        return str(self._model.detect_language(voice)[0])


@lru_cache(maxsize=1)
def load_whisper(folder: Path) -> Whisper:
    return Whisper(folder)


def _audible(voice: Samples) -> Samples:
    """The voice activity detector misses one that was recorded very low."""
    gain = np.clip(_USUAL_LEVEL / max(float(step_levels(voice).max()), 1e-9), 1, _MOST_GAIN)
    return voice * np.float32(gain)


def speech_runs(voice: Samples) -> Runs:
    runs = get_speech_timestamps(voice, replace(_VAD, speech_pad_ms=0))
    return np.array([(run["start"] / RATE, run["end"] / RATE) for run in runs]).reshape(-1, 2)


def _is_telling(runs: Runs) -> bool:
    return bool(np.diff(runs).sum() >= _TELLING_SECONDS)


def _is_complete(segments: list[Any], runs: Runs) -> bool:
    """Whether it reaches the end of the speech, is sure enough, and does not loop."""
    reached = max((word.end for segment in segments for word in segment.words), default=0)
    return reached > runs[-1, 1] - _UNHEARD_SECONDS and all(
        segment.avg_logprob >= _LEAST_MEAN_LOG_PROBABILITY
        and segment.compression_ratio <= _MOST_COMPRESSION_RATIO
        for segment in segments
    )


def _fitted(words: list[Word], runs: Runs) -> list[Word]:
    """Whisper ends a sentence about 0.2 s early, and a cut there would lose its last sound."""
    starts, ends = runs.T
    homes = [np.argmax(np.minimum(ends, w.end) - np.maximum(starts, w.start)) for w in words]
    fitted = []
    for number, (word, run) in enumerate(zip(words, homes, strict=True)):
        start, end = np.clip([word.start, word.end], starts[run], ends[run])
        if homes[number - 1 : number] != [run] and start - starts[run] < _STRAY_SECONDS:
            start = starts[run]
        if homes[number + 1 : number + 2] != [run] and ends[run] - end < _STRAY_SECONDS:
            end = ends[run]
        fitted.append(Word(float(start), float(end), word.text))
    return fitted
