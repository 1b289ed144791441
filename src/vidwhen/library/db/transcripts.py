"""A recording's stored transcript and subtitles."""

import itertools
import json
from collections.abc import Sequence

from vidwhen.library.db.store import Store
from vidwhen.speech.cues import Cue, Word


def set_word_times(store: Store, digest: str, cues: Sequence[Cue]) -> None:
    """For the transcript that was just stored. Each word is its length, its start and its end."""
    query = "SELECT id FROM lines WHERE digest = ? AND kind = 'heard' ORDER BY id"
    for (line,), cue in zip(store.rows(query, digest), cues, strict=True):
        if cue.words:
            times = [(len(word.text), word.start, word.end) for word in cue.words]
            row = line, json.dumps(times, separators=(",", ":"))
            store.rows("INSERT INTO word_times (line, times) VALUES (?, ?)", *row)


def stored_transcript(store: Store, digest: str) -> list[Cue]:
    """What Whisper heard."""
    rows = store.rows(
        "SELECT start, end, text, times FROM lines LEFT JOIN word_times ON line = id "
        "WHERE digest = ? AND kind = 'heard' ORDER BY start",
        digest,
    )
    return [Cue(start, end, text, _words(text, times)) for start, end, text, times in rows]


def stored_subtitles(store: Store, digest: str) -> list[Cue]:
    """The lines of every track, each once."""
    rows = store.rows(
        "SELECT DISTINCT start, end, text FROM lines "
        "WHERE digest = ? AND kind IN ('inside', 'beside') ORDER BY start, end, text",
        digest,
    )
    return [Cue(*row) for row in rows]


def _words(text: str, times: str | None) -> tuple[Word, ...]:
    rows = json.loads(times or "[]")
    stops = itertools.accumulate(length for length, _, _ in rows)
    return tuple(
        Word(start, end, text[stop - length : stop])
        for (length, start, end), stop in zip(rows, stops, strict=True)
    )
