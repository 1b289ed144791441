"""The prepared sentence encoder: texts to unit vectors, which are close if they mean the same."""

from collections import defaultdict
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from sentencepiece import SentencePieceProcessor

from vidwhen.core.arrays import open_numpy
from vidwhen.encoders.sentences.source import VOCABULARY
from vidwhen.runtime.onnx import Session, worker_count

GRAPH, TOKEN_TABLE, ID = "sentences.onnx", "tokens.npy", "id.txt"
MOST_TOKENS = 128

_START, _END, _UNKNOWN = 0, 2, 3  # in XLM-R's numbering, where other pieces are one further on
_TOKENS_A_RUN = 256


class SentenceEncoder:
    """It lets go of its files when it is closed, or nothing refers to it."""

    def __init__(self, folder: Path) -> None:
        self.id = (folder / ID).read_text()
        """A hash of the weights and the vocabulary."""
        # Given as bytes, because SentencePiece cannot open every non-ASCII path on Windows.
        self._pieces = SentencePieceProcessor(model_proto=(folder / VOCABULARY).read_bytes())
        self._session, self._table = Session(folder / GRAPH, on_cpu=True), folder / TOKEN_TABLE

    def token_ids(self, text: str) -> list[int]:
        pieces = self._pieces.encode(text)[: MOST_TOKENS - 2]
        return [_START, *(piece + 1 if piece else _UNKNOWN for piece in pieces), _END]

    def embed(self, texts: Sequence[str]) -> NDArray[np.float32]:
        """[texts, width]. Texts of one length run together, so that none is padded."""
        ids, by_length = list(map(self.token_ids, texts)), defaultdict[int, list[int]](list)
        for number, own in enumerate(ids):
            by_length[len(own)].append(number)
        batches = [
            numbers[first : first + _TOKENS_A_RUN // length]
            for length, numbers in by_length.items()
            for first in range(0, len(numbers), _TOKENS_A_RUN // length)
        ]
        table = open_numpy(self._table)  # mapped anew, so that the rows read do not stay resident
        vectors = np.empty((len(texts), table.shape[1]), np.float32)

        def run(numbers: list[int]) -> None:
            tokens = np.asarray(table[np.array([ids[n] for n in numbers])], np.float32)
            vectors[numbers] = self._session.run(tokens=tokens)[0]

        with ThreadPoolExecutor(worker_count()) as pool:
            list(pool.map(run, batches))
        return np.asarray(vectors / np.linalg.norm(vectors, axis=1, keepdims=True))

    def close(self) -> None:
        self._session.close()
