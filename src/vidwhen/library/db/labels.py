"""Labels that people save while they search. They follow a recording when it moves."""

import os
from dataclasses import dataclass

from vidwhen.core.errors import VidwhenError
from vidwhen.core.sentence import check_sentence
from vidwhen.core.spans import iou
from vidwhen.encoders.base import EncoderInfo
from vidwhen.features.cache import FeatureCache
from vidwhen.features.quality import quality_named
from vidwhen.library.db.catalogue import Catalogue, Recording
from vidwhen.library.db.embeddings import Embeddings
from vidwhen.library.db.store import Store

MAX_LABELS = 100_000

_CORRECTS = 0.5  # a label with the same words that overlaps this much is replaced
_SLACK_SECONDS = 0.1


@dataclass(frozen=True)
class Label:
    number: int
    id: str
    video: str
    start: float
    end: float
    text: str
    missing: bool


class LabelStore:
    def __init__(self, store: Store) -> None:
        self._store, self._catalogue = store, Catalogue(store)

    def add(self, recording: Recording, start: float, end: float, text: str) -> Label:
        check_sentence(text)
        duration, text = recording.info.duration, " ".join(text.split())
        if not recording.info.has_picture:
            raise VidwhenError("Models learn from pictures, and this recording has only sound.")
        if not 0 <= start < min(end, duration) or end > duration + _SLACK_SECONDS:
            raise VidwhenError(f"A label must start before it ends, within 0 to {duration:g} s.")
        span = (start, min(end, duration))
        with self._store.writing() as db:
            if self._store.value("SELECT count(*) FROM labels") >= MAX_LABELS:
                raise VidwhenError(f"A library holds at most {MAX_LABELS:,} labels. Delete some.")
            query = "SELECT id, start, end FROM labels WHERE digest = ? AND text = ?"
            for number, *other in self._store.rows(query, recording.digest, text):
                if iou(span, other) >= _CORRECTS:
                    self.remove(number)
            row = (recording.digest, os.fsencode(recording.path), *span, text)
            number = db.execute("INSERT INTO labels VALUES (NULL, ?, ?, ?, ?, ?)", row).lastrowid
        return Label(number or 0, recording.digest, recording.path, *span, text, recording.missing)

    def remove(self, number: int) -> None:
        self._store.rows("DELETE FROM labels WHERE id = ?", number)

    def all(self) -> list[Label]:
        rows = self._store.rows("SELECT id, digest, path, start, end, text FROM labels ORDER BY id")
        recordings = {digest: self._catalogue.recording(digest) for digest in {r[1] for r in rows}}
        labels = []
        for number, digest, path, start, end, text in rows:
            now = recordings[digest]
            video, missing = (now.path, now.missing) if now else (os.fsdecode(path), True)
            labels.append(Label(number, digest, video, start, end, text, missing))
        return labels

    def lend_features(self, labels: list[Label], encoder: EncoderInfo) -> None:
        """Puts their videos' features where `train` looks, so that it encodes nothing."""
        frames = Embeddings(self._store)
        for digest in {label.id for label in labels}:
            if searched := frames.searched(digest):
                cache = FeatureCache(digest, encoder, quality_named(searched[1]))
                for number in frames.damage_by_chunk(searched[0]):
                    for chunk in frames.chunks(searched[0], range(number, number + 1)).values():
                        if cache.read_chunk(number) is None:
                            cache.write_chunk(number, chunk)
