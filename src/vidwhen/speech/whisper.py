"""Which Whisper is chosen, and downloading and preparing it on first use."""

from functools import partial
from pathlib import Path

from vidwhen.core.extras import require_extra
from vidwhen.core.progress import Progress, silent
from vidwhen.runtime.download import WEIGHTS, ModelKind, find_source
from vidwhen.runtime.integrity import is_intact

WHISPER = ModelKind(
    default="openai/whisper-base",
    revision="e37978b90ca9030d5170a5c07aadb050351a65bb",
    variable="VIDWHEN_WHISPER",
    setting="VIDWHEN_WHISPER",
    files=("*.json", "merges.txt", WEIGHTS),
    unwanted_files=("model.*.safetensors",),  # large-v3's second copy, in float32
)
RATE = 16_000
FORMAT = 2
"""Of the prepared folder."""


def whisper_name(language: str | None = None) -> str:
    """What a library records of a transcript's maker."""
    return find_source(None, WHISPER).fingerprint() + language_suffix(language)


def language_suffix(language: str | None) -> str:
    return f" in {language}" if language else ""


def whisper_folder() -> Path:
    """Where its prepared form is, or will be."""
    from vidwhen.runtime.prepared import prepared_folder

    return prepared_folder("whisper", find_source(None, WHISPER), FORMAT)


def fetch_whisper(progress: Progress = silent) -> Path:
    """Its prepared folder. Only the first call uses the network."""
    require_extra("speech", "Transcribing needs Whisper", "ctranslate2", "faster_whisper")
    if not is_intact(folder := whisper_folder()):
        from vidwhen.runtime.prepared import prepare_once
        from vidwhen.speech.convert import convert

        write = partial(convert, progress=progress)
        prepare_once(folder, find_source(None, WHISPER), write, progress)
    return folder
