"""What is said in one of a library's recordings."""

from pathlib import Path

from vidwhen.core.errors import collecting_warnings
from vidwhen.core.video import Recording
from vidwhen.library.db.store import Store
from vidwhen.library.db.transcripts import UNNAMED, stored_cues
from vidwhen.speech import tracks
from vidwhen.speech.cues import Cue, overlapping
from vidwhen.speech.transcripts import all_subtitles


def transcript_of(
    store: Store, recording: Recording, start: float, end: float, subtitles: str | None = None
) -> list[Cue]:
    """The track of `subtitles` that is named. With none, its transcript or else its main track."""
    stored = stored_cues(store, recording.digest)
    cues = [cue for cue in stored if not cue.track and subtitles is None]
    cues = cues or tracks.one_track(Path(recording.path), _subtitles(recording, stored), subtitles)
    return overlapping(cues, start, end)


def track_names(store: Store, recording: Recording) -> list[str]:
    return tracks.track_names(_subtitles(recording, stored_cues(store, recording.digest)))


def _subtitles(recording: Recording, stored: list[Cue]) -> list[Cue]:
    cues = [cue for cue in stored if cue.track]
    if recording.missing or all(cue.track != UNNAMED for cue in cues):
        return cues
    with collecting_warnings():  # only the file tells those tracks apart, and indexing gave these
        return all_subtitles(Path(recording.path), recording.digest, recording.info) or cues
