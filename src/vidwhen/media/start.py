"""A file's start timecode, from wherever its device put it."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from fractions import Fraction
from pathlib import Path

from av.container import InputContainer
from av.stream import Stream

from vidwhen.media.device import (
    TIMECODE_PACK,
    DeviceXml,
    camcorder_packs,
    decimal,
    lowered_tags,
    read_bytes,
    tags_of,
)
from vidwhen.media.timecode import can_drop, format_timecode, parse_timecode
from vidwhen.media.tracks import sound_streams

_COUNTER_BYTES = 4
_DROP_BIT = 0x40  # of a timecode's frames, as SMPTE 12M packs them


@dataclass(frozen=True)
class Start:
    """The timecode of a recording's first frame."""

    seconds: Fraction
    drop_frame: bool = False
    private: bool = False
    """It lies in the maker's own data, where Final Cut does not look."""


def read_start(path: Path, container: InputContainer, rate: Fraction) -> Start | None:
    return next(filter(None, _starts(path, container, rate)), None)


def is_timecode_track(stream: Stream) -> bool:
    """QuickTime's holds one number: the frame that the file starts at."""
    if stream.type != "data" or stream.name is not None or not len(stream.index_entries):
        return False
    named = "timecode" in stream.metadata or len(stream.index_entries) == 1
    return named and stream.index_entries[0].size == _COUNTER_BYTES


def _starts(path: Path, container: InputContainer, rate: Fraction) -> Iterator[Start | None]:
    for stream in filter(is_timecode_track, container.streams):
        counter = int.from_bytes(read_bytes(path, stream.index_entries[0].pos, _COUNTER_BYTES))
        yield _from_counter(counter, stream.metadata.get("timecode"), rate)
    for own in (tags_of(container), *map(tags_of, container.streams.video)):
        for name, text in own.items():
            yield _from_text(text, rate) if name.lower() == "timecode" else None

    tags, xml = lowered_tags(container), DeviceXml(path, container)
    if "timecode" in tags:  # Sony's, on a track of lens and camera data
        # FFmpeg misses its drop flag. Sony's cameras drop frames unless they are set not to.
        packed = xml["LtcChange"]
        drop = rate.denominator > 1
        with suppress(ValueError):
            drop = bool(int(packed[:2], 16) & _DROP_BIT)
        yield _from_text(tags["timecode"], rate, drop, private=True)
    yield _from_text(xml["StartTimecode"], rate, xml["TimecodeType"] == "Drop")

    sound = sound_streams(container)
    if sound and (samples := tags.get("time_reference", "")).isdecimal() and len(samples) < 15:
        drop = xml["TIMECODE_FLAG"] == "DF" and can_drop(rate)
        yield Start(
            Fraction(int(samples), sound[0].codec_context.sample_rate), drop
        )  # since midnight

    if pack := camcorder_packs(container).get(TIMECODE_PACK):
        masks = (0x3F, 0x7F, 0x7F, 0x3F)
        frames, *clock = (decimal(byte & mask) for byte, mask in zip(pack, masks, strict=True))
        frames *= 2 if rate > 30 else 1  # a pack counts pairs of frames
        text = ":".join(f"{number:02}" for number in (*clock[::-1], frames))
        private = container.format.name == "mpegts"
        yield _from_text(text, rate, bool(pack[0] & _DROP_BIT), private)


def _from_text(
    text: str, rate: Fraction, drop: bool = False, private: bool = False
) -> Start | None:
    text = f"{text[:8]};{text[9:]}" if drop else text
    if (parsed := parse_timecode(text, rate)) is None:
        return None
    return Start(parsed[0] / rate, parsed[1], private)


def _from_counter(counter: int, text: str | None, rate: Fraction) -> Start | None:
    if text is None:  # FFmpeg gives up on a drop flag at 24 frames a second
        return Start(counter / rate) if counter < 86_400 * rate else None
    # The track may count at a rate of its own, as at 30 for 60 frames a second. Its text tells.
    drop = ";" in text and can_drop(rate)
    pace = rate / round(rate)
    for base in (round(rate), round(rate) // 2 or 1, 24, 25, 30, 50, 60):
        if format_timecode(counter, base * pace, drop and base % 30 == 0)[:8] == text[:8]:
            return Start(counter / (base * pace), drop)
    return _from_text(text, rate)
