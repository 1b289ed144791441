"""One subtitle track to read as a transcript. A search takes them all."""

from collections.abc import Iterator
from pathlib import Path

from vidwhen.core.video import VideoInfo
from vidwhen.speech.cues import Cue
from vidwhen.speech.embedded import embedded_tracks
from vidwhen.speech.languages import language_code
from vidwhen.speech.subtitles import read_sidecars, sidecars_in


def one_track(path: Path, info: VideoInfo, language: str | None = None) -> list[Cue]:
    """The first that is whole: a forced track has only the few lines in a foreign language.

    With `language`, only tracks that are marked with it count.
    """
    tracks = [cues for code, cues in _tracks(path, info) if language in (None, code)]
    most = max(map(len, tracks), default=0)
    return next((cues for cues in tracks if 2 * len(cues) > most), [])


def _tracks(path: Path, info: VideoInfo) -> Iterator[tuple[str | None, list[Cue]]]:
    beside = sidecars_in(path.parent).get(path.name, [])
    for sidecar in sorted(beside, key=lambda own: len(own.suffixes)):  # talk.srt is the original
        tags = sidecar.stem[len(path.stem) :].split(".")
        yield (
            next(filter(None, map(language_code, tags)), None),
            read_sidecars([sidecar], info.duration),
        )
    for tag, cues in embedded_tracks(path, info.origin):
        yield language_code(tag), cues
