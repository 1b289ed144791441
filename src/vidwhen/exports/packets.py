"""Which of a video stream's packets a copied clip needs, and when each is shown."""

import itertools
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from typing import NamedTuple

import av
from av.container import InputContainer
from av.stream import Stream
from av.video.stream import VideoStream

from vidwhen.media.clock import (
    Packet,
    demux,
    frame_seconds,
    is_indexed,
    new_header,
    packet_time,
    seconds,
)

SLACK_SECONDS = 1.1e-3  # Matroska rounds times to milliseconds

_RAW_FORMATS = ("h264", "hevc", "vvc")
_MOST_REORDERED = 32
_WITHIN_SECONDS = 10  # of one another, streams are interleaved


class Timed(NamedTuple):
    """A packet, its number in the pass, and when it is shown."""

    packet: Packet
    number: int
    time: float


@dataclass
class Run:
    """One stream's packets, from a key frame to the last that the moment needs."""

    times: dict[int, float] = field(default_factory=dict)
    """By each packet's number in the pass. On the stream's repaired clock."""
    key: float | None = None
    header: bytes | None = None
    """The codec's at the key frame, if that is in a later part of a joined file."""
    beyond: int = 0
    """How many packets in a row have lain past the end."""

    def add(self, frame: Timed, start: float, end: float) -> None:
        number, time = frame.number, frame.time
        if frame.packet.is_keyframe and (self.key is None or time <= start + SLACK_SECONDS):
            self.times, self.key, self.header = {}, time, new_header(frame.packet)
        # Frames shown before their key frame are drawn from the group before.
        if self.key is not None and time >= self.key and self.beyond <= _MOST_REORDERED:
            self.times[number] = time
            self.beyond = self.beyond + 1 if time >= end - SLACK_SECONDS else 0

    def finish(self, start: float) -> None:
        for _ in range(self.beyond):
            self.times.popitem()
        # A frame that was held on screen from long before begins with the moment.
        earlier = {number: t for number, t in self.times.items() if t <= start + SLACK_SECONDS}
        held = start - max(earlier.values(), default=start)
        self.times.update({number: time + held for number, time in earlier.items()})
        self.key = min(self.times.values(), default=None)

    def decoding_times(self, tick: float) -> dict[int, int]:
        """Made anew, in ticks: a source's are missing, or run backwards, more often than not."""
        shown = [round(time / tick) for time in self.times.values()]
        rising = sorted(shown)
        for place in range(1, len(rising)):
            rising[place] = max(rising[place], rising[place - 1] + 1)
        delay = max((slot - time for slot, time in zip(rising, shown, strict=True)), default=0)
        return {number: slot - delay for number, slot in zip(self.times, rising, strict=True)}


def numbered_packets(
    container: InputContainer, streams: Sequence[Stream], entry: float | None
) -> Iterator[tuple[int, Packet]]:
    """Numbered within their streams, alike in each pass. The first stream sets the clock."""
    if entry is not None and is_indexed(container):
        with suppress(av.FFmpegError):
            container.seek(int(entry * av.time_base))
    counts = dict.fromkeys((stream.index for stream in streams), -1)
    with suppress(av.FFmpegError, IndexError):  # as in a search, damage ends the file
        for packet in demux(container, streams[0], streams):
            counts[packet.stream_index] += 1
            yield counts[packet.stream_index], packet


def is_well_past(packet: Packet, end: float) -> bool:
    return (packet_time(packet) or 0) > end + _WITHIN_SECONDS


def needs_decoding(container: InputContainer, stream: VideoStream) -> bool:
    """A raw stream has no times, and AVI has only those of decoding."""
    if container.format.name == "avi":
        return stream.codec_context.has_b_frames
    return container.format.name in _RAW_FORMATS


def plan_runs(
    container: InputContainer,
    videos: Sequence[VideoStream],
    entry: float | None,
    span: tuple[float, float],
    origin: float,
    skipped: int,
) -> dict[int, Run]:
    """By stream index. `span` and `origin` are on the streams' own clock."""
    runs = {stream.index: Run() for stream in videos}
    packets = numbered_packets(container, videos, entry)
    if needs_decoding(container, videos[0]):
        lead = (pair for pair in packets if pair[1].stream_index == videos[0].index)
        timed = _timed_by_decoding(itertools.islice(lead, skipped, None), videos[0], origin)
    else:
        timed = _timed(packets, container.format.name == "avi")
    for frame in timed:
        runs[frame.packet.stream_index].add(frame, *span)
        if all(run.beyond > _MOST_REORDERED for run in runs.values()):
            break
    for run in runs.values():
        run.finish(span[0])
    return runs


def _timed(packets: Iterator[tuple[int, Packet]], is_avi: bool) -> Iterator[Timed]:
    for number, packet in packets:
        time = seconds(packet, packet.dts) if is_avi else packet_time(packet)
        if time is not None:
            yield Timed(packet, number, time)


def _timed_by_decoding(
    packets: Iterator[tuple[int, Packet]], stream: VideoStream, origin: float
) -> Iterator[Timed]:
    """Frames leave the decoder in the order to show them, and are timed as a search times them."""
    stream.codec_context.thread_type = "AUTO"
    waiting: dict[int, Packet] = {}
    times, clock, tick = dict[int, float](), origin, float(stream.time_base or 0)

    def decode(packet: "Packet | None") -> None:
        nonlocal clock
        with suppress(av.FFmpegError):
            for frame in stream.codec_context.decode(packet):
                if frame.pts in waiting:
                    clock = clock if frame.dts is None else frame.dts * tick
                    times[frame.pts] = clock
                    source = waiting[frame.pts]
                    clock += seconds(source, source.duration) or frame_seconds(stream)

    def settled(most_waiting: int) -> Iterator[Timed]:
        while waiting and ((number := next(iter(waiting))) in times or len(waiting) > most_waiting):
            packet = waiting.pop(number)
            if number in times:
                yield Timed(packet, number, times.pop(number))

    for number, packet in packets:
        waiting[number], packet.pts = packet, number
        decode(packet)
        yield from settled(4 * _MOST_REORDERED)
    decode(None)
    yield from settled(0)
