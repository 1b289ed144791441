"""Passages of speech and their embeddings, which are a stream like the picture's.

A passage is a row of `frames`, with its end and its text in `passages`. Triggers list a recording
in `unembedded` whenever its lines change, and its stored passages are then not searched.
"""

import json
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from vidwhen.core.video import VideoFeatures
from vidwhen.features.cache import Chunk
from vidwhen.library.db.embeddings import Embeddings
from vidwhen.library.db.scope import Scope
from vidwhen.library.db.store import Store
from vidwhen.library.db.transcripts import CUE_COLUMNS, as_cue
from vidwhen.speech.cues import Cue, speakers
from vidwhen.speech.meaning import Passages

SPEECH = "speech"
PER_PART = 32

_SETTING = "passages"
_HAS_LINES = "EXISTS (SELECT 1 FROM lines WHERE digest = recordings.digest)"
_ITS_LINES = (
    f"SELECT json_group_array(json_array({CUE_COLUMNS})) FROM lines "
    "WHERE lines.digest = encodings.digest AND lines.start BETWEEN frames.start AND passages.end "
    "AND lines.end <= passages.end AND (instr(passages.text, lines.text) "
    "OR instr(lines.text, passages.text))"
)


class PassageStore:
    """`maker` names the sentence encoder and the way that passages are made."""

    def __init__(self, store: Store, maker: str) -> None:
        self._store, self._maker, self._embeddings = store, maker, Embeddings(store, SPEECH)

    def waiting(self, scope: Scope) -> list[str]:
        """The digests of the recordings whose lines have no passages of this maker's."""
        digests, values = scope.digests(self._store)
        listed = "digest IN (SELECT digest FROM unembedded)" if self._is_maker() else "1"
        query = f"SELECT digest FROM recordings WHERE {listed} AND +digest IN ({digests})"
        rows = self._store.rows(f"{query} AND {_HAS_LINES} ORDER BY rowid", *values)
        return [digest for (digest,) in rows]

    def searched(self, scope: Scope) -> list[int] | None:
        """The ids of the encodings that are up to date. None stands for all of them."""
        if not self._is_maker():
            return []
        if scope.is_whole and not self._store.value("SELECT 1 FROM unembedded"):
            return None
        digests, values = scope.digests(self._store)
        rows = self._store.rows(
            "SELECT id FROM encodings WHERE stream = ? AND complete "
            f"AND digest NOT IN (SELECT digest FROM unembedded) AND digest IN ({digests})",
            *(SPEECH, *values),
        )
        return [number for (number,) in rows]

    def read(self, ids: NDArray[np.int64]) -> Passages:
        """Those of them that are still there."""
        with self._store.reading():
            present, vectors = self._embeddings.vectors(ids)
            rows = self._store.rows(
                f"SELECT digest, start, passages.end, text, ({_ITS_LINES}) FROM json_each(?) "
                "CROSS JOIN passages ON frame = value CROSS JOIN frames ON frames.id = frame "
                "CROSS JOIN encodings ON encodings.id = encoding",
                json.dumps(present.tolist()),
            )
        cues = []
        for _, start, end, text, held in rows:
            lines = [as_cue(*line) for line in json.loads(held)]
            # A short line of another track may be found in it by chance.
            track = max(lines, key=lambda line: len(line.text)).track if lines else ""
            speaker = speakers(line for line in lines if line.track == track)
            cues.append(Cue(start, end, text, (), speaker, track))
        return Passages([row[0] for row in rows], cues, list(vectors))

    def adopt(self) -> None:
        """From now on, the library's passages are this maker's."""
        with self._store.writing() as db:
            if not self._is_maker():
                db.execute("DELETE FROM encodings WHERE stream = ?", [SPEECH])
                with_lines = f"SELECT digest FROM recordings WHERE {_HAS_LINES}"
                db.execute(f"INSERT OR IGNORE INTO unembedded (digest) {with_lines}")
                self._store.set(_SETTING, self._maker)

    def begin(self, digest: str, key: str) -> tuple[int, int]:
        """The encoding for passages with that hash, and how many of them it already has."""
        row = (digest, SPEECH, json.dumps({"passages": key}))
        with self._store.writing() as db:
            db.execute("DELETE FROM encodings WHERE digest = ? AND stream = ? AND spec != ?", row)
            columns = "(digest, stream, spec, quality)"
            db.execute(f"INSERT OR IGNORE INTO encodings {columns} VALUES (?, ?, ?, '')", row)
            query = "SELECT id FROM encodings WHERE digest = ? AND stream = ? AND spec = ?"
            encoding = self._store.value(query, *row)
            done = self._store.value("SELECT total(count) FROM parts WHERE encoding = ?", encoding)
        return encoding, int(done)

    def add(
        self, encoding: int, done: int, passages: Sequence[Cue], vectors: NDArray[np.float32]
    ) -> None:
        """They follow the first `done`, which fill whole parts."""
        with self._store.writing() as db:
            for first in range(0, len(passages), PER_PART):
                part = passages[first : first + PER_PART]
                edges = np.array([*(cue.start for cue in part), part[-1].end])
                embedded = vectors[first : first + PER_PART]
                features = VideoFeatures(edges, edges[:-1], embedded, np.zeros(len(part), "f4"))
                frame = self._store.setting("next_frame") or 0
                self._embeddings.add(encoding, (done + first) // PER_PART, Chunk(features, []))
                db.executemany(
                    "INSERT INTO passages (frame, encoding, end, text) VALUES (?, ?, ?, ?)",
                    [(frame + n, encoding, cue.end, cue.text) for n, cue in enumerate(part)],
                )

    def finish(self, digest: str, encoding: int) -> None:
        with self._store.writing() as db:
            self._embeddings.finish(digest, encoding)
            db.execute("DELETE FROM unembedded WHERE digest = ?", [digest])

    def _is_maker(self) -> bool:
        return bool(self._store.setting(_SETTING) == self._maker)


def forget_unspoken(store: Store) -> None:
    """Drops the passages of recordings that no longer have any lines."""
    lineless = "SELECT digest FROM unembedded u WHERE NOT EXISTS "
    lineless += "(SELECT 1 FROM lines WHERE digest = u.digest)"
    with store.writing() as db:
        db.execute(f"DELETE FROM encodings WHERE stream = ? AND digest IN ({lineless})", [SPEECH])
        db.execute(f"DELETE FROM unembedded WHERE digest IN ({lineless})")


def count_lines(store: Store, digests: Sequence[str], most: int = -1) -> int:
    query = "SELECT 1 FROM lines WHERE digest IN (SELECT value FROM json_each(?)) LIMIT ?"
    return int(store.value(f"SELECT count(*) FROM ({query})", json.dumps(digests), most))


def has_lines(store: Store, scope: Scope) -> bool:
    digests, values = ("", []) if scope.is_whole else scope.digests(store)
    condition = f"WHERE digest IN ({digests})" if digests else ""
    return bool(store.value(f"SELECT 1 FROM lines {condition} LIMIT 1", *values))


def is_heard(store: Store, digest: str) -> bool:
    """Whether it is known what is said in it, if anything."""
    query = f"SELECT transcriber IS NOT NULL OR {_HAS_LINES} FROM recordings WHERE digest = ?"
    return bool(store.value(query, digest))


def count_unheard(store: Store, scope: Scope) -> tuple[int, int, int]:
    """The recordings in scope, those with no lines, and those of the latter that have sound."""
    digests, values = scope.digests(store)
    (counts,) = store.rows(
        "SELECT count(*), total(unheard), total(unheard AND json_extract(info, '$.has_audio')) "
        f"FROM (SELECT info, transcriber IS NULL AND NOT {_HAS_LINES} AS unheard "
        f"FROM recordings WHERE digest IN ({digests}))",
        *values,
    )
    return int(counts[0]), int(counts[1]), int(counts[2])
