"""Transcripts and embedded subtitles, cached by their recording's content."""

import json
from collections.abc import Sequence
from pathlib import Path

from vidwhen.core.cache import cache_folder, short_key
from vidwhen.core.files import atomic_write
from vidwhen.speech.cues import Cue, Word
from vidwhen.speech.whisper import whisper_name


class TranscriptCache:
    """A folder of numbered files, each with the time that it reaches and its lines."""

    def __init__(self, digest: str, language: str | None) -> None:
        name = f"transcript-{short_key(whisper_name())}" + (f"-{language}" if language else "")
        self.folder = cache_folder(digest) / name
        self._count, self.reached, self.cues = 0, 0.0, list[Cue]()
        while (saved := read_cues(self._next_path())) is not None:
            self._count += 1
            self.reached = saved[0]
            self.cues += saved[1]

    def add(self, reached: float, cues: Sequence[Cue]) -> None:
        write_cues(self._next_path(), reached, cues)
        self._count += 1
        self.reached = reached
        self.cues += cues

    def languages(self) -> list[str]:
        """Of a cache with no language: those that were named for its recording, latest first."""
        named = self.folder.parent.glob(f"{self.folder.name}-*")
        latest = sorted(named, key=lambda folder: -folder.stat().st_mtime_ns)
        return [folder.name.rpartition("-")[2] for folder in latest]

    def _next_path(self) -> Path:
        return self.folder / f"{self._count:06}.json"


def read_cues(path: Path) -> tuple[float, list[Cue]] | None:
    """None if the file is not there, or is damaged."""
    try:
        reached, rows = json.loads(path.read_bytes())
        cues = [
            Cue(start, end, text, tuple(Word(*word) for word in words), speaker, track)
            for start, end, text, words, speaker, track in rows
        ]
        return float(reached), cues
    except (OSError, ValueError, TypeError):
        return None


def write_cues(path: Path, reached: float, cues: Sequence[Cue]) -> None:
    rows = [(cue.start, cue.end, cue.text, cue.words, cue.speaker, cue.track) for cue in cues]
    with atomic_write(path, make_folder=True) as file:
        file.write(json.dumps([reached, rows]).encode())
