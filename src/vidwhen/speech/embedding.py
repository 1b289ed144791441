"""Embedding passages, through the cache, and doing without the encoder if it cannot be had."""

import json
import os
import time
import zipfile
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from vidwhen.core.arrays import read_archive
from vidwhen.core.cache import cache_folder, short_key
from vidwhen.core.errors import VidwhenError, warn
from vidwhen.core.files import atomic_write
from vidwhen.core.progress import Progress
from vidwhen.encoders.sentences.source import VARIABLE, is_switched_off
from vidwhen.speech.cues import Cue

if TYPE_CHECKING:
    from vidwhen.encoders.sentences.encoder import SentenceEncoder

Vectors = NDArray[np.float32]

BATCH = 128
"""This many passages are embedded, and kept, at a time."""

_RETRY_SECONDS = 300  # or each search of a server would wait for a network that is not there
_failures: dict[str | None, tuple[float, str]] = {}


def sentence_encoder(progress: Progress) -> "SentenceEncoder | None":
    """None if it is switched off, or with a warning if it cannot be had."""
    if is_switched_off():
        return None
    from vidwhen.encoders.sentences.load import load_sentence_encoder  # loads ONNX Runtime

    choice = os.environ.get(VARIABLE)
    if choice not in _failures or time.monotonic() > _failures[choice][0]:
        try:
            return load_sentence_encoder(progress)
        except VidwhenError as error:
            _failures[choice] = time.monotonic() + _RETRY_SECONDS, str(error)
    warn(f"Speech is searched by its words only, not by its meaning. {_failures[choice][1]}")
    return None


def embed_passages(
    encoder: "SentenceEncoder", digest: str, passages: Sequence[Cue], *, keep: bool = True
) -> Vectors:
    """Up to `BATCH` of one recording's."""
    texts = [passage.text for passage in passages]
    return embed_cached(encoder, texts, cache_folder(digest), keep=keep)


def embed_cached(
    encoder: "SentenceEncoder", texts: Sequence[str], folder: Path, *, keep: bool = True
) -> Vectors:
    """Rounded as a library stores them, so that `find` and `search` give one score."""
    path = folder / f"sentences-{short_key(json.dumps([encoder.id, texts]))}.npz"
    with suppress(OSError, ValueError, KeyError, EOFError, NotImplementedError, zipfile.BadZipFile):
        return read_archive(path, ["vectors"])[0].astype(np.float32)
    vectors = encoder.embed(texts).astype(np.float16)
    if keep:
        # A cache that cannot be written costs only time.
        with suppress(VidwhenError), atomic_write(path, make_folder=True) as file:
            np.savez(file, vectors=vectors)
    return vectors.astype(np.float32)
