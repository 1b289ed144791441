"""Choosing a recording's start from all that its metadata, its name and its folders say."""

import json
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta, timezone
from pathlib import Path

from vidwhen.core.cache import cache_folder
from vidwhen.core.errors import VidwhenError
from vidwhen.core.files import absolute, atomic_write
from vidwhen.core.start import Start
from vidwhen.media.time_in_path import ZONE_MINUTES, start_in_folders, starts_in_name

_SAME_SECONDS = 30  # a camera names a file and stamps it within this of each other


@dataclass(frozen=True)
class Stamps:
    """What a file's metadata says."""

    device: Start | None
    """The camera's or recorder's own note, which a conversion either keeps or drops."""
    written: Start | None
    """When the file was made, which each trim, share or conversion renews."""
    seconds: float
    """Its length, since some cameras stamp a file as they close it."""

    def to_json(self) -> str:
        """Libraries store it."""
        device, written = (start and start.text for start in (self.device, self.written))
        return json.dumps({"device": device, "written": written, "seconds": self.seconds})

    @classmethod
    def from_json(cls, text: str | bytes) -> "Stamps":
        fields = json.loads(text)
        device, written = (
            Start(fields[name], "metadata") if fields[name] else None
            for name in ("device", "written")
        )
        return cls(device, written, fields["seconds"])


def start_of_file(path: Path, digest: str) -> Start | None:
    """The stamps are cached, because a cached video never loads FFmpeg."""
    note = cache_folder(digest) / "stamps-1.json"
    try:
        stamps = Stamps.from_json(note.read_bytes())
    except (OSError, ValueError, TypeError, KeyError):
        from vidwhen.media.recorded import read_stamps

        stamps = read_stamps(path)
        with suppress(VidwhenError), atomic_write(note, make_folder=True) as file:
            file.write(stamps.to_json().encode())
    return choose_start(path, stamps)


def choose_start(path: Path, stamps: Stamps) -> Start | None:
    """None where they leave it in doubt."""
    if stamps.device and stamps.device.has_time:
        return stamps.device
    written, named = stamps.device or stamps.written, starts_in_name(path)
    folder = start_in_folders(absolute(path))
    if folder and folder.has_time and not any(start.has_time for start in named):
        return _with_zone(folder, stamps)
    if len(named) > 1:
        witnesses = [start.day for start in (written, folder) if start]
        named = [s for s in named if any(abs((s.day - day).days) <= 1 for day in witnesses)]
        if len(named) != 1:
            return None
    if not named:
        return written or folder
    if named[0].has_time:
        return _with_zone(named[0], stamps)
    return written if written and written.day == named[0].day else named[0]


def _with_zone(shown: Start, stamps: Stamps) -> Start:
    """A stamp in UTC of the same moment tells which zone the camera's clock was in.

    One that reads the same as the clock tells nothing: cameras write local time there too.
    """
    clock = datetime.fromisoformat(shown.text)
    if clock.tzinfo or not (stamps.written and stamps.written.text.endswith("Z")):
        return shown
    ahead = clock.replace(tzinfo=UTC) - datetime.fromisoformat(stamps.written.text)
    for seconds in (ahead.total_seconds(), ahead.total_seconds() + stamps.seconds):
        minutes = min(ZONE_MINUTES, key=lambda zone: abs(60 * zone - seconds))
        if abs(60 * minutes - seconds) <= _SAME_SECONDS:
            zone = timezone(timedelta(minutes=minutes)) if minutes else None
            return Start.of(clock.replace(tzinfo=zone), shown.source)
    return shown
