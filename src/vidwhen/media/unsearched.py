"""Telling the user of picture streams that a search leaves out, such as a second lens's."""

import json
from contextlib import suppress
from pathlib import Path

from vidwhen.core.cache import cache_folder
from vidwhen.core.errors import VidwhenError, warn
from vidwhen.core.files import atomic_write

_SPHERICAL_ENDINGS = (".360", ".insv", ".osv")  # GoPro; Insta360; DJI


def warn_of_unsearched(path: Path, digest: str) -> None:
    """For a video. The answer is cached, because a cached video never loads FFmpeg."""
    try:
        others = [int(index) for index in json.loads(_note(digest).read_bytes())]
    except (OSError, ValueError, TypeError):
        note_unsearched(digest, others := _other_streams(path))
    spherical = path.suffix.lower() in _SPHERICAL_ENDINGS
    if others:
        remedy = (
            "It is a 360 camera's file: to search all round, export a flat view from its software."
            if spherical
            else f"To search it, save it alone: ffmpeg -i FILE -map 0:{others[0]} -c copy other.mkv"
        )
        warn(
            f"{path}: has {len(others) + 1} picture streams, and only one is searched. "
            f"Stream {', '.join(map(str, others))} was left out. {remedy}"
        )
    elif spherical:
        warn(
            f"{path}: is a 360 camera's file, and is searched as its lens saw it, bent and "
            "unstitched. A flat view exported from its software is searched better."
        )


def note_unsearched(digest: str, others: list[int]) -> None:
    with suppress(VidwhenError), atomic_write(_note(digest), make_folder=True) as file:
        file.write(json.dumps(others).encode())


def _note(digest: str) -> Path:
    return cache_folder(digest) / "unsearched.json"


def _other_streams(path: Path) -> list[int]:
    from vidwhen.media.container import open_header
    from vidwhen.media.probe import probe_head

    with open_header(path) as container:
        if len(container.streams.video) == 1:
            return []
    return probe_head(path).other_pictures
