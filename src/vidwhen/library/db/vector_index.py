"""The vector index: which chunks of the library are worth a closer look.

FAISS scans every short code, a shard at a time, and the best are then ranked by their full vectors.
The shards are in the library's own file, so the index cannot disagree with the library.
"""

import sqlite3
from collections.abc import Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor, wait
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from vidwhen.library.db import shards
from vidwhen.library.db.code_scan import CodeScan, scan_of
from vidwhen.library.db.codes import BLOCK, rotate
from vidwhen.library.db.embeddings import PICTURE, Embeddings
from vidwhen.library.db.shards import COUNT, ENCODING, FIRST, NUMBER
from vidwhen.library.db.store import LibraryDamaged, Store

Ids = NDArray[np.int64]
Vector = NDArray[np.float32]
Codes = NDArray[np.uint8]
Mask = NDArray[np.bool_]

_FIRST_DEPTH = 768
_TRUSTED = 4  # of the frames that the codes pick, the best quarter is as an exact scan's
_VECTORS_AT_ONCE = 16_384
_MOST_HELD_BYTES = 2 << 30  # about 9,000 hours. The rest is read again for each search.
_ALTERED = "its vector index is altered"


@dataclass
class _Shard:
    chunks: Ids
    source: int | bytes
    """Its id in `shards` if it is stored, or else its codes."""
    scan: CodeScan | None = None

    def __post_init__(self) -> None:
        self.size = int(self.chunks[:, COUNT].sum())


class VectorIndex:
    """Of one stream. It catches up with the library before each scan.

    Filling memory takes several times as long as a scan. So the first search, which is a command's
    only one, lets go of each shard as it goes, and later ones keep them.
    """

    def __init__(self, store: Store, stream: str = PICTURE) -> None:
        self._store, self._embeddings = store, Embeddings(store, stream)
        # These change only within a transaction, at which threads take turns.
        self._shards: dict[object, _Shard] = {}
        self._chunks: Ids = np.empty((0, 4), np.int64)
        self._version, self._searches = (-1, -1), 0

    def ranked_chunks(
        self, query_vector: Vector, encodings: Sequence[int] | None
    ) -> Iterator[tuple[int, int]]:
        """(encoding, number), by the chunk's best frame. It ends only when all are given."""
        given = set[tuple[int, int]]()
        for ids, chunks in self._ever_deeper(query_vector, encodings):
            holding = chunks[np.searchsorted(chunks[:, FIRST], ids, "right") - 1]
            for chunk in zip(
                holding[:, ENCODING].tolist(), holding[:, NUMBER].tolist(), strict=True
            ):
                if chunk not in given:
                    given.add(chunk)
                    yield chunk

    def ever_more(self, query_vector: Vector, encodings: Sequence[int] | None) -> Iterator[Ids]:
        """The ids of the best vectors, best first: some hundreds, then more, and at last all."""
        return (ids for ids, _ in self._ever_deeper(query_vector, encodings))

    def count(self, encodings: Sequence[int] | None) -> int:
        """Of their vectors."""
        with self._store.reading() as db:
            self._refresh(db)
            return int(self._chunks[:, COUNT] @ self._allowed(encodings))

    def nearest(self, query_vector: Vector, count: int) -> Ids:
        """By their codes alone."""
        with self._store.reading() as db:
            self._searches += 1
            self._refresh(db)
            return self._nearest(db, query_vector, self._allowed(None), count)

    def _ever_deeper(
        self, query_vector: Vector, encodings: Sequence[int] | None
    ) -> Iterator[tuple[Ids, Ids]]:
        """Ranked ids, with the table of the chunks that they are in."""
        depth, whole = _FIRST_DEPTH, False
        while not whole:
            with self._store.reading() as db:
                self._searches += depth == _FIRST_DEPTH
                self._refresh(db)
                chunks, allowed = self._chunks, self._allowed(encodings)
                if whole := int(chunks[:, COUNT] @ allowed) <= 4 * depth:
                    ids = _frame_ids(chunks[allowed])
                else:
                    ids = self._nearest(db, query_vector, allowed, depth)
            ranked = self._ranked(ids, query_vector)
            yield ranked if whole else ranked[: len(ranked) // _TRUSTED], chunks
            depth *= 4

    def _allowed(self, encodings: Sequence[int] | None) -> Mask:
        if encodings is None:
            return np.ones(len(self._chunks), bool)
        return np.isin(self._chunks[:, ENCODING], encodings)

    def _nearest(
        self, db: sqlite3.Connection, query_vector: Vector, allowed: Mask, count: int
    ) -> Ids:
        query = rotate(query_vector[None] / np.linalg.norm(query_vector))
        width, room = query.size // 4, _MOST_HELD_BYTES if self._searches > 1 else 0
        jobs = list[Future[tuple[Vector, Ids]]]()

        def best_of(
            shard: _Shard, codes: Codes | None, in_scope: Mask, place: int, hold: bool
        ) -> tuple[Vector, Ids]:
            scan = shard.scan if codes is None else scan_of(codes, shard.size)
            assert scan
            shard.scan, wanted = scan if hold else None, int(shard.chunks[:, COUNT] @ in_scope)
            # Enough that `count` are allowed, even if all those that are not come first.
            products, rows = scan.search(query, shard.size - max(wanted - count, 0))
            kept = rows >= 0
            if wanted < shard.size:
                kept &= np.repeat(in_scope, shard.chunks[:, COUNT])[rows]
            return products[kept], rows[kept] + place

        chunk = place = 0  # of the shard's first, among those of all the shards
        with ThreadPoolExecutor(1) as pool:  # one shard is scanned while the next is read
            for shard in self._shards.values():
                in_scope, room = (
                    allowed[chunk : chunk + len(shard.chunks)],
                    room - shard.size * width,
                )
                if in_scope.any():
                    codes = None if shard.scan else self._read(db, shard, width)
                    wait(jobs[-1:])
                    jobs.append(pool.submit(best_of, shard, codes, in_scope, place, room > 0))
                chunk, place = chunk + len(shard.chunks), place + shard.size
        if not jobs:
            return np.empty(0, np.int64)
        scores, places = zip(*(job.result() for job in jobs), strict=True)
        best = np.concatenate(places)
        if len(best) > count:
            best = best[np.argpartition(-np.concatenate(scores), count)[:count]]
        starts = np.cumsum(self._chunks[:, COUNT]) - self._chunks[:, COUNT]
        within = np.searchsorted(starts, best, "right") - 1
        return np.asarray(self._chunks[within, FIRST] + best - starts[within])

    def _read(self, db: sqlite3.Connection, shard: _Shard, width: int) -> Codes:
        if isinstance(codes := shard.source, int):
            with db.blobopen("shards", "codes", codes, readonly=True) as blob:
                codes = blob.read()
        if len(codes) != -(-shard.size // BLOCK) * BLOCK * width:
            raise LibraryDamaged(self._store.folder, _ALTERED)
        return np.frombuffer(codes, np.uint8).reshape(-1, width, BLOCK)

    def _ranked(self, ids: Ids, query_vector: Vector) -> Ids:
        """Frames that were removed meanwhile drop out."""
        kept, scores = [np.empty(0, np.int64)], [np.empty(0)]
        for start in range(0, len(ids), _VECTORS_AT_ONCE):
            present, vectors = self._embeddings.vectors(ids[start : start + _VECTORS_AT_ONCE])
            if len(present):
                kept.append(present)
                scores.append(np.einsum("id,d->i", vectors, query_vector))
        return np.concatenate(kept)[np.argsort(-np.concatenate(scores), kind="stable")]

    def _refresh(self, db: sqlite3.Connection) -> None:
        if (version := self._store.version()) == self._version:
            return
        try:
            current = sorted(self._current(db), key=lambda pair: pair[1].chunks[0, FIRST])
        except (ValueError, TypeError, IndexError) as error:
            raise LibraryDamaged(self._store.folder, _ALTERED) from error
        self._chunks = np.concatenate([self._chunks[:0], *(shard.chunks for _, shard in current)])
        self._shards, self._version = dict(current), version

    def _current(self, db: sqlite3.Connection) -> Iterator[tuple[object, _Shard]]:
        """Each with a key that changes whenever it does, so that the others are kept."""
        stream, known = self._embeddings.stream, self._shards
        for (row,) in self._store.rows("SELECT id FROM shards WHERE stream = ?", stream):
            if not (shard := known.get(row)):
                chunks = self._store.value("SELECT chunks FROM shards WHERE id = ?", row)
                shard = _Shard(shards.chunk_table(chunks), row)
            yield row, shard
        for number in shards.unstored(db):
            query = "SELECT count(*), max(id) FROM parts WHERE id BETWEEN ? AND ?"
            if (key := db.execute(query, shards.part_ids(number)).fetchone()) in known:
                yield key, known[key]
            elif packed := shards.pack(db, number).get(stream):
                yield key, _Shard(shards.chunk_table(packed.chunks), packed.codes)


def _frame_ids(chunks: Ids) -> Ids:
    counts = chunks[:, COUNT]
    shifts = chunks[:, FIRST] - (np.cumsum(counts) - counts)
    return np.asarray(np.repeat(shifts, counts) + np.arange(counts.sum()))
