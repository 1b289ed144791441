"""Field-coded H.264, as camcorders and television write it, in packets of a whole frame each.

FFmpeg makes a packet of each field, and often only the first has a time. Its decoder gives
nothing until it has both. Sections are those of ITU-T H.264.
"""

import re
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import av
from av.stream import Stream

_SLICES, _SEQUENCE = (1, 5), 7  # kinds of NAL unit
_HIGH_PROFILES = (100, 110, 122, 244, 44, 83, 86, 118, 128, 138, 139, 134, 135)
_HEADER_BYTES = 1024
_START_CODE = re.compile(b"\0\0\1")


class _Field(NamedTuple):
    frame_number: int
    is_bottom: bool


def whole_frames(
    packets: Iterator["av.Packet[Any]"], streams: Sequence[Stream]
) -> Iterator["av.Packet[Any]"]:
    headers = {
        stream.index: _Headers(stream.codec_context.extradata or b"")
        for stream in streams
        if stream.codec_context is not None and stream.codec_context.name == "h264"
    }
    unpaired: dict[int, tuple[_Field, av.Packet[Any]]] = {}
    for packet in packets:
        index = packet.stream_index
        field = headers[index].field_of(packet) if index in headers else None
        if index in unpaired:
            (number, is_bottom), first = unpaired.pop(index)
            if field == (number, not is_bottom) and first.is_keyframe >= packet.is_keyframe:
                yield _joined(first, packet)
                continue
            yield first
        if field and not packet.is_discard:
            unpaired[index] = field, packet
        else:
            yield packet
    yield from (packet for _, packet in unpaired.values())


def _joined(first: "av.Packet[Any]", second: "av.Packet[Any]") -> "av.Packet[Any]":
    frame: av.Packet[Any] = av.Packet(first.size + second.size)
    frame.update(bytes(first) + bytes(second))
    frame.stream, frame.time_base = first.stream, first.time_base
    frame.pts, frame.dts = first.pts, first.dts
    frame.duration = (first.duration or 0) + (second.duration or 0)
    frame.is_keyframe, frame.is_corrupt = first.is_keyframe, first.is_corrupt or second.is_corrupt
    for side_data in first.iter_sidedata():
        frame.set_sidedata(side_data)
    return frame


class _Headers:
    """Follows one stream's sequence parameter sets. FFmpeg does not show what they say."""

    def __init__(self, extradata: bytes) -> None:
        is_avcc = extradata[:1] == b"\1" and len(extradata) > 8
        self._length_bytes = (extradata[4] & 3) + 1 if is_avcc else 0
        self._number_bits = 0  # of a slice's frame number; 0 if there can be no fields
        if is_avcc:
            self._read_sequence(_Bits(extradata[8:]))
        else:
            self._first_slice(memoryview(extradata))

    def field_of(self, packet: "av.Packet[Any]") -> _Field | None:
        if not (self._number_bits or packet.is_keyframe):
            return None
        bits = self._first_slice(memoryview(packet))
        if bits is None or not self._number_bits:
            return None
        bits.skip_codes(3)  # 7.3.3
        number = bits.read(self._number_bits)
        return _Field(number, bool(bits.read(1))) if bits.read(1) else None

    def _first_slice(self, data: memoryview) -> "_Bits | None":
        for place in self._units(data):
            if (kind := data[place] & 31) in _SLICES:
                return _Bits(bytes(data[place : place + 16]))
            if kind == _SEQUENCE:
                self._read_sequence(_Bits(bytes(data[place : place + _HEADER_BYTES])))
        return None

    def _units(self, data: memoryview) -> Iterator[int]:
        if not self._length_bytes:
            yield from (code.end() for code in _START_CODE.finditer(data[:-1]))
            return
        place = self._length_bytes
        while place < len(data):
            yield place
            place += int.from_bytes(data[place - self._length_bytes : place]) + self._length_bytes

    def _read_sequence(self, bits: "_Bits") -> None:
        """7.3.2.1.1, as far as frame_mbs_only_flag."""
        profile = bits.read(24) >> 16
        bits.skip_codes(1)
        if profile in _HIGH_PROFILES:
            is_444 = bits.code() == 3
            bits.read(is_444)
            bits.skip_codes(2)
            bits.read(1)
            for matrix in range((12 if is_444 else 8) * bits.read(1)):
                scale = 8
                for _ in range((16 if matrix < 6 else 64) * bits.read(1)):
                    if not (scale := (scale + bits.signed_code()) % 256):
                        break
        number_bits = min(bits.code(), 12) + 4
        if (order_type := bits.code()) == 0:
            bits.skip_codes(1)
        elif order_type == 1:
            bits.read(1)
            bits.skip_codes(2)
            bits.skip_codes(min(bits.code(), 255))
        bits.skip_codes(1)
        bits.read(1)
        bits.skip_codes(2)
        self._number_bits = 0 if bits.read(1) else number_bits


class _Bits:
    """A NAL unit's payload. Past its end, every bit is 1."""

    def __init__(self, unit: bytes) -> None:
        payload = unit[1:].replace(b"\0\0\3", b"\0\0")
        self._bits = (byte >> shift & 1 for byte in payload for shift in reversed(range(8)))

    def read(self, count: int) -> int:
        return sum(next(self._bits, 1) << shift for shift in reversed(range(count)))

    def code(self) -> int:
        """Exp-Golomb, 9.1."""
        zeros = 0
        while not self.read(1):
            zeros += 1
        return (1 << zeros) - 1 + self.read(zeros)

    def signed_code(self) -> int:
        code = self.code()
        return (code + 1) // 2 * (1 if code % 2 else -1)

    def skip_codes(self, count: int) -> None:
        for _ in range(count):
            self.code()
