"""Finding the prepared verifier, and downloading and preparing it on first use."""

import threading
from functools import lru_cache, partial
from pathlib import Path

from vidwhen.core.progress import Progress, silent
from vidwhen.runtime.download import WEIGHTS, ModelKind, find_source
from vidwhen.runtime.integrity import is_intact
from vidwhen.runtime.prepared import prepare_once, prepared_folder
from vidwhen.verifier.frames import Verifier
from vidwhen.verifier.model import VOCABULARY, SmolVlm

FORMAT = 1
"""Raise this when a change to the graphs, the prompt or the frames would change an answer."""

VERIFIER = ModelKind(
    default="HuggingFaceTB/SmolVLM2-500M-Video-Instruct",
    revision="4cde9d208e19519c36917aa170fffc7e381aa0ad",
    variable="VIDWHEN_VERIFIER",
    setting="VIDWHEN_VERIFIER",
    files=("config.json", "preprocessor_config.json", VOCABULARY, WEIGHTS),
)


_loading = threading.Lock()  # or each thread would load a copy of its own


def is_prepared() -> bool:
    """Whether `load_verifier` has nothing to download."""
    return any(is_intact(verifier_folder(precision)) for precision in ("int8", "float32"))


def verifier_folder(precision: str) -> Path:
    """Where its prepared form is, or will be."""
    folder = prepared_folder("verifiers", find_source(None, VERIFIER), FORMAT)
    return folder.with_name(f"{folder.name}-{precision}")


def load_verifier(precision: str, progress: Progress = silent) -> Verifier:
    """`precision` is the encoder's, whose preparation tried 8-bit products on this machine."""
    folder = verifier_folder(precision)
    with _loading:
        if not is_intact(folder):
            from vidwhen.verifier.prepare import prepare  # slow to import

            _open.cache_clear()  # lets go of the damaged files
            write = partial(prepare, quantised=precision == "int8", progress=progress)
            prepare_once(folder, find_source(None, VERIFIER), write, progress)
        return _open(folder)


@lru_cache(maxsize=1)
def _open(folder: Path) -> Verifier:
    return Verifier(SmolVlm(folder))
