"""Embedding texts through the cache."""

import json
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from vidwhen.core.arrays import offer_to_cache, read_cached
from vidwhen.core.cache import short_key
from vidwhen.core.files import cache_home

if TYPE_CHECKING:
    from vidwhen.encoders.gemma.text import TextTower

Vectors = NDArray[np.float32]

QUERY, PASSAGE = "task: search result | query: ", "title: none | text: "
"""The model was trained with these before what is asked, and before what is searched."""


def embed_cached(
    tower: "TextTower", texts: Sequence[str], folder: Path | None = None, *, keep: bool = True
) -> Vectors:
    """Rounded as they are stored. By default they are kept with the other banks of texts."""
    name = f"sentences-{short_key(json.dumps([tower.id, texts]))}.npz"
    path = (folder or cache_home() / "encoders" / "banks") / name
    if cached := read_cached(path, "vectors"):
        return cached[0].astype(np.float32)
    vectors = tower.embed(texts).astype(np.float16)
    if keep:
        offer_to_cache(path, vectors=vectors)
    return vectors.astype(np.float32)


def unit(vectors: Vectors) -> Vectors:
    return np.asarray(vectors / np.linalg.norm(vectors, axis=-1, keepdims=True))
