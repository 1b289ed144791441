"""What the rest of vidwhen may ask of an encoder."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Protocol

import numpy as np
from numpy.typing import NDArray

Embedding = NDArray[np.float32]
"""[width], of unit length."""


@dataclass(frozen=True)
class EncoderInfo:
    """What tells one encoder from another, and the sizes that it works at."""

    name: str
    """A Hub name or a folder, by which it can be loaded again."""
    id: str
    """A hash of the weights and the preprocessing. Libraries and models store it."""
    precision: str
    """How it is run here. That changes embeddings only by rounding."""
    side: int
    """It takes square pictures of this many pixels a side."""
    width: int
    variant: str = ""
    """Any preprocessing that the id does not cover. Caches tell such encoders apart by it."""


class Encoder(Protocol):
    """Embeds frames and sentences in one space. Safe to call from several threads."""

    info: EncoderInfo

    def embed_frame(self, pixels: NDArray[np.uint8], merged: float = 0) -> Embedding:
        """`pixels` is RGB. An encoder may save time by merging that share of similar tokens."""

    def embed_text(self, sentence: str) -> Embedding: ...

    def embed_words(self, words: Sequence[str]) -> NDArray[np.float32]:
        """A static vector for each word, for trained models. An unknown word is all zeros."""

    def embed_in_context(self, words: Sequence[str]) -> NDArray[np.float32]:
        """A vector for each word of one sentence, which depends on the other words too."""
