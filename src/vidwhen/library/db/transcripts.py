"""A recording's stored transcript and subtitles."""

import itertools
import json
from collections.abc import Iterable

from vidwhen.library.db.store import Store
from vidwhen.speech.cues import Cue, Word, in_order
from vidwhen.speech.normalizing import normalized

UNNAMED = "subtitles"
"""The track of those that an earlier release stored, all as one. The transcript has no track."""
_TRACK = f"CASE WHEN kind = 'heard' THEN '' ELSE coalesce(nullif(track, ''), '{UNNAMED}') END"
CUE_COLUMNS = f"lines.start, lines.end, lines.text, speaker, {_TRACK}"


def as_cue(
    start: float, end: float, text: str, speaker: str | None, track: str, times: str | None = None
) -> Cue:
    """From `CUE_COLUMNS`. In `times`, each word is its length, its start and its end."""
    rows = json.loads(times or "[]")
    stops = itertools.accumulate(length for length, _, _ in rows)
    words = (
        Word(first, last, text[stop - n : stop])
        for (n, first, last), stop in zip(rows, stops, strict=True)
    )
    return Cue(start, end, text, tuple(words), speaker, track)


def store_cues(
    store: Store, digest: str, kind: str, owner: bytes | None, cues: Iterable[Cue]
) -> None:
    """In place of those of that kind and owner. The lines of a track get consecutive ids."""
    key = digest, kind, owner
    with store.writing() as db:
        db.execute("DELETE FROM lines WHERE digest = ? AND kind = ? AND owner IS ?", key)
        for cue in sorted(cues, key=lambda cue: cue.track):
            line = db.execute(
                "INSERT INTO lines (digest, kind, owner, start, end, text, speaker, track) "
                "VALUES (?, ?, ?, ?, ?, ?, ?, ?)",
                (*key, cue.start, cue.end, cue.text, cue.speaker, cue.track),
            ).lastrowid
            db.execute(
                "INSERT INTO words (rowid, text) VALUES (?, ?)", (line, normalized(cue.text))
            )
            if cue.words:
                times = [(len(word.text), word.start, word.end) for word in cue.words]
                row = line, json.dumps(times, separators=(",", ":"))
                db.execute("INSERT INTO word_times (line, times) VALUES (?, ?)", row)


def stored_cues(store: Store, digest: str) -> list[Cue]:
    """Of every track, and of the transcript."""
    rows = store.rows(
        f"SELECT {CUE_COLUMNS}, times FROM lines LEFT JOIN word_times ON line = id "
        "WHERE digest = ? ORDER BY id",
        digest,
    )
    return in_order(itertools.starmap(as_cue, rows))


def stored_transcript(store: Store, digest: str) -> list[Cue]:
    """What Whisper heard."""
    return [cue for cue in stored_cues(store, digest) if not cue.track]
