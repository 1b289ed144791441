"""Opening a video file to write, and the tags that say where its footage came from."""

from datetime import UTC, datetime
from fractions import Fraction
from typing import BinaryIO

import av
from av.container import OutputContainer

from vidwhen.media.recorded import read_stamps
from vidwhen.media.source import MediaSource
from vidwhen.media.time_of_day import choose_start
from vidwhen.media.timecode import format_timecode

_FORMS = {".mkv": "matroska", ".m4a": "ipod"}


def form_of(ending: str) -> str:
    """FFmpeg's name for the container."""
    return _FORMS.get(ending.lower(), ending.lower()[1:])


def open_output(
    file: BinaryIO, form: str, options: dict[str, str] | None = None
) -> OutputContainer:
    """By name. Given a Python file, PyAV prints a traceback for a full disk or for Ctrl-C."""
    return av.open(f"file:{file.name}", "w", form, container_options=options or {})


def provenance(source: MediaSource, time: float) -> dict[str, str]:
    """For a clip whose first frame is the source's at `time`."""
    tags = {}
    if source.start and source.info.has_picture:
        frame = round((source.start_seconds + Fraction(time)) * source.rate)
        tags["timecode"] = format_timecode(frame, source.rate, source.drop_frame)
    if start := choose_start(source.path, read_stamps(source.path)):
        # Only `date` can hold a day alone, or the clock as the camera showed it.
        tags["date"] = (start := start.after(time)).text
        if start.recorded_at:
            instant = datetime.fromisoformat(start.recorded_at).astimezone(UTC)
            tags["creation_time"] = f"{instant:%Y-%m-%dT%H:%M:%SZ}"
    return tags
