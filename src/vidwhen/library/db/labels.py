"""Labels that people save while they search. They follow a recording when it moves."""

import os

from vidwhen.core.errors import VidwhenError
from vidwhen.core.sentence import check_sentence
from vidwhen.core.spans import Label, iou
from vidwhen.core.video import Recording
from vidwhen.library.db import label_log
from vidwhen.library.db.catalogue import Catalogue
from vidwhen.library.db.store import Store

MAX_LABELS = 100_000

_CORRECTS = 0.5  # a label with the same words that overlaps this much is replaced
_SLACK_SECONDS = 0.1


class LabelStore:
    """A library's labels."""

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
            alike = self._store.rows(query, recording.digest, text)
            replaced = [number for number, *other in alike if iou(span, other) >= _CORRECTS]
            db.executemany("DELETE FROM labels WHERE id = ?", ([number] for number in replaced))
            row = (recording.digest, os.fsencode(recording.path), *span, text)
            insert = "INSERT INTO labels (digest, path, start, end, text) VALUES (?, ?, ?, ?, ?)"
            number = db.execute(insert, row).lastrowid or 0
        label_log.append(self._store.folder, replaced, [(number, *row)])
        return Label(number, recording.digest, recording.path, *span, text, recording.missing)

    def remove(self, number: int) -> None:
        with self._store.writing() as db:
            removed = db.execute("DELETE FROM labels WHERE id = ?", [number]).rowcount
        if removed:
            label_log.append(self._store.folder, [number])

    def all(self) -> list[Label]:
        rows = self._store.rows("SELECT id, digest, path, start, end, text FROM labels ORDER BY id")
        recordings = {digest: self._catalogue.recording(digest) for digest in {r[1] for r in rows}}
        labels = []
        for number, digest, path, start, end, text in rows:
            now = recordings[digest]
            video, missing = (now.path, now.missing) if now else (os.fsdecode(path), True)
            labels.append(Label(number, digest, video, start, end, text, missing))
        return labels
