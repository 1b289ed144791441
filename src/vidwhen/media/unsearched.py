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
    note = cache_folder(digest) / "unsearched.json"
    try:
        others = [int(index) for index in json.loads(note.read_bytes())]
    except (OSError, ValueError, TypeError):
        others = _other_streams(path)
        with suppress(VidwhenError), atomic_write(note, make_folder=True) as file:
            file.write(json.dumps(others).encode())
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


def _other_streams(path: Path) -> list[int]:
    from vidwhen.media.container import moving_pictures, open_header, open_video

    with open_header(path) as container:
        if len(container.streams.video) == 1:
            return []
    with open_video(path) as (container, main):
        streams = moving_pictures(container)
        return [s.index for s in streams if s.index != main.index and s.frames != 1]
