"""Notes that cameras and recorders leave in a file, and that FFmpeg does not turn into tags."""

import itertools
import os
import re
from contextlib import suppress
from pathlib import Path

import av
from av.container import InputContainer
from av.stream import Stream

from vidwhen.core.errors import read_error

TIMECODE_PACK = 0x13

_END_BYTES = 1 << 16
_PANASONIC_TAG = "com.panasonic.semi-pro.metadata.xml"
_XML_NOTES = (b"<NonRealTimeMeta", b"<BWFXML")  # Sony's; sound recorders' iXML
_AVCHD_MARK = bytes.fromhex("17ee8c60f84d11d98cd60800200c9a66") + b"MDPM"
_DV_BLOCK_BYTES = 80


def tags_of(owner: InputContainer | Stream) -> dict[str, str]:
    """FFmpeg 9 joins the values of a tag that a file holds twice."""
    return {
        name: re.sub(r"\A(.{1,100});\1\Z", r"\1", text) for name, text in owner.metadata.items()
    }


def lowered_tags(container: InputContainer) -> dict[str, str]:
    """The container's, and those that only a stream has."""
    owners = [*map(tags_of, container.streams), tags_of(container)]
    return {name.lower(): text for tags in owners for name, text in tags.items()}


def read_bytes(path: Path, place: int, count: int) -> bytes:
    """A negative `place` counts from the end."""
    try:
        with path.open("rb") as file:
            file.seek(max(file.seek(0, os.SEEK_END) + place, 0) if place < 0 else place)
            return file.read(count)
    except OSError as error:
        raise read_error(path, error) from error


class DeviceXml:
    """Panasonic's is in a tag. Sony's and a sound recorder's lie at one end of the file."""

    def __init__(self, path: Path, container: InputContainer) -> None:
        ends = read_bytes(path, 0, _END_BYTES) + read_bytes(path, -_END_BYTES, _END_BYTES)
        notes = [ends[ends.find(mark) :].decode("latin-1") for mark in _XML_NOTES if mark in ends]
        self._text = "".join([lowered_tags(container).get(_PANASONIC_TAG, ""), *notes])

    def __getitem__(self, element: str) -> str:
        """The first such element's `value` or text. Empty if there is none."""
        found = re.search(rf'<{element}(?:\s[^<>]{{0,200}}?value="|>)([^<"]{{0,200}})', self._text)
        return found[1].strip() if found else ""


def camcorder_packs(container: InputContainer) -> dict[int, bytes]:
    """DV and AVCHD keep their timecode and date in each frame, in numbered packs of four bytes.

    This reads the container's first packets.
    """
    streams = [s for s in container.streams.video if s.codec_context is not None]
    if not streams or streams[0].codec_context.name not in ("dvvideo", "h264"):
        return {}
    read = _dv_packs if streams[0].codec_context.name == "dvvideo" else _avchd_packs
    with suppress(av.FFmpegError, IndexError):
        for packet in itertools.islice(container.demux(streams[0]), 2):
            if packs := [pack for pack in read(bytes(packet)) if len(pack) == 5]:
                return {pack[0]: pack[1:] for pack in reversed(packs)}
    return {}


def decimal(byte: int) -> int:
    """Packs hold one digit in each half of a byte."""
    return 10 * (byte >> 4) + (byte & 15)


def _avchd_packs(packet: bytes) -> list[bytes]:
    _, found, rest = packet.partition(_AVCHD_MARK)
    data = rest[:2048].replace(b"\0\0\3", b"\0\0")  # H.264 escapes two zeros
    return [data[1 + 5 * n : 6 + 5 * n] for n in range(data[0])] if found and data else []


def _dv_packs(frame: bytes) -> list[bytes]:
    """After a header block come two blocks of subcode, and three of notes on the picture."""
    subcode = [block * _DV_BLOCK_BYTES + 6 + 8 * n for block in (1, 2) for n in range(6)]
    notes = [block * _DV_BLOCK_BYTES + 3 + 5 * n for block in (3, 4, 5) for n in range(15)]
    return [frame[place : place + 5] for place in subcode + notes]
