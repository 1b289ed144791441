"""Finding the prepared sentence encoder, and downloading and preparing it on first need."""

import threading
from functools import lru_cache, partial
from pathlib import Path

from vidwhen.core.progress import Progress, silent
from vidwhen.encoders.sentences.encoder import SentenceEncoder
from vidwhen.encoders.sentences.source import SENTENCE_ENCODER
from vidwhen.runtime.download import find_source
from vidwhen.runtime.integrity import is_intact
from vidwhen.runtime.prepared import prepare_once, prepared_folder

FORMAT = 1
"""Raise this when what is prepared changes."""

_loading = threading.Lock()  # or each thread would load a copy of its own


def sentence_encoder_folder() -> Path:
    """Where its prepared form is, or will be."""
    return prepared_folder("encoders", find_source(None, SENTENCE_ENCODER), FORMAT)


def load_sentence_encoder(progress: Progress = silent) -> SentenceEncoder:
    folder = sentence_encoder_folder()
    with _loading:
        if not is_intact(folder):
            from vidwhen.encoders.sentences.prepare import prepare  # slow to import

            _open.cache_clear()  # lets go of the damaged files
            source = find_source(None, SENTENCE_ENCODER)
            prepare_once(folder, source, partial(prepare, progress=progress), progress)
        return _open(folder)


@lru_cache(maxsize=1)
def _open(folder: Path) -> SentenceEncoder:
    return SentenceEncoder(folder)
