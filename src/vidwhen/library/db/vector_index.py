"""The vector index: which minutes of the library are worth localizing in.

FAISS scans every frame's short code, and the best are then ranked by their full vectors. The codes
are stored with their frames and only mirrored here, so the index cannot disagree with the library.
"""

import threading
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from vidwhen.library.db.code_scan import CodeScan, scan_of
from vidwhen.library.db.codes import rotate
from vidwhen.library.db.embeddings import PICTURE, Embeddings
from vidwhen.library.db.store import Store

Ids = NDArray[np.int64]

_FIRST_DEPTH = 768
_TRUSTED = 4  # of the frames that the codes pick, the best quarter is as an exact scan's
_CHUNKS_AT_ONCE = 4096
_OPEN_FRAMES = 16_384  # a last shard smaller than this is built again with what is new
_FIRST, _COUNT, _ENCODING, _NUMBER = range(4)


@dataclass(frozen=True)
class _Shard:
    chunks: Ids
    """[chunks, 4]: first frame, count, encoding and number."""
    ids: Ids
    index: CodeScan


class VectorIndex:
    """Of one stream. It is kept in memory, and catches up with the library before each search."""

    def __init__(self, store: Store, stream: str = PICTURE) -> None:
        self._store, self._embeddings = store, Embeddings(store, stream)
        self._shards: list[_Shard] = []
        self._open: list[tuple[Any, ...]] = []
        self._last_chunk, self._lock = 0, threading.Lock()

    def ranked_chunks(
        self, query_vector: NDArray[np.float32], encodings: Sequence[int] | None
    ) -> Iterator[tuple[int, int]]:
        """(encoding, number), by the chunk's best frame. It ends only when all are given."""
        shards = self.refresh()
        if not shards:
            return
        chunks = np.concatenate([shard.chunks for shard in shards])
        allowed = np.ones(len(chunks), bool)
        if encodings is not None:
            allowed = np.isin(chunks[:, _ENCODING], encodings)
        total, wanted = int(chunks[:, _COUNT].sum()), int(chunks[allowed, _COUNT].sum())

        def chunk_of(ids: Ids) -> NDArray[np.intp]:
            return np.searchsorted(chunks[:, _FIRST], ids, "right") - 1

        given, depth, whole = set[int](), _FIRST_DEPTH, False
        while not whole:
            if whole := wanted <= 4 * depth:
                ids = _frame_ids(chunks[allowed])
            else:
                ids = self.nearest(shards, query_vector, depth * total // wanted)
                ids = ids[allowed[chunk_of(ids)]][:depth]
            ranked = self._ranked(ids, query_vector)
            for chunk in chunk_of(ranked if whole else ranked[: len(ranked) // _TRUSTED]).tolist():
                if chunk not in given:
                    given.add(chunk)
                    yield int(chunks[chunk, _ENCODING]), int(chunks[chunk, _NUMBER])
            depth *= 4

    def nearest(self, shards: list[_Shard], query_vector: NDArray[np.float32], count: int) -> Ids:
        query = rotate(query_vector[None] / np.linalg.norm(query_vector))
        scores, ids = [], []
        for shard in shards:
            products, rows = shard.index.search(query, min(count, len(shard.ids)))
            scores.append(products[rows >= 0])
            ids.append(shard.ids[rows[rows >= 0]])
        return np.concatenate(ids)[np.argsort(-np.concatenate(scores), kind="stable")[:count]]

    def _ranked(self, ids: Ids, query_vector: NDArray[np.float32]) -> Ids:
        kept, scores = [np.empty(0, np.int64)], [np.empty(0)]
        for start in range(0, len(ids), _OPEN_FRAMES):
            present, vectors = self._embeddings.vectors(ids[start : start + _OPEN_FRAMES])
            if len(present):
                kept.append(present)
                scores.append(np.einsum("id,d->i", vectors, query_vector))
        return np.concatenate(kept)[np.argsort(-np.concatenate(scores), kind="stable")]

    def refresh(self) -> list[_Shard]:
        """Takes in what was indexed since. Frames that were removed drop out when ranked."""
        with self._lock:
            while rows := self._store.rows(
                "SELECT first, count, encoding, number, codes, parts.id FROM parts "
                "CROSS JOIN encodings ON encodings.id = encoding "  # which scans parts in order
                "WHERE parts.id > ? AND count AND stream = ? ORDER BY parts.id LIMIT ?",
                *(self._last_chunk, self._embeddings.stream, _CHUNKS_AT_ONCE),
            ):
                sealed = self._shards[:-1] if self._open else self._shards
                rows = self._open + rows
                self._shards = [*sealed, _shard(rows)]
                self._open = rows if len(self._shards[-1].ids) < _OPEN_FRAMES else []
                self._last_chunk = rows[-1][-1]
            return self._shards


def _shard(rows: list[tuple[Any, ...]]) -> _Shard:
    chunks = np.array([row[:4] for row in rows], np.int64)
    ids = _frame_ids(chunks)
    codes = np.frombuffer(b"".join(row[4] for row in rows), np.uint8).reshape(len(ids), -1)
    return _Shard(chunks, ids, scan_of(codes))


def _frame_ids(chunks: Ids) -> Ids:
    counts = chunks[:, _COUNT]
    shifts = chunks[:, _FIRST] - (np.cumsum(counts) - counts)
    return np.asarray(np.repeat(shifts, counts) + np.arange(counts.sum()))
