"""Whisper on CTranslate2: up to half a minute of speech to timed words."""

import json
import zlib
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import ctranslate2
import numpy as np
import tokenizers
from faster_whisper.feature_extractor import FeatureExtractor
from faster_whisper.tokenizer import Tokenizer
from numpy.typing import NDArray

from vidwhen.core.errors import VidwhenError
from vidwhen.runtime.cpu import core_count
from vidwhen.speech.cues import Word
from vidwhen.speech.languages import language_code
from vidwhen.speech.whisper import RATE, WHISPER

TOKENIZER, SETTINGS = "tokenizer.json", "settings.json"

# These are the defaults of Whisper's own transcribe.py.
_TEMPERATURES = (0.0, 0.2, 0.4, 0.6, 0.8, 1.0)
_NO_SPEECH, _LEAST_LOG_CHANCE, _MOST_COMPRESSIBLE = 0.6, -1.0, 2.4
_MOST_TOKENS = 224

_POSITION_SECONDS = 0.02  # of the encoder's output
_MOST_WORKERS = 4


@dataclass(frozen=True)
class Encoded:
    """A window of speech, as the encoder heard it."""

    states: Any
    samples: int


@dataclass(frozen=True)
class Decoding:
    """One attempt at a window's text."""

    tokens: list[int]
    text: str
    log_chance: float
    """The mean over its tokens."""
    no_speech: float

    @property
    def loops(self) -> bool:
        # In characters: counted in bytes, plain Tamil or Georgian would pass for a loop.
        return len(self.text) > _MOST_COMPRESSIBLE * len(zlib.compress(self.text.encode()))

    @property
    def is_unsure(self) -> bool:
        return self.log_chance < _LEAST_LOG_CHANCE


def decode_with_fallback(decode: Callable[[float], Decoding]) -> Decoding | None:
    """Whisper's rule: a window that loops or is unsure is decoded again, at a higher temperature.

    None if it holds no speech.
    """
    attempts = []
    for temperature in _TEMPERATURES:
        attempts.append(attempt := decode(temperature))
        if attempt.is_unsure and attempt.no_speech > _NO_SPEECH:
            return None
        if not (attempt.loops or attempt.is_unsure):
            return attempt
    return max(attempts, key=lambda own: (not own.loops, own.log_chance))


class Whisper:
    """The speech recogniser, from its prepared folder. `workers` threads may use it at once."""

    def __init__(self, folder: Path) -> None:
        self.workers = min(core_count(), _MOST_WORKERS)
        ctranslate2.set_random_seed(0)
        self._model = ctranslate2.models.Whisper(
            str(folder), inter_threads=self.workers, intra_threads=core_count() // self.workers
        )
        self._spectrogram = FeatureExtractor(feature_size=self._model.n_mels)
        self._pieces = tokenizers.Tokenizer.from_file(str(folder / TOKENIZER))
        settings = json.loads((folder / SETTINGS).read_bytes())
        self._languages = settings["languages"] if self._model.is_multilingual else ["en"]
        self._own_language = language_code((settings["language"] or "").strip("<|>"))

    def fixed_language(self, named: str | None) -> str | None:
        """The language to transcribe in, or None if it is to be detected."""
        if named and named not in self._languages:
            raise VidwhenError(
                f"This Whisper does not know the language {named}. "
                f"Name another checkpoint in {WHISPER.variable}."
            )
        return named or (self._own_language if self._model.is_multilingual else "en")

    def encode(self, samples: NDArray[np.float32]) -> Encoded:
        whole = np.pad(samples, (0, self._spectrogram.n_samples - len(samples)))
        features = np.ascontiguousarray(self._spectrogram(whole, padding=0)[None], np.float32)
        states = self._model.encode(ctranslate2.StorageView.from_array(features))
        return Encoded(states, len(samples))

    def languages(self, window: Encoded) -> dict[str, float]:
        """The chance of each."""
        (chances,) = self._model.detect_language(window.states)
        return {token[2:-2]: chance for token, chance in chances}

    def transcribe(self, window: Encoded, language: str) -> list[Word]:
        """Times count from its first sample. The words may stop short of its end."""
        tokenizer = Tokenizer(self._pieces, self._model.is_multilingual, "transcribe", language)
        decoding = decode_with_fallback(lambda heat: self._decode(window, tokenizer, heat))
        if not (decoding and decoding.tokens):
            return []
        words = self._align(window, tokenizer, decoding.tokens)
        return words[:-1] if len(decoding.tokens) >= _MOST_TOKENS else words  # it was cut off

    def _decode(self, window: Encoded, tokenizer: Any, temperature: float) -> Decoding:
        sampling = {"sampling_topk": 0, "sampling_temperature": temperature} if temperature else {}
        (result,) = self._model.generate(
            window.states,
            [[*tokenizer.sot_sequence, tokenizer.no_timestamps]],
            beam_size=1,
            length_penalty=0,
            return_scores=True,
            return_no_speech_prob=True,
            suppress_tokens=[-1, *tokenizer.non_speech_tokens],  # -1: the checkpoint's own list
            **sampling,
        )
        every = result.sequences_ids[0]
        tokens = [token for token in every if token < tokenizer.eot]
        log_chance = result.scores[0] / (len(every) + 1)
        return Decoding(tokens, tokenizer.decode(tokens), log_chance, result.no_speech_prob)

    def _align(self, window: Encoded, tokenizer: Any, tokens: list[int]) -> list[Word]:
        """By dynamic time warping of the decoder's attention, as Whisper's own timing.py does."""
        frames = window.samples // self._spectrogram.hop_length
        (result,) = self._model.align(window.states, tokenizer.sot_sequence, [tokens], frames)
        rows, positions = np.array(result.alignments).T
        starts = positions[np.flatnonzero(np.diff(rows, prepend=-1))] * _POSITION_SECONDS
        edges = [*starts.tolist(), window.samples / RATE]
        words, first = list[Word](), 0
        for text, own in zip(*tokenizer.split_to_word_tokens(tokens), strict=True):
            words.append(Word(edges[first], edges[first + len(own)], text))
            first += len(own)
        return words
