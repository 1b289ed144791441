"""Reading a recording's stored transcript and subtitles."""

from vidwhen.library.db.store import Store
from vidwhen.speech.cues import Cue


def stored_transcript(store: Store, digest: str) -> list[Cue]:
    """What Whisper heard."""
    rows = store.rows(
        "SELECT start, end, text FROM lines WHERE digest = ? AND kind = 'heard' ORDER BY start",
        digest,
    )
    return [Cue(*row) for row in rows]


def stored_subtitles(store: Store, digest: str) -> list[Cue]:
    """The lines of every track, each once."""
    rows = store.rows(
        "SELECT DISTINCT start, end, text FROM lines "
        "WHERE digest = ? AND kind IN ('inside', 'beside') ORDER BY start, end, text",
        digest,
    )
    return [Cue(*row) for row in rows]
