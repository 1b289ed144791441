"""Sentences to token ids, as SigLIP and SigLIP 2 were trained to read them."""

import string
import unicodedata
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from sentencepiece import SentencePieceProcessor

SIGLIP2_VOCABULARY = "tokenizer.model"
SIGLIP1_VOCABULARY = "spiece.model"
JSON_VOCABULARY = "tokenizer.json"
# SentencePiece's files come first, because they load over ten times faster.
VOCABULARY_FILES = (SIGLIP2_VOCABULARY, SIGLIP1_VOCABULARY, JSON_VOCABULARY)

_DROP_PUNCTUATION = str.maketrans("", "", string.punctuation)


@dataclass(frozen=True)
class _Vocabulary:
    encode: Callable[[str], list[int]]
    end: int
    padding: int
    unknown: int | None
    is_siglip1: bool


def _read_sentencepiece(name: str, content: bytes) -> _Vocabulary:
    pieces = SentencePieceProcessor(model_proto=content)
    is_siglip1 = name == SIGLIP1_VOCABULARY
    padding = pieces.eos_id() if is_siglip1 else pieces.pad_id()
    return _Vocabulary(pieces.encode, pieces.eos_id(), padding, pieces.unk_id(), is_siglip1)


def _read_json(name: str, content: bytes) -> _Vocabulary:
    import tokenizers

    pieces = tokenizers.Tokenizer.from_buffer(content)
    pieces.no_padding()
    pieces.no_truncation()
    pieces.encode_special_tokens = True  # so that "<eos>" in a sentence stays text
    is_siglip1 = pieces.token_to_id("<eos>") is None
    end, padding = map(pieces.token_to_id, ("</s>", "</s>") if is_siglip1 else ("<eos>", "<pad>"))
    if end is None or padding is None:
        raise ValueError(f"{name} lacks SigLIP's marks for the end and for padding")

    def encode(text: str) -> list[int]:
        return list(pieces.encode(text, add_special_tokens=False).ids)

    return _Vocabulary(encode, end, padding, pieces.token_to_id("<unk>"), is_siglip1)


class Tokenizer:
    """Reads any of the `VOCABULARY_FILES`, for a text tower that takes `length` ids."""

    def __init__(self, vocabulary: Path, length: int) -> None:
        read = _read_json if vocabulary.name == JSON_VOCABULARY else _read_sentencepiece
        # Given as bytes, because SentencePiece cannot open every non-ASCII path on Windows.
        # Parsing them takes a tenth of a search, so it runs while the text tower loads.
        pool = ThreadPoolExecutor(1)
        self._parsed = pool.submit(read, vocabulary.name, vocabulary.read_bytes())
        pool.shutdown(wait=False)
        self.length = length

    @property
    def _vocabulary(self) -> _Vocabulary:
        return self._parsed.result()

    def pieces(self, sentence: str) -> list[int]:
        sentence = unicodedata.normalize("NFC", sentence).lower()
        if self._vocabulary.is_siglip1:
            sentence = sentence.translate(_DROP_PUNCTUATION)
        return self._vocabulary.encode(" ".join(sentence.split()))

    def pad(self, pieces: list[int]) -> NDArray[np.int64]:
        """Exactly `length` ids: as many pieces as fit, the end mark, then padding."""
        ids = [*pieces[: self.length - 1], self._vocabulary.end]
        return np.array(ids + [self._vocabulary.padding] * (self.length - len(ids)), np.int64)

    def is_unknown(self, piece: int) -> bool:
        return piece == self._vocabulary.unknown
