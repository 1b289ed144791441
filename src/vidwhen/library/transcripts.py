"""What is said in one of a library's recordings."""

import itertools
from pathlib import Path

from vidwhen.core.errors import collecting_warnings
from vidwhen.core.video import Recording
from vidwhen.library.db.store import Store
from vidwhen.library.db.transcripts import stored_subtitles, stored_transcript
from vidwhen.speech.cues import Cue, overlapping
from vidwhen.speech.one_track import one_track


def transcript_of(store: Store, recording: Recording, start: float, end: float) -> list[Cue]:
    """Its transcript, or else its subtitles."""
    cues = stored_transcript(store, recording.digest) or _subtitles(store, recording)
    return overlapping(cues, start, end)


def _subtitles(store: Store, recording: Recording) -> list[Cue]:
    cues = stored_subtitles(store, recording.digest)
    at_once = sum(second.start < first.end for first, second in itertools.pairwise(cues))
    if recording.missing or 3 * at_once <= len(cues):
        return cues
    # The library holds several tracks as one, and only the file can tell them apart.
    with collecting_warnings():  # indexing gave them
        return one_track(Path(recording.path), recording.info) or cues
