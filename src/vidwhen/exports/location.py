"""Where a file says that it was shot. A clip is made to be passed on, so it drops that."""

import itertools
import re
from contextlib import suppress
from pathlib import Path

import av
from av.container import InputContainer
from av.stream import Stream

from vidwhen.core.errors import VidwhenError, warn
from vidwhen.media.container import open_media
from vidwhen.media.device import camcorder_packs, tags_of

_NAME = re.compile(r"(?i)location|gps|latitude|longitude|coordinates|xyz")
# ISO 6709; and what drones and dashcams write as subtitles.
_POSITION = re.compile(
    r"(?i)[+-]\d{2,6}\.\d+[+-]\d{3,7}\.\d+|\bGPS ?[(:]|latitude ?:|\bG[PN](RMC|GGA),"
    r"|\d\.\d{4,}\W{0,3}[NSEW]?\W{1,3}[NSEW]?\W?\d{1,3}\.\d{4,}"
)
_AVCHD_LATITUDE = 0xB2
_PACKETS_READ = 1_000


def is_location(name: str, text: str) -> bool:
    return bool(_NAME.search(name) or _POSITION.search(text))


def location_tags(container: InputContainer) -> dict[str, str]:
    return {name: text for name, text in tags_of(container).items() if is_location(name, text)}


def without_location(path: Path, streams: list[Stream]) -> list[Stream]:
    """The streams that can be copied with no risk of telling the place."""
    with open_media(path) as container:
        is_h264 = any(stream.name == "h264" for stream in streams)
        if is_h264 and _AVCHD_LATITUDE in camcorder_packs(container):
            raise VidwhenError(
                f"{path}: each frame holds the place where it was shot, and so would a copy. "
                "Leave out --copy, or add --keep-location."
            )
    # Tracks of data cannot be read here, and a GoPro's holds its whole route.
    telling = {stream.index for stream in streams if stream.type == "data"}
    if subtitles := [stream.index for stream in streams if stream.type == "subtitle"]:
        with open_media(path) as container, suppress(av.FFmpegError):
            for packet in itertools.islice(container.demux(), _PACKETS_READ):
                is_text = packet.stream_index in subtitles
                if is_text and _POSITION.search(bytes(packet).decode("latin-1")):
                    telling.add(packet.stream_index)
    if telling:
        warn(
            f"{path}: its camera's tracks of data may tell where it was shot, and are left out. "
            "Add --keep-location to keep them."
        )
    return [stream for stream in streams if stream.index not in telling]
