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

from vidwhen.library.codes import LEVELS, spread
from vidwhen.library.frames import Frames
from vidwhen.library.store import Store

Ids = NDArray[np.int64]

_FIRST_DEPTH = 768
_TRUSTED = 4  # of the frames that the codes pick, the best quarter is as an exact scan's
_PARTS_AT_ONCE = 4096
_OPEN_FRAMES = 16_384  # a last segment smaller than this is built again with what is new
_FIRST, _COUNT, _ENCODING, _NUMBER = range(4)


@dataclass(frozen=True)
class _Segment:
    parts: Ids
    """[parts, 4]: first frame, count, encoding and number."""
    ids: Ids
    index: Any


class Shortlist:
    def __init__(self, store: Store) -> None:
        self._store, self._frames = store, Frames(store)
        self._segments: list[_Segment] = []
        self._open: list[tuple[Any, ...]] = []
        self._last_part, self._turn = 0, threading.Lock()

    def minutes(
        self, probe: NDArray[np.float32], encodings: Sequence[int] | None
    ) -> Iterator[tuple[int, int]]:
        """(encoding, minute), by the minute's best frame. It ends only when all are given."""
        segments = self.refresh()
        if not segments:
            return
        parts = np.concatenate([segment.parts for segment in segments])
        allowed = np.ones(len(parts), bool)
        if encodings is not None:
            allowed = np.isin(parts[:, _ENCODING], encodings)
        total, wanted = int(parts[:, _COUNT].sum()), int(parts[allowed, _COUNT].sum())

        def part_of(ids: Ids) -> NDArray[np.intp]:
            return np.searchsorted(parts[:, _FIRST], ids, "right") - 1

        given, depth, whole = set[int](), _FIRST_DEPTH, False
        while not whole:
            if whole := wanted <= 4 * depth:
                ids = _frame_ids(parts[allowed])
            else:
                ids = self.nearest(segments, probe, depth * total // wanted)
                ids = ids[allowed[part_of(ids)]][:depth]
            ranked = self._ranked(ids, probe)
            for part in part_of(ranked if whole else ranked[: len(ranked) // _TRUSTED]).tolist():
                if part not in given:
                    given.add(part)
                    yield int(parts[part, _ENCODING]), int(parts[part, _NUMBER])
            depth *= 4

    def nearest(self, segments: list[_Segment], probe: NDArray[np.float32], count: int) -> Ids:
        query = spread(probe[None] / np.linalg.norm(probe))
        scores, ids = [], []
        for segment in segments:
            own, rows = segment.index.search(query, min(count, len(segment.ids)))
            scores.append(own[rows >= 0])
            ids.append(segment.ids[rows[rows >= 0]])
        return np.concatenate(ids)[np.argsort(-np.concatenate(scores), kind="stable")[:count]]

    def _ranked(self, ids: Ids, probe: NDArray[np.float32]) -> Ids:
        kept, scores = [np.empty(0, np.int64)], [np.empty(0)]
        for start in range(0, len(ids), _OPEN_FRAMES):
            own, vectors = self._frames.vectors(ids[start : start + _OPEN_FRAMES])
            if len(own):
                kept.append(own)
                scores.append(np.einsum("id,d->i", vectors, probe))
        return np.concatenate(kept)[np.argsort(-np.concatenate(scores), kind="stable")]

    def refresh(self) -> list[_Segment]:
        """Takes in what was indexed since. Frames that were removed drop out when ranked."""
        with self._turn:
            while rows := self._store.rows(
                "SELECT first, count, encoding, number, codes, id FROM parts "
                "WHERE id > ? AND count ORDER BY id LIMIT ?",
                *(self._last_part, _PARTS_AT_ONCE),
            ):
                sealed = self._segments[:-1] if self._open else self._segments
                rows = self._open + rows
                self._segments = [*sealed, _segment(rows)]
                self._open = rows if len(self._segments[-1].ids) < _OPEN_FRAMES else []
                self._last_part = rows[-1][-1]
            return self._segments


def _segment(rows: list[tuple[Any, ...]]) -> _Segment:
    import faiss

    parts = np.array([row[:4] for row in rows], np.int64)
    ids = _frame_ids(parts)
    codes = np.frombuffer(b"".join(row[4] for row in rows), np.uint8).reshape(len(ids), -1)
    # A product quantiser whose every sixteen centroids are the pairs of our four levels.
    pairs = 2 * codes.shape[1]
    plain = faiss.IndexPQ(2 * pairs, pairs, 4, faiss.METRIC_INNER_PRODUCT)
    centroids = np.column_stack([np.tile(LEVELS, 4), np.repeat(LEVELS, 4)])
    faiss.copy_array_to_vector(np.tile(centroids.ravel(), pairs), plain.pq.centroids)
    plain.is_trained = True
    plain.add_sa_codes(codes)
    return _Segment(parts, ids, faiss.IndexPQFastScan(plain))  # type: ignore[arg-type]


def _frame_ids(parts: Ids) -> Ids:
    counts = parts[:, _COUNT]
    shifts = parts[:, _FIRST] - (np.cumsum(counts) - counts)
    return np.asarray(np.repeat(shifts, counts) + np.arange(counts.sum()))
