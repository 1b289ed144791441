"""Recordings' features in the library, a minute to a transaction."""

import itertools
import json
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from vidwhen.core.video import VideoFeatures
from vidwhen.features.cache import Chunk
from vidwhen.library.db.codes import code
from vidwhen.library.db.store import Store

_STORED = np.dtype("<f2")
_EVERY_CHUNK = range(1 << 31)


class Embeddings:
    def __init__(self, store: Store) -> None:
        self._store = store

    def begin(self, digest: str, quality: str | None, default: str) -> tuple[int, str]:
        """The encoding to fill, and its quality. With none asked for, one in hand will do."""
        with self._store.writing() as db:
            quality = quality or self._store.value(
                "SELECT quality FROM searched WHERE digest = ?", digest
            )
            key = (digest, quality or default)
            db.execute(
                "DELETE FROM encodings WHERE digest = ? AND quality != ? AND NOT complete", key
            )
            db.execute("INSERT OR IGNORE INTO encodings (digest, quality) VALUES (?, ?)", key)
            query = "SELECT id FROM encodings WHERE digest = ? AND quality = ?"
            return self._store.value(query, *key), key[1]

    def finish(self, digest: str, encoding: int) -> None:
        with self._store.writing() as db:
            db.execute("DELETE FROM encodings WHERE digest = ? AND id != ?", (digest, encoding))
            db.execute("UPDATE encodings SET complete = 1 WHERE id = ?", [encoding])

    def searched(self, digest: str) -> tuple[int, str] | None:
        rows = self._store.rows("SELECT id, quality FROM searched WHERE digest = ?", digest)
        return rows[0] if rows else None

    def damage_by_chunk(self, encoding: int) -> dict[int, list[float]]:
        rows = self._store.rows("SELECT number, damage FROM parts WHERE encoding = ?", encoding)
        return {number: json.loads(damage) for number, damage in rows}

    def add(self, encoding: int, number: int, chunk: Chunk) -> None:
        own = chunk.features
        count, vectors = len(own.times), own.vectors.astype(_STORED)
        described = (float(own.edges[-1]), json.dumps(chunk.damage), code(own.vectors).tobytes())
        with self._store.writing() as db:
            first = self._store.setting("next_frame") or 0
            self._store.set("next_frame", first + count)
            db.execute(
                "INSERT INTO parts VALUES (NULL, ?, ?, ?, ?, ?, ?, ?)",
                (encoding, number, first, count, *described),
            )
            columns = (own.edges[:-1].tolist(), own.times.tolist(), own.cuts.tolist())
            db.executemany(
                "INSERT INTO frames VALUES (?, ?, ?, ?, ?)",
                zip(itertools.count(first), *columns, map(np.ndarray.tobytes, vectors)),
            )

    def chunks(self, encoding: int, numbers: range = _EVERY_CHUNK) -> dict[int, Chunk]:
        chunks = {}
        with self._store.reading():
            for number, first, count, end, damage in self._store.rows(
                "SELECT number, first, count, end, damage FROM parts "
                "WHERE encoding = ? AND number >= ? AND number < ? ORDER BY number",
                *(encoding, numbers.start, numbers.stop),
            ):
                rows = self._store.rows(
                    "SELECT start, time, cut, vector FROM frames WHERE id >= ? AND id < ?",
                    *(first, first + count),
                )
                starts, times, cuts, vectors = zip(*rows, strict=True) if rows else [()] * 4
                features = VideoFeatures(
                    np.array([*starts, end]),
                    np.array(times),
                    _unpack(vectors),
                    np.array(cuts, np.float32),
                )
                chunks[number] = Chunk(features, json.loads(damage))
        return chunks

    def stretches(self, encoding: int, numbers: range = _EVERY_CHUNK) -> list[VideoFeatures]:
        """One, unless minutes in the middle are still to be indexed."""
        stretches, chunks = [], self.chunks(encoding, numbers)
        for _, group in itertools.groupby(enumerate(chunks), lambda pair: pair[1] - pair[0]):
            if readable := [f for _, n in group if len((f := chunks[n].features).times)]:
                stretches.append(VideoFeatures.join(readable))
        return stretches

    def vectors(self, ids: NDArray[np.int64]) -> tuple[NDArray[np.int64], NDArray[np.float32]]:
        """Those of `ids` that are still there, with their vectors."""
        rows = self._store.rows(
            "SELECT frames.id, vector FROM json_each(?) JOIN frames ON frames.id = value",
            json.dumps(np.sort(ids).tolist()),
        )
        return np.array([row[0] for row in rows], np.int64), _unpack([row[1] for row in rows])


def _unpack(blobs: Sequence[bytes]) -> NDArray[np.float32]:
    if not blobs:
        return np.empty((0, 0), np.float32)
    return np.frombuffer(b"".join(blobs), _STORED).reshape(len(blobs), -1).astype(np.float32)
