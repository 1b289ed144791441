"""A recording lasts as long as its longest stream.

A screen recorder writes no frames while the screen is still, so its sound can run on long after.
"""

import math
from contextlib import suppress

import av
from av.container import InputContainer
from av.stream import Stream

from vidwhen.media.clock import JUMP_SECONDS, Packet, demux, packet_time, restarts_clock, seconds
from vidwhen.media.container import is_quicktime
from vidwhen.media.tracks import sound_streams

_PADDING_SECONDS = 0.25  # sound comes in packets, so it nearly always ends a little later
_EMPTY_CUE_BYTES = 2  # MP4 ends a subtitle with an empty one


class Ending:
    """Where a video's sound and subtitles end. Times count from `origin`."""

    def __init__(self, container: InputContainer, origin: float) -> None:
        self._container, self._origin = container, origin
        self._streams: list[Stream] = [*sound_streams(container), *container.streams.subtitles]
        self._sound_end, self._last_cue = 0.0, (0.0, 0.0)
        self._shares_clock = not restarts_clock(container)

    @property
    def in_passing(self) -> list[Stream]:
        """The streams to `note` as the picture is read. QuickTime's may lie far from it."""
        return [] if is_quicktime(self._container) else self._streams

    def note(self, packet: Packet, picture_end: float) -> None:
        if (time := packet_time(packet)) is None or packet.is_discard:
            return
        start = time - self._origin
        end = start + seconds(packet, packet.duration)
        if not self._shares_clock and start > max(picture_end, self._sound_end) + JUMP_SECONDS:
            return  # another programme's, or damaged
        if packet.stream.type == "audio":
            self._sound_end = max(self._sound_end, end)
        elif packet.duration and packet.size > _EMPTY_CUE_BYTES:
            self._last_cue = max(self._last_cue, (start, end))

    def after(self, picture_end: float) -> float:
        """The recording's end, once the picture has been read to its own."""
        container, limit = self._container, math.inf
        # One damaged time must not add days. AVI has no times, and states its picture's length.
        if self._shares_clock and container.duration and container.format.name != "avi":
            limit = (max(container.start_time or 0, 0) + container.duration) / av.time_base
        limit -= self._origin
        if limit > picture_end + _PADDING_SECONDS and is_quicktime(container):
            for stream in self._streams:
                self._read_tail(stream, picture_end)
        end = max(self._sound_end, picture_end)
        # A subtitle that only overhangs the end is cut short, as players do.
        end = min(self._last_cue[1] if self._last_cue[0] >= end else end, limit)
        return end if end > picture_end + _PADDING_SECONDS else picture_end

    def _read_tail(self, stream: Stream, picture_end: float) -> None:
        with suppress(av.FFmpegError, IndexError):
            tick = stream.time_base or 1
            self._container.seek(int((picture_end + self._origin) / tick), stream=stream)
            for packet in demux(self._container, stream):
                self.note(packet, picture_end)
