"""What a file carries beside its pictures and sound: subtitles, and when it was recorded."""

import html
import itertools
from contextlib import suppress
from datetime import UTC, datetime
from pathlib import Path

import av
from av.subtitles.subtitle import AssSubtitle

from vidwhen.core.errors import warn
from vidwhen.core.lines import MAX_LINES, Line
from vidwhen.media.container import open_media
from vidwhen.media.sidecars import ass_words, tidy_line

_FIELDS_BEFORE_TEXT = 8  # FFmpeg decodes every text format to an ASS event
_UNTIMED_SECONDS = 3.0
_FIRST_PLAUSIBLE_YEAR = 1971  # a camera with no clock writes 1904 or 1970


def embedded_subtitles(path: Path, origin: float) -> list[Line]:
    lines: set[Line] = set()
    with open_media(path) as container:
        every = [stream for stream in container.streams.subtitles if stream.codec_context]
        streams = [stream for stream in every if stream.codec_context.codec.text_sub]
        if every and not streams:
            warn(f"{path}: its subtitles are pictures, which are not read. Put an SRT beside it.")
        with suppress(av.FFmpegError, IndexError):  # damage is reported when pictures are read
            for packet in itertools.islice(container.demux(streams) if streams else (), MAX_LINES):
                if not packet.size or packet.pts is None:
                    continue
                start = float(packet.pts * packet.time_base) - origin
                end = start + (float((packet.duration or 0) * packet.time_base) or _UNTIMED_SECONDS)
                with suppress(av.FFmpegError):
                    texts = [
                        event.ass.decode(errors="replace").split(",", _FIELDS_BEFORE_TEXT)[-1]
                        for event in packet.decode()
                        if isinstance(event, AssSubtitle)
                    ]
                    if line := tidy_line(
                        start, end, html.unescape(" ".join(map(ass_words, texts)))
                    ):
                        lines.add(line)
    return sorted(lines)


def recorded_at(path: Path) -> float | None:
    """Seconds since 1970, if the file says."""
    with open_media(path) as container, suppress(KeyError, ValueError, OverflowError):
        tags = {name.lower(): value for name, value in container.metadata.items()}
        moment = datetime.fromisoformat(tags["creation_time"])
        if moment.year >= _FIRST_PLAUSIBLE_YEAR:
            return moment.replace(tzinfo=moment.tzinfo or UTC).timestamp()
    return None
