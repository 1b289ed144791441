"""Packets and frames in order, on a clock that a player would agree with."""

import itertools
import math
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import TypeAlias

import av
from av.container import InputContainer
from av.video.frame import VideoFrame
from av.video.stream import VideoStream

from vidwhen.media.clock import demux, frame_seconds, is_indexed
from vidwhen.media.container import open_video, undecodable
from vidwhen.media.ending import Ending
from vidwhen.media.fingerprint import HashingFile
from vidwhen.runtime.cpu import core_count

VideoPacket: TypeAlias = "av.Packet[VideoStream]"  # generic in PyAV's stubs only
Skim: TypeAlias = Callable[
    [Iterator[tuple[float | None, VideoPacket]]], Iterator["VideoPacket | None"]
]
"""Given packets with their times, picks those to decode. None resets the decoder, without which
it would put lone key frames of an open GOP in the wrong order, and drop some."""

MAX_THREADS = 6  # each holds frames of its own

_SEEK_MARGIN_SECONDS = 1.0  # frames just after a key frame may refer to those before it
_MAX_HELD_BYTES = 32 << 20


@dataclass(frozen=True)
class TimedFrame:
    """A frame and the half-open time for which it is on screen."""

    start: float
    end: float
    frame: VideoFrame
    pixel_aspect: float

    def size(self, transposed: bool) -> tuple[int, int]:
        """As displayed. It can change in mid-stream, when a phone turns or a programme ends."""
        size = round(self.frame.width * self.pixel_aspect), self.frame.height
        return (size[1], size[0]) if transposed else size


class Decoder:
    """One pass over a stream. Times count from `origin`, a time on the stream's own clock."""

    def __init__(self, container: InputContainer, stream: VideoStream, origin: float = 0) -> None:
        self._container, self._stream, self._origin = container, stream, origin
        self._tick = float(stream.time_base or 0)
        self.frame_seconds = frame_seconds(stream)
        self.damage: list[float] = []
        """Times at which data could not be read, at most one a second."""
        self.reached = 0.0
        """The end of the last frame decoded so far."""
        self.packets_end = 0.0
        """The same for the packets read so far, decoded or not."""
        self._ending = Ending(container, origin)
        # A container's pixel shape overrules the codec's.
        stated = stream.sample_aspect_ratio
        self._stated_aspect = None if stated == stream.codec_context.sample_aspect_ratio else stated

    def packets(self, start: float = 0) -> Iterator[VideoPacket]:
        """Packets in decoding order, from `start` or some key frame before it."""
        if start > 0 and is_indexed(self._container):
            self._seek(start)
        latest, begins = 0.0, None
        try:
            for packet in demux(self._container, self._stream, self._ending.in_passing):
                if packet.stream_index != self._stream.index:
                    self._ending.note(packet, self.packets_end)
                    continue
                time = self.packet_time(packet)
                latest = time or latest
                # An AVI packet's time is when it is decoded, a fixed delay before it is shown.
                if self._container.format.name == "avi" and packet.dts is not None:
                    begins = packet.dts if begins is None else begins
                    time = packet.dts * self._tick - begins * self._tick
                if not packet.is_discard:
                    shown = self.packets_end if time is None else time
                    self.packets_end = max(self.packets_end, shown + self.packet_seconds(packet))
                yield packet
        except (av.FFmpegError, IndexError):  # IndexError: noise that looks like a new stream
            self.note_damage(latest)

    @cached_property
    def recording_end(self) -> float:
        """That of the file's longest stream. It may seek, so take every frame first."""
        return self._ending.after(self.packets_end)

    def hold_last_frame(self, end: float) -> float:
        """Unless damage follows it, it stays on screen for as long as any stream goes on."""
        is_held = self.recording_end > self.packets_end and end > self.packets_end - 1
        self.reached = self.recording_end if is_held else end
        return self.reached

    def packet_time(self, packet: VideoPacket) -> float | None:
        stamp = packet.dts if packet.pts is None else packet.pts
        return None if stamp is None else stamp * self._tick - self._origin

    def packet_seconds(self, packet: VideoPacket) -> float:
        return (packet.duration or 0) * self._tick or self.frame_seconds

    def frames(self, start: float = 0, skim: Skim | None = None) -> Iterator[TimedFrame]:
        """Frames in display order, from the one shown at `start` or earlier.

        A frame lasts until the next that `skim` lets through.
        """
        previous: TimedFrame | None = None
        packets = self.needed(start - _SEEK_MARGIN_SECONDS)
        timed = ((self.packet_time(packet), packet) for packet in packets)
        for frame in self._decoded(skim(timed) if skim else packets):
            time = self.frame_time(frame)
            if time is None:
                time = previous.end if previous else 0.0
            if previous is None:
                self.damage.clear()  # a stream may begin, or be entered, between key frames
            elif time <= previous.start:
                continue
            else:
                self.reached = time  # it may have been held on screen for long
                yield replace(previous, end=time)
            if frame.is_corrupt:
                self.note_damage(time)
            seconds = (frame.duration or 0) * self._tick or self.frame_seconds
            self.reached = time + seconds
            # The decoder runs ahead of its frames, and a new pixel shape begins at a key frame.
            aspect = (
                self._aspect() if previous is None or frame.key_frame else previous.pixel_aspect
            )
            previous = TimedFrame(time, self.reached, frame, aspect)
        if previous is not None:
            end = max(self.reached, self.packets_end if skim else 0)
            yield replace(previous, end=self.hold_last_frame(end))

    def _aspect(self) -> float:
        return float(self._stated_aspect or self._stream.codec_context.sample_aspect_ratio or 1)

    def frame_time(self, frame: VideoFrame) -> float | None:
        # AVI stores no display times. FFmpeg guesses them, in the wrong order with B-frames.
        stamp = frame.dts if self._container.format.name == "avi" else frame.pts
        return None if stamp is None else round(stamp * self._tick - self._origin, 6)

    def _decoded(self, packets: Iterator["VideoPacket | None"]) -> Iterator[VideoFrame]:
        codec = self._stream.codec_context
        latest = 0.0
        for packet in itertools.chain(packets, [None]):
            if packet is not None:
                latest = self.packet_time(packet) or latest
            try:
                yield from codec.decode(packet)
            except av.FFmpegError:
                self.note_damage(latest)
            if packet is None:
                codec.flush_buffers()

    def needed(self, start: float) -> Iterator[VideoPacket]:
        """Packets from the last key frame at or before `start`."""
        packets = self.packets(start)
        held: list[VideoPacket] = []
        held_bytes = 0
        for packet in packets:
            time = self.packet_time(packet)
            if start <= 0 or time is None or time > start:
                held.append(packet)
                break
            if packet.is_keyframe or held_bytes > _MAX_HELD_BYTES:
                if not packet.is_keyframe:
                    yield from held
                held, held_bytes = [], 0
            held.append(packet)
            held_bytes += packet.size
        yield from held
        yield from packets

    def _seek(self, start: float) -> None:
        stamp = math.floor((start + self._origin) / self._tick)
        try:
            self._container.seek(stamp, stream=self._stream)
        except av.FFmpegError:
            return  # a damaged index: reading from the beginning still gets there

    def note_damage(self, time: float) -> None:
        if not self.damage or abs(time - self.damage[-1]) >= 1:
            self.damage.append(time)


@contextmanager
def decode_from(
    path: Path,
    origin: float,
    start: float,
    skim: Skim | None = None,
    source: HashingFile | None = None,
    options: Mapping[str, str] | None = None,
) -> Iterator[tuple[Decoder, Iterator[TimedFrame]]]:
    """The same frames from `start` on as decoding the whole file gives, and perhaps some before."""
    for entry in (start, 0.0):
        with open_video(path, source) as (container, stream):
            stream.codec_context.thread_type = "AUTO"
            stream.codec_context.thread_count = min(core_count(), MAX_THREADS)
            stream.codec_context.options |= options or {}
            decoder = Decoder(container, stream, origin)
            # AVI's frames are timed by the packets that follow them, so none may be left out.
            frames = decoder.frames(entry, None if container.format.name == "avi" else skim)
            first = next(frames, None)
            # A seek into damage, or with a wrong index, lands too late.
            if first is not None and (entry <= 0 or first.start <= start):
                yield decoder, itertools.chain([first], frames)
                return
    raise undecodable(path)
