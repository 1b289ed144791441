"""Fixed lists of sentences, which are embedded once for each encoder and kept beside it."""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from vidwhen.core.arrays import read_cached, write_cached
from vidwhen.core.cache import short_key
from vidwhen.core.files import cache_home
from vidwhen.core.progress import Progress
from vidwhen.encoders.base import Encoder
from vidwhen.runtime.onnx import worker_count


def bank_path(encoder: Encoder, sentences: Sequence[str]) -> Path:
    key = short_key(repr((encoder.info.id, encoder.info.precision, list(sentences))))
    return cache_home() / "encoders" / "banks" / f"{key}.npz"


def embedded_once(
    encoder: Encoder, sentences: Sequence[str], what: str, progress: Progress
) -> NDArray[np.float32]:
    """[sentences, width]. `what` names them while they are embedded."""
    path, rows = bank_path(encoder, sentences), []
    if cached := read_cached(path, "bank"):
        return cached[0]
    with (
        ThreadPoolExecutor(worker_count()) as pool,
        progress(f"Embedding {what} (once)", len(sentences)) as advance,
    ):
        for row in pool.map(encoder.embed_text, sentences):
            rows.append(row)
            advance(1)
    write_cached(path, bank=(bank := np.stack(rows)))
    return bank
