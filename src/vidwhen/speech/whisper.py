"""Speech to timed lines, by Whisper."""

import hashlib
import os
import zlib
from contextlib import suppress
from functools import lru_cache
from importlib import util
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from vidwhen.core.errors import VidwhenError
from vidwhen.core.files import atomic_write, cache_home
from vidwhen.core.progress import Progress, silent
from vidwhen.runtime.cpu import core_count
from vidwhen.runtime.download import WEIGHTS, ModelKind, find_source
from vidwhen.speech.cues import Cue

WHISPER = ModelKind(
    default="openai/whisper-base",
    revision="e37978b90ca9030d5170a5c07aadb050351a65bb",
    variable="VIDWHEN_WHISPER",
    setting="VIDWHEN_WHISPER",
    files=("*.json", "merges.txt", WEIGHTS),
    unwanted_files=("model.*.safetensors",),  # large-v3's second copy, in float32
)
RATE = 16_000
WINDOW_SECONDS = 30

# Whisper's thresholds for a window with no speech in it, and for text that loops.
_NO_SPEECH, _LEAST_LOG_CHANCE, _MOST_COMPRESSIBLE = 0.6, -1.0, 2.4


def whisper_name() -> str:
    return find_source(None, WHISPER).fingerprint()


def fetch_whisper(progress: Progress = silent) -> Path:
    """The checkpoint's folder. Only the first call uses the network."""
    if not all(map(util.find_spec, ("torch", "transformers"))):
        raise VidwhenError(
            "--speech needs Whisper, which the base install leaves out. "
            'In a clone of vidwhen, run: pip install ".[speech]"'
        )
    note = cache_home() / "whisper" / hashlib.sha256(whisper_name().encode()).hexdigest()[:16]
    with suppress(OSError):
        if any((folder := Path(os.fsdecode(note.read_bytes()))).glob("model*.safetensors")):
            return folder
    folder = find_source(None, WHISPER).fetch(progress)
    with atomic_write(note, make_folder=True) as file:
        file.write(os.fsencode(folder))
    return folder


@lru_cache(maxsize=1)
def load_whisper(folder: Path) -> "Whisper":
    return Whisper(folder)


class Whisper:
    """The speech recogniser, loaded from a checkpoint's folder."""

    def __init__(self, folder: Path) -> None:
        os.environ["HF_HUB_DISABLE_TELEMETRY"] = "1"
        import torch
        import transformers

        transformers.logging.set_verbosity_error()
        transformers.logging.disable_progress_bar()
        torch.set_num_threads(core_count())
        try:
            self._processor: Any = transformers.WhisperProcessor.from_pretrained(folder)
            self._model = transformers.WhisperForConditionalGeneration.from_pretrained(
                folder, use_safetensors=True, dtype=torch.float32
            )
        except Exception as error:  # its loaders share no closer base
            raise VidwhenError(
                f"{folder}: cannot be used as Whisper ({str(error)[:200]}). "
                f"Name a complete checkpoint in {WHISPER.variable}."
            ) from error

    def transcribe(self, samples: NDArray[np.float32]) -> list[Cue]:
        """Up to a window of sound. Times count from its first sample."""
        heard = self._processor(
            samples, sampling_rate=RATE, return_tensors="pt", return_attention_mask=True
        )
        output = self._model.generate(
            **heard,
            return_timestamps=True,
            return_segments=True,
            temperature=0.0,
            no_speech_threshold=_NO_SPEECH,
            logprob_threshold=_LEAST_LOG_CHANCE,
        )
        cues, seconds = [], len(samples) / RATE
        for segment in output["segments"][0]:
            text = self._processor.decode(segment["tokens"], skip_special_tokens=True).strip()
            # In characters: counted in bytes, plain Tamil or Georgian would pass for a loop.
            loops = len(text) > _MOST_COMPRESSIBLE * len(zlib.compress(text.encode()))
            start, end = float(segment["start"]), min(float(segment["end"]), seconds)
            if start < end and any(map(str.isalnum, text)) and not loops:
                cues.append(Cue(start, end, text))
        return cues
