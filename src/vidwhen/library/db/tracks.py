"""Recordings' tracks in the library. Their crops are a stream of the vector index."""

import json

import numpy as np

from vidwhen.core.video import VideoFeatures
from vidwhen.features.cache import Chunk
from vidwhen.library.db.embeddings import Embeddings
from vidwhen.library.db.store import LibraryDamaged, Store
from vidwhen.search.footage import THINGS
from vidwhen.tracking.chunk import TrackedChunk


class TrackStore:
    """A finished encoding with no chunks says that its recording is not of a fixed camera."""

    def __init__(self, store: Store) -> None:
        self._store, self._crops = store, Embeddings(store, THINGS)

    def is_finished(self, digest: str, key: str | None = None) -> bool:
        """With `key`, only tracks that were made in that way count."""
        query = "SELECT 1 FROM encodings WHERE digest = ? AND stream = ? AND complete"
        query += " AND spec = coalesce(?, spec)"
        return bool(self._store.value(query, digest, THINGS, key and _spec(key)))

    def begin(self, digest: str, key: str) -> tuple[int, set[int]]:
        """The encoding to fill, and the numbers of the chunks that it has."""
        row, which = (digest, THINGS, _spec(key)), "digest = ? AND stream = ? AND spec"
        with self._store.writing() as db:
            db.execute(f"DELETE FROM encodings WHERE {which} != ? AND NOT complete", row)
            columns = "(digest, stream, spec, quality)"
            db.execute(f"INSERT OR IGNORE INTO encodings {columns} VALUES (?, ?, ?, '')", row)
            encoding = self._store.value(f"SELECT id FROM encodings WHERE {which} = ?", *row)
            held = self._store.rows("SELECT number FROM parts WHERE encoding = ?", encoding)
        return encoding, {number for (number,) in held}

    def add(self, encoding: int, chunk: TrackedChunk) -> None:
        times = np.concatenate([[], *(track.crop_times for track in chunk.tracks)])
        crops = np.array([crop for track in chunk.tracks for crop in track.embeddings], np.float32)
        features = VideoFeatures(np.r_[times, chunk.end], times, crops, np.zeros(len(times), "f4"))
        with self._store.writing() as db:
            self._crops.add(encoding, chunk.number, Chunk(features, []))
            db.execute(
                "INSERT INTO tracked (part, content) "
                "SELECT id, ? FROM parts WHERE encoding = ? AND number = ?",
                (chunk.to_bytes(), encoding, chunk.number),
            )

    def finish(self, digest: str, encoding: int) -> None:
        self._crops.finish(digest, encoding)

    def chunks(self, digest: str, numbers: range) -> list[TrackedChunk]:
        """Those that it has."""
        rows = self._store.rows(
            "SELECT content FROM searched JOIN parts ON encoding = searched.id "
            "JOIN tracked ON part = parts.id "
            "WHERE digest = ? AND stream = ? AND number >= ? AND number < ? ORDER BY number",
            *(digest, THINGS, numbers.start, numbers.stop),
        )
        try:
            return [TrackedChunk.from_bytes(content) for (content,) in rows]
        except ValueError as error:
            raise LibraryDamaged(self._store.folder, str(error)) from error


def _spec(key: str) -> str:
    return json.dumps({"tracks": key})
