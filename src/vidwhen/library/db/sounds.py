"""Recordings' sounds in the library: a stream of the vector index, timed by starts and middles."""

import json
from collections.abc import Mapping

import numpy as np

from vidwhen.core.errors import warn
from vidwhen.core.sentence import plain_sentence, quote
from vidwhen.core.spans import iou
from vidwhen.core.video import VideoFeatures, chunk_numbers
from vidwhen.encoders.gemma.cached import Vectors, unit
from vidwhen.features.cache import Chunk
from vidwhen.library.db.embeddings import EVERY_CHUNK, Embeddings
from vidwhen.library.db.scope import Scope
from vidwhen.library.db.store import Store
from vidwhen.sounds.listening import Sounds, joined, listener_name

SOUNDS = "sounds"

_MOST_LABELS = 200
_LISTENED = f"SELECT digest FROM encodings WHERE stream = '{SOUNDS}' AND complete AND spec = ?"


def is_listened_to(store: Store, digest: str) -> bool:
    return bool(store.value(f"{_LISTENED} AND digest = ?", _spec(), digest))


def listened_to(store: Store, scope: Scope) -> dict[int, str]:
    """The digests by their encodings. Another model's sounds cannot be searched with this one."""
    digests, values = scope.digests(store)
    query = _LISTENED.replace("SELECT digest", "SELECT id, digest")
    return dict(store.rows(f"{query} AND digest IN ({digests}) ORDER BY id", _spec(), *values))


def count_not_listened_to(store: Store, scope: Scope) -> int:
    """Of the recordings that have sound."""
    digests, values = scope.digests(store)
    query = "SELECT count(*) FROM recordings WHERE json_extract(info, '$.has_audio') "
    query += f"AND digest NOT IN ({_LISTENED}) AND digest IN ({digests})"
    return int(store.value(query, _spec(), *values))


def store_sounds(store: Store, digest: str, chunks: Mapping[int, Sounds]) -> None:
    embeddings = Embeddings(store, SOUNDS)
    with store.writing() as db:
        db.execute("DELETE FROM encodings WHERE digest = ? AND stream = ?", (digest, SOUNDS))
        insert = "INSERT INTO encodings (digest, stream, spec, quality) VALUES (?, ?, ?, '')"
        encoding = db.execute(insert, (digest, SOUNDS, _spec())).lastrowid or 0
        for number, (spans, vectors) in chunks.items():
            if len(spans):
                edges, cuts = np.r_[spans[:, 0], spans[-1, 1]], np.zeros(len(spans), np.float32)
                features = VideoFeatures(edges, spans.mean(axis=1), vectors, cuts)
                embeddings.add(encoding, number, Chunk(features, []))
        embeddings.finish(digest, encoding)


def stored_sounds(store: Store, encoding: int, numbers: range = EVERY_CHUNK) -> Sounds:
    chunks = {}
    for number, chunk in Embeddings(store, SOUNDS).chunks(encoding, numbers).items():
        starts, middles = chunk.features.edges[:-1], chunk.features.times
        chunks[number] = Sounds(
            np.c_[starts, 2 * middles - starts].round(3), chunk.features.vectors
        )
    return joined(chunks)


def labelled_sounds(store: Store, sentence: str, *, in_videos: bool) -> Vectors | None:
    """What was heard in each of the newest labels with those words. No media is read."""
    name, encoding_of = plain_sentence(sentence), _LISTENED.replace("SELECT digest", "SELECT id")
    labels = [
        (digest, (start, end))
        for digest, start, end, text in store.rows(
            "SELECT digest, start, end, text FROM labels JOIN recordings USING (digest) "
            "WHERE json_extract(info, '$.has_audio') AND (? OR NOT json_extract(info, '$.width')) "
            "ORDER BY id DESC",
            in_videos,
        )
        if plain_sentence(text) == name
    ][:_MOST_LABELS]
    examples = []
    for digest, span in labels:
        if encoding := store.value(f"{encoding_of} AND digest = ?", _spec(), digest):
            spans, vectors = stored_sounds(store, encoding, chunk_numbers(*span))
            if (overlaps := iou(spans, span)).any():
                examples.append(unit(overlaps.astype(np.float32) @ vectors))
    if left_out := len(labels) - len(examples):
        warn(
            f"{left_out} of the labels {quote(sentence)} cannot teach a sound: nothing was heard "
            "there, or their recordings were not listened to. Index with --sounds."
        )
    return np.array(examples, np.float32) if examples else None


def _spec() -> str:
    return json.dumps({"sounds": listener_name()})
