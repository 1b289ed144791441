"""One clock for all of a file's streams. Joined recordings restart theirs, and players run on."""

import itertools
from collections import deque
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any, TypeAlias

import av
from av.container import InputContainer
from av.packet import PacketSideData, packet_sidedata_type_from_literal
from av.stream import Discard, Stream

from vidwhen.media.device import read_bytes
from vidwhen.media.fields import whole_frames

Packet: TypeAlias = "av.Packet[Any]"  # generic in PyAV's stubs only

JUMP_SECONDS = 10.0
"""In a format whose clock may restart, a longer step forward is a restart."""

_MXF_INDEX_KEY = bytes.fromhex("060e2b34025301010d01020101100100")  # SMPTE 377
_MXF_END_BYTES = 1 << 19
_INTERLEAVED_WITHIN_SECONDS = 3.0
_MOST_WAITING = 4096


def is_indexed(container: InputContainer) -> bool:
    """Whether a seek is exact. Other files are read through, undecoded."""
    if container.format.name == "mxf":  # with no index table, FFmpeg guesses from the bit rate
        path, places = Path(container.name.removeprefix("file:")), (-_MXF_END_BYTES, 0)
        return any(_MXF_INDEX_KEY in read_bytes(path, place, _MXF_END_BYTES) for place in places)
    return container.format.name.split(",")[0] in ("mov", "matroska")


def restarts_clock(container: InputContainer) -> bool:
    return av.format.Flags.ts_discont in av.format.Flags(container.format.flags)


def frame_seconds(stream: Stream) -> float:
    """How long a packet lasts if it does not say."""
    if not isinstance(stream, av.VideoStream):
        return 0.0
    return 1 / float(stream.guessed_rate or stream.average_rate or 25)


def seconds(packet: Packet, ticks: int | None) -> float:
    return (ticks or 0) * float(packet.time_base)


def packet_time(packet: Packet) -> float | None:
    """When it is shown or heard, on the stream's own clock."""
    stamp = packet.dts if packet.pts is None else packet.pts
    return None if stamp is None else seconds(packet, stamp)


def shift_packet(packet: Packet, ticks: int) -> None:
    packet.pts = None if packet.pts is None else packet.pts + ticks
    packet.dts = None if packet.dts is None else packet.dts + ticks


def demux(
    container: InputContainer, lead: Stream, others: Sequence[Stream] = ()
) -> Iterator[Packet]:
    """Packets with their times repaired. `lead` runs straight on, and the others keep step.

    A picture's packet is one frame, and decoding can begin at any key frame.
    """
    streams = tuple({stream.index: stream for stream in (lead, *others)}.values())
    for stream in container.streams:
        # Or FFmpeg reads them too, jumping to and fro where they are badly interleaved.
        stream.discard = Discard.default if stream in streams else Discard.all
    filled = (packet for packet in container.demux(streams) if packet.size)
    packets = whole_frames(_with_current_headers(filled), streams)
    return _Repair(lead).of(packets) if restarts_clock(container) else packets


def new_header(packet: Packet) -> bytes | None:
    """The codec's header, where it is not the one that the stream began with."""
    has_one = packet.has_sidedata("new_extradata")
    return bytes(packet.get_sidedata("new_extradata")) if has_one else None


def attach_header(packet: Packet, header: bytes) -> None:
    kind = packet_sidedata_type_from_literal("new_extradata")
    side_data = PacketSideData(kind, len(header))  # type: ignore[call-arg]  # missing from the stub
    side_data.update(header)
    packet.set_sidedata(side_data)


def _with_current_headers(packets: Iterator[Packet]) -> Iterator[Packet]:
    """Each part of a joined file has its own, which FFmpeg gives only with its first packet."""
    headers: dict[int, bytes] = {}
    for packet in packets:
        if (header := new_header(packet)) and packet.stream.type == "video":
            headers[packet.stream_index] = header
        elif packet.is_keyframe and packet.stream_index in headers:
            attach_header(packet, headers[packet.stream_index])
        yield packet


class _Repair:
    def __init__(self, lead: Stream) -> None:
        self._lead, self._tick = lead.index, float(lead.time_base or 0)
        self._usual_seconds = frame_seconds(lead)
        self._shift = 0
        self._expected: int | None = None
        self._now: float | None = None
        self._shifts = deque([0.0], maxlen=16)
        self._ends: dict[int, float] = {}

    def of(self, packets: Iterator[Packet]) -> Iterator[Packet]:
        # At a join, sound may restart before the picture does. So it waits to see.
        waiting: deque[tuple[float | None, Packet]] = deque()
        try:
            for packet in packets:
                if packet.stream_index == self._lead:
                    yield self._run_on(packet)
                else:
                    waiting.append((self._now, packet))
                while waiting and (len(waiting) > _MOST_WAITING or self._is_past(waiting[0][0])):
                    yield self._follow(*waiting.popleft())
        except (av.FFmpegError, IndexError):
            yield from itertools.starmap(self._follow, waiting)
            raise
        yield from itertools.starmap(self._follow, waiting)

    def _is_past(self, then: float | None) -> bool:
        if self._now is None or then is None:
            return self._now is not None
        return self._now > then + _INTERLEAVED_WITHIN_SECONDS

    def _run_on(self, packet: Packet) -> Packet:
        if packet.dts is not None and packet.pts is not None:
            jump = 0 if self._expected is None else packet.dts + self._shift - self._expected
            if not -0.5 < jump * self._tick < JUMP_SECONDS:
                self._shift -= jump
                self._shifts.append(self._shift * self._tick)
            length = packet.duration or round(self._usual_seconds / self._tick)
            self._expected = packet.dts + self._shift + length
            self._now = self._expected * self._tick
        shift_packet(packet, self._shift)
        return packet

    def _follow(self, then: float | None, packet: Packet) -> Packet:
        """Of the lead's recent shifts, the one that leaves it near where the lead `then` was."""
        if (time := packet_time(packet)) is None:
            return packet
        then = time if then is None else then
        near = [s for s in self._shifts if abs(time + s - then) < _INTERLEAVED_WITHIN_SECONDS]
        aim = self._ends.get(packet.stream_index, then) if near else then
        shift = min(near or self._shifts, key=lambda option: abs(time + option - aim))
        self._ends[packet.stream_index] = time + shift + seconds(packet, packet.duration)
        shift_packet(packet, round(shift / float(packet.time_base)))
        return packet
