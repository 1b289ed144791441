"""The prepared text tower: texts to unit vectors, which are close if they mean the same."""

import math
from collections import defaultdict
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
from numpy.typing import ArrayLike
from sentencepiece import SentencePieceProcessor

from vidwhen.core.arrays import open_numpy
from vidwhen.encoders.gemma.cached import Vectors, unit
from vidwhen.encoders.gemma.source import VOCABULARY
from vidwhen.runtime.onnx import Session, worker_count

GRAPH, TOKEN_TABLE, ID = "tower.onnx", "tokens.npy", "id.txt"
MOST_TOKENS = 256

_TOKENS_A_RUN = 256


class TextTower:
    """It lets go of its files when it is closed, or nothing refers to it."""

    def __init__(self, folder: Path) -> None:
        self.id = (folder / ID).read_text()
        """A hash of the weights and the vocabulary."""
        # Given as bytes, because SentencePiece cannot open every non-ASCII path on Windows.
        self.pieces = SentencePieceProcessor(model_proto=(folder / VOCABULARY).read_bytes())
        self._session, self._table = Session(folder / GRAPH, on_cpu=True), folder / TOKEN_TABLE

    def token_ids(self, text: str) -> list[int]:
        pieces = self.pieces
        return [pieces.bos_id(), *pieces.encode(text)[: MOST_TOKENS - 2], pieces.eos_id()]

    def tokens(self, ids: ArrayLike) -> Vectors:
        table = open_numpy(self._table)  # mapped anew, so that the rows read do not stay resident
        return np.asarray(table[np.asarray(ids)], np.float32) * np.float32(
            math.sqrt(table.shape[1])
        )

    def run(self, tokens: Vectors) -> Vectors:
        """From [inputs, length, width] to [inputs, dimensions]."""
        return unit(self._session.run(tokens=tokens)[0])

    def embed_media(self, tokens: Vectors, marks: tuple[str, str]) -> Vectors:
        """Of another tower's tokens, between the marks for their kind."""
        pieces = self.pieces
        ends = self.tokens([pieces.bos_id(), *map(pieces.piece_to_id, marks), pieces.eos_id()])
        return np.asarray(self.run(np.concatenate([ends[:2], tokens, ends[2:]])[None])[0])

    def embed(self, texts: Sequence[str]) -> Vectors:
        """Of one or more. Texts of one length run together, so that none is padded."""
        ids, by_length = list(map(self.token_ids, texts)), defaultdict[int, list[int]](list)
        for number, text in enumerate(ids):
            by_length[len(text)].append(number)
        batches = [
            numbers[first : first + _TOKENS_A_RUN // length]
            for length, numbers in by_length.items()
            for first in range(0, len(numbers), _TOKENS_A_RUN // length)
        ]
        with ThreadPoolExecutor(worker_count()) as pool:
            runs = pool.map(lambda batch: self.run(self.tokens([ids[n] for n in batch])), batches)
            return np.concatenate(list(runs))[np.argsort(np.concatenate(batches))]

    def close(self) -> None:
        self._session.close()
