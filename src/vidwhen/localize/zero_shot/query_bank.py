"""Query banks: everyday sentences that a user's sentence, and each frame, is measured against.

A bank is a text file in this package. Saved models name theirs, so a released file never changes.
"""

import zipfile
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from importlib import resources
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from vidwhen.core.arrays import read_archive
from vidwhen.core.cache import short_key
from vidwhen.core.files import atomic_write, cache_home
from vidwhen.core.numeric import Floats
from vidwhen.core.progress import Progress, silent
from vidwhen.encoders.base import Encoder
from vidwhen.runtime.onnx import worker_count

EVERYDAY = "everyday-1"

_SHARPNESS, _SHARE = 50, 0.6


def bank_sentences(name: str = EVERYDAY) -> list[str]:
    text = resources.files(__package__).joinpath(f"{name}.txt").read_text("utf-8")
    return [line for line in text.splitlines() if line and not line.startswith("#")]


def bank_path(encoder: Encoder, name: str) -> Path:
    key = short_key(repr((encoder.info.id, encoder.info.precision, bank_sentences(name))))
    return cache_home() / "encoders" / "banks" / f"{key}.npz"


def query_bank(
    encoder: Encoder, name: str = EVERYDAY, progress: Progress = silent
) -> NDArray[np.float32]:
    """[sentences, width]. It is embedded once for each encoder, and kept beside it."""
    path = bank_path(encoder, name)
    with suppress(OSError, ValueError, KeyError, EOFError, NotImplementedError, zipfile.BadZipFile):
        return read_archive(path, ["bank"])[0]
    sentences, rows = bank_sentences(name), []
    with (
        ThreadPoolExecutor(worker_count()) as pool,
        progress("Embedding everyday sentences (once)", len(sentences)) as advance,
    ):
        for row in pool.map(encoder.embed_text, sentences):
            rows.append(row)
            advance(1)
    with atomic_write(path, make_folder=True) as file:
        np.savez(file, bank=(bank := np.stack(rows)))
    return bank


def hubness(frames: NDArray[np.float32], bank: NDArray[np.float32]) -> Floats:
    """What to take off each frame's similarity to a sentence (query-bank normalisation).

    Some frames, called hubs, are close to every sentence. This is a share of each frame's soft
    maximum similarity to the bank.
    """
    to_bank = np.exp(_SHARPNESS * (frames @ bank.T).astype(np.float64))
    return np.asarray(_SHARE * np.log(to_bank.mean(axis=1)) / _SHARPNESS)
