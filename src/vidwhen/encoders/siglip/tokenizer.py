"""Sentences to token ids, as SigLIP and SigLIP 2 were trained to read them."""

import string
import unicodedata
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from sentencepiece import SentencePieceProcessor

SIGLIP2_VOCABULARY = "tokenizer.model"
SIGLIP1_VOCABULARY = "spiece.model"
VOCABULARY_FILES = (SIGLIP2_VOCABULARY, SIGLIP1_VOCABULARY)

_DROP_PUNCTUATION = str.maketrans("", "", string.punctuation)


class Tokenizer:
    # SentencePiece loads this vocabulary over ten times faster than tokenizer.json loads.
    def __init__(self, vocabulary: Path, length: int) -> None:
        # Read here, because SentencePiece cannot open every non-ASCII path on Windows.
        self._pieces = SentencePieceProcessor(model_proto=vocabulary.read_bytes())
        self._is_siglip1 = vocabulary.name == SIGLIP1_VOCABULARY
        self.length = length

    def pieces(self, sentence: str) -> list[int]:
        sentence = unicodedata.normalize("NFC", sentence).lower()
        if self._is_siglip1:
            sentence = sentence.translate(_DROP_PUNCTUATION)
        return list(self._pieces.encode(" ".join(sentence.split())))

    def pad(self, pieces: list[int]) -> NDArray[np.int64]:
        """Exactly `length` ids: as many pieces as fit, the end mark, then padding."""
        end = self._pieces.eos_id()
        padding = end if self._is_siglip1 else self._pieces.pad_id()
        ids = [*pieces[: self.length - 1], end]
        return np.array(ids + [padding] * (self.length - len(ids)), dtype=np.int64)

    def is_unknown(self, piece: int) -> bool:
        return bool(piece == self._pieces.unk_id())
