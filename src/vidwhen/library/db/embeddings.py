"""Recordings' features in the library, a minute to a transaction."""

import itertools
import json
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

from vidwhen.core.spans import Span
from vidwhen.core.video import VideoFeatures, chunk_numbers
from vidwhen.features.cache import Chunk
from vidwhen.features.spec import FeatureSpec
from vidwhen.library.db.codes import code
from vidwhen.library.db.schema import SHARD_PARTS
from vidwhen.library.db.scope import Scope
from vidwhen.library.db.store import Store

PICTURE = "picture"

_STORED = np.dtype("<f2")
EVERY_CHUNK = range(1 << 31)


@dataclass(frozen=True)
class Encoding:
    """One stream of one recording, as made by one spec."""

    id: int
    digest: str
    spec: FeatureSpec
    complete: bool


class Embeddings:
    """One stream's embeddings. A recording may have several streams, each with its own spec."""

    def __init__(self, store: Store, stream: str = PICTURE) -> None:
        self._store, self.stream = store, stream

    def begin(self, digest: str, spec: FeatureSpec) -> int:
        """The encoding to fill. An unfinished one of another spec is dropped, never continued."""
        assert spec.quality
        with self._store.writing() as db:
            number = None
            for encoding in self._encodings("encodings", "digest = ?", digest):
                if encoding.spec.key == spec.key:
                    number = encoding.id
                elif not encoding.complete:
                    db.execute("DELETE FROM encodings WHERE id = ?", [encoding.id])
            row = (digest, self.stream, spec.quality.name, json.dumps(spec.to_json()))
            insert = "INSERT INTO encodings (digest, stream, quality, spec) VALUES (?, ?, ?, ?)"
            return number or db.execute(insert, row).lastrowid or 0

    def finish(self, digest: str, encoding: int) -> None:
        """It takes the place of the stream's earlier encoding."""
        with self._store.writing() as db:
            others = "digest = ? AND stream = ? AND id != ?"
            db.execute(f"DELETE FROM encodings WHERE {others}", (digest, self.stream, encoding))
            db.execute("UPDATE encodings SET complete = 1 WHERE id = ?", [encoding])

    def searched(self, digest: str) -> Encoding | None:
        return next(iter(self._encodings("searched", "digest = ?", digest)), None)

    def digest_of(self, encoding: int) -> str | None:
        """Unless that encoding is no longer searched."""
        digest: str | None = self._store.value("SELECT digest FROM searched WHERE id = ?", encoding)
        return digest

    def searched_within(self, scope: Scope) -> list[int] | None:
        """Their ids. None stands for all of them."""
        if scope.is_whole:
            return None
        digests, values = scope.digests(self._store)
        query = f"SELECT id FROM searched WHERE stream = ? AND digest IN ({digests})"
        return [number for (number,) in self._store.rows(query, self.stream, *values)]

    def count(self, digest: str) -> int:
        """Of that recording's vectors."""
        query = "SELECT total(count) FROM searched JOIN parts ON encoding = searched.id"
        return int(
            self._store.value(f"{query} WHERE stream = ? AND digest = ?", self.stream, digest)
        )

    def outdated(self) -> set[str]:
        """The digests of the videos whose embeddings this release would make otherwise."""
        filled = "complete AND EXISTS (SELECT 1 FROM parts WHERE encoding = encodings.id)"
        return {e.digest for e in self._encodings("encodings", filled) if e.spec.is_outdated}

    def _encodings(self, table: str, condition: str, *values: object) -> list[Encoding]:
        rows = self._store.rows(
            f"SELECT id, digest, spec, complete FROM {table} WHERE stream = ? AND {condition}",
            *(self.stream, *values),
        )
        return [Encoding(n, digest, _read_spec(spec), bool(done)) for n, digest, spec, done in rows]

    def damage_by_chunk(self, encoding: int) -> dict[int, list[float]]:
        rows = self._store.rows("SELECT number, damage FROM parts WHERE encoding = ?", encoding)
        return {number: json.loads(damage) for number, damage in rows}

    def add(self, encoding: int, number: int, chunk: Chunk) -> None:
        features = chunk.features
        count, vectors = len(features.times), features.vectors.astype(_STORED)
        described = (
            float(features.edges[-1]),
            json.dumps(chunk.damage),
            code(features.vectors).tobytes(),
        )
        with self._store.writing() as db:
            first = self._store.setting("next_frame") or 0
            self._store.set("next_frame", first + count)
            part = db.execute(
                "INSERT INTO parts (encoding, number, first, count, end, damage, codes) "
                "VALUES (?, ?, ?, ?, ?, ?, ?)",
                (encoding, number, first, count, *described),
            ).lastrowid
            columns = (
                features.edges[:-1].tolist(),
                features.times.tolist(),
                features.cuts.tolist(),
            )
            db.executemany(
                "INSERT INTO frames (id, start, time, cut, vector) VALUES (?, ?, ?, ?, ?)",
                zip(itertools.count(first), *columns, map(np.ndarray.tobytes, vectors)),
            )
            if part and (part + 1) % SHARD_PARTS == 0:
                self._store.write_shards()

    def chunks(self, encoding: int, numbers: range = EVERY_CHUNK) -> dict[int, Chunk]:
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

    def stretches(self, encoding: int, numbers: range = EVERY_CHUNK) -> list[VideoFeatures]:
        """One, unless minutes in the middle are still to be indexed."""
        stretches, chunks = [], self.chunks(encoding, numbers)
        for _, group in itertools.groupby(enumerate(chunks), lambda pair: pair[1] - pair[0]):
            if readable := [f for _, n in group if len((f := chunks[n].features).times)]:
                stretches.append(VideoFeatures.join(readable))
        return stretches

    def between(self, digest: str, span: Span) -> VideoFeatures | None:
        """What is indexed of that span, if anything is."""
        encoding = self.searched(digest)
        for stretch in self.stretches(encoding.id, chunk_numbers(*span)) if encoding else ():
            if stretch.edges[0] < span[1] and span[0] < stretch.edges[-1]:
                return stretch.between(*span)
        return None

    def vectors(self, ids: NDArray[np.int64]) -> tuple[NDArray[np.int64], NDArray[np.float32]]:
        """Those of `ids` that are still there, with their vectors."""
        rows = self._store.rows(
            "SELECT frames.id, vector FROM json_each(?) JOIN frames ON frames.id = value",
            json.dumps(np.sort(ids).tolist()),
        )
        return np.array([row[0] for row in rows], np.int64), _unpack([row[1] for row in rows])


@lru_cache(maxsize=64)
def _read_spec(text: str) -> FeatureSpec:
    return FeatureSpec.from_json(json.loads(text))


def _unpack(blobs: Sequence[bytes]) -> NDArray[np.float32]:
    if not blobs:
        return np.empty((0, 0), np.float32)
    return np.frombuffer(b"".join(blobs), _STORED).reshape(len(blobs), -1).astype(np.float32)
