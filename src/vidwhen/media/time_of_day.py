"""The date and time of day of a recording's first frame."""

import json
from contextlib import suppress
from datetime import datetime, time
from pathlib import Path

from vidwhen.core.cache import cache_folder, short_key
from vidwhen.core.errors import VidwhenError
from vidwhen.core.files import atomic_write
from vidwhen.core.period import format_instant

_GIVEN = 1e-4  # seconds added to a start that a user gives, so that midnight is taken as meant


def start_of_file(path: Path, digest: str) -> str | None:
    """On this machine's clock. The answer is cached, because a cached video never loads FFmpeg."""
    note = cache_folder(digest) / f"recorded-{short_key(path.stem)}.json"  # a name can hold it
    try:
        text = json.loads(note.read_bytes())["start"]
        start = None if text is None else datetime.fromisoformat(text)
    except (OSError, ValueError, TypeError, KeyError):
        from vidwhen.media.recorded import time_of_recording

        start = time_of_recording(path)
        with suppress(VidwhenError), atomic_write(note, make_folder=True) as file:
            file.write(json.dumps({"start": start and start.isoformat()}).encode())
    return format_instant(start.astimezone()) if start else None


def start_from_stored(seconds: float | None, path: Path, digest: str) -> str | None:
    """From a library's seconds since 1970. There, a day with no time stands as its midnight."""
    if seconds is None:
        return None
    start = datetime.fromtimestamp(seconds)
    if start.time() != time.min:
        return format_instant(start)
    try:
        return start_of_file(path, digest) and format_instant(start)
    except VidwhenError:  # the file is not there to be asked
        return None


def to_stored(given: datetime) -> float:
    return given.timestamp() + _GIVEN
