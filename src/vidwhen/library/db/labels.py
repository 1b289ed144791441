"""Labels that people save while they search. They follow a recording when it moves."""

import os
from collections.abc import Sequence

from vidwhen.core.errors import NotInLibrary, VidwhenError
from vidwhen.core.sentence import check_sentence
from vidwhen.core.spans import Label, Span
from vidwhen.core.timeparse import MAX_SECONDS
from vidwhen.core.video import Recording
from vidwhen.library.db import label_log
from vidwhen.library.db.catalogue import Catalogue
from vidwhen.library.db.label_log import COLUMNS, Row
from vidwhen.library.db.store import Store

MAX_LABELS = 100_000

_SLACK_SECONDS = 0.1


class LabelStore:
    """A library's labels."""

    def __init__(self, store: Store) -> None:
        self._store, self._catalogue = store, Catalogue(store)

    def add(self, recording: Recording, start: float, end: float, text: str) -> Label:
        """It never costs another label. Saving the very same one again adds nothing."""
        path = os.fsencode(recording.path)
        return self._save(None, recording.digest, path, *_checked(recording, (start, end), text))

    def correct(self, number: int, digest: str, span: Span, text: str) -> Label:
        """It keeps its number. Its video need not be in the library any more."""
        if not (old := self._store.rows("SELECT digest, path FROM labels WHERE id = ?", number)):
            raise NotInLibrary("That label has been deleted. Save it as a new one.")
        if not (recording := self._catalogue.recording(digest)) and digest != old[0][0]:
            raise NotInLibrary("That video is not in the library.")
        path = os.fsencode(recording.path) if recording else old[0][1]
        return self._save(number, digest, path, *_checked(recording, span, text))

    def remove(self, number: int) -> None:
        with self._store.writing() as db:
            removed = db.execute("DELETE FROM labels WHERE id = ?", [number]).rowcount
        if removed:
            label_log.append(self._store.folder, [number])

    def restore(self, number: int) -> Label:
        """Brings a deleted label back as it last was, whatever has become of its video."""
        if not (row := label_log.last_saved(self._store.folder, number)):
            raise NotInLibrary("The library has never had such a label.")
        return self._save(*row)

    def all(self) -> list[Label]:
        return self._located(self._store.rows(f"SELECT {COLUMNS} FROM labels ORDER BY id"))

    def _save(
        self, number: int | None, digest: str, path: bytes, start: float, end: float, text: str
    ) -> Label:
        with self._store.writing() as db:
            number = number or self._store.value(
                "SELECT id FROM labels WHERE (digest, start, end, text) = (?, ?, ?, ?)",
                *(digest, start, end, text),
            )
            if (
                self._store.value("SELECT count(*) FROM labels WHERE id IS NOT ?", number)
                >= MAX_LABELS
            ):
                raise VidwhenError(f"A library holds at most {MAX_LABELS:,} labels. Delete some.")
            about = (digest, path, start, end, text)
            insert = f"INSERT OR REPLACE INTO labels ({COLUMNS}) VALUES (?, ?, ?, ?, ?, ?)"
            row = (db.execute(insert, (number, *about)).lastrowid or 0, *about)
        label_log.append(self._store.folder, [], [row])
        return self._located([row])[0]

    def _located(self, rows: Sequence[Row]) -> list[Label]:
        recordings = {digest: self._catalogue.recording(digest) for digest in {r[1] for r in rows}}
        labels = []
        for number, digest, path, start, end, text in rows:
            now = recordings[digest]
            video, missing = (now.path, now.missing) if now else (os.fsdecode(path), True)
            labels.append(Label(number, digest, video, start, end, text, missing))
        return labels


def _checked(recording: Recording | None, span: Span, text: str) -> tuple[float, float, str]:
    check_sentence(text)
    (start, end), duration = span, recording.info.duration if recording else MAX_SECONDS
    if not 0 <= start < min(end, duration) or end > duration + _SLACK_SECONDS:
        raise VidwhenError(f"A label must start before it ends, within 0 to {duration:g} s.")
    return start, min(end, duration), " ".join(text.split())
