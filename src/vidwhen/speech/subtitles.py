"""Subtitle files beside a recording: which belong to it, and what they say."""

import math
import os
import unicodedata
from collections.abc import Iterable
from pathlib import Path

from vidwhen.core.errors import VidwhenError, warn
from vidwhen.core.text_files import read_text
from vidwhen.media.kinds import is_recording
from vidwhen.speech.captions import spoken_cues
from vidwhen.speech.cues import Cue

# These are listed so that they are reported, and not passed over.
_UNREAD_ENDINGS = (".sub", ".sup", ".sbv", ".smi", ".scc", ".ttml", ".dfxp", ".itt")
SUBTITLE_ENDINGS = (".srt", ".vtt", ".ass", ".ssa", *_UNREAD_ENDINGS)
MAX_BYTES = 32 << 20

_MOST_TAGS = 3  # as in film.en.forced.srt


def match_sidecars(names: Iterable[str]) -> dict[str, list[str]]:
    """For a folder's file names: the subtitle files of each recording that has any."""
    owners: dict[str, list[str]] = {}
    subtitles = []
    for name in names:
        if name.lower().endswith(SUBTITLE_ENDINGS):
            subtitles.append(name)
        elif is_recording(name):
            for key in (name, name.rpartition(".")[0]):
                owners.setdefault(_plain(key), []).append(name)
    matched: dict[str, list[str]] = {}
    for name in sorted(subtitles):
        # The longest stem wins, so a.2.srt belongs to a.2.mp4 and not to a.mp4.
        stems = (_plain(name).rsplit(".", count)[0] for count in range(1, _MOST_TAGS + 2))
        for owner in next((owners[stem] for stem in stems if stem in owners), []):
            matched.setdefault(owner, []).append(name)
    return matched


def sidecars_in(folder: Path) -> dict[str, list[Path]]:
    try:
        matched = match_sidecars(os.listdir(folder))
    except OSError:
        return {}
    return {owner: [folder / name for name in names] for owner, names in matched.items()}


def read_sidecars(paths: Iterable[Path], duration: float = math.inf) -> list[Cue]:
    """Track by track. A file that cannot be read is named in a warning, and the rest go on."""
    cues: list[Cue] = []
    for path in paths:
        try:
            cues += read_subtitles(path, duration)
        except VidwhenError as error:
            warn(f"{error} Its subtitles were left out.")
    return cues


def read_subtitles(path: Path, duration: float = math.inf) -> list[Cue]:
    """SRT, WebVTT or ASS, for a recording of this duration."""
    from vidwhen.speech.subtitle_formats import parse_subtitles

    if path.suffix.lower() in _UNREAD_ENDINGS:
        raise VidwhenError(f"{path}: is in a format that is not read. Save it as SRT.")
    captions = parse_subtitles(path, read_text(path, MAX_BYTES))
    name = os.fsencode(path.name).decode(errors="replace")  # a library stores it as text
    return spoken_cues(str(path), name, captions, duration)


def _plain(name: str) -> str:
    return unicodedata.normalize("NFC", name).casefold()
