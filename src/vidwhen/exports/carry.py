"""Giving a copied clip its source's streams and tags, as far as its container allows."""

import io
from contextlib import suppress
from fractions import Fraction
from typing import Any, cast

import av
from av.container import InputContainer, OutputContainer
from av.stream import Stream
from av.video.stream import VideoStream

from vidwhen.exports.location import is_location
from vidwhen.media.clock import Packet
from vidwhen.media.decode import TimedFrame
from vidwhen.media.device import tags_of

QUICKTIME_FORMS = ("mp4", "mov", "3gp", "ipod")

# They describe the source's container or its length, and would be untrue of the clip.
_STALE_TAGS = (
    *("major_brand", "minor_version", "compatible_brands", "timecode", "time_reference"),
    *("duration", "bps", "number_of_", "_statistics_", "itunsmpb", "com.panasonic"),
)


def lasting_tags(owner: InputContainer | Stream) -> dict[str, str]:
    """Without the place of shooting."""
    return {
        name: text
        for name, text in tags_of(owner).items()
        if not (name.lower().startswith(_STALE_TAGS) or is_location(name, text))
    }


def can_hold(form: str, stream: Stream, keep_tag: bool) -> bool:
    """FFmpeg tells only by trying."""
    if stream.type == "data" and not (form in QUICKTIME_FORMS and stream.name == "bin_data"):
        return False  # it would write other data tracks under a wrong name
    holds = False  # closing may fail even so, for want of a frame
    with suppress(av.FFmpegError, ValueError), av.open(io.BytesIO(), "w", form) as output:
        add_copy(output, stream, keep_tag)
        output.start_encoding()
        holds = True
    return holds


def add_copy(output: OutputContainer, stream: Any, keep_tag: bool) -> Stream:
    copy: Any = output.add_stream_from_template(stream, opaque=True)
    copy.metadata.clear()
    copy.metadata.update(lasting_tags(stream))
    copy.disposition = stream.disposition
    # PyAV drops the tag, and FFmpeg then writes hev1, which Apple's software refuses.
    if keep_tag and stream.type in ("video", "audio"):
        copy.codec_context.codec_tag = stream.codec_context.codec_tag
    return cast(Stream, copy)


def describe_picture(copy: VideoStream, shown: TimedFrame, may_change: bool) -> None:
    """The source's header is true of its beginning, and lacks the container's pixel shape."""
    codec = copy.codec_context
    codec.sample_aspect_ratio = Fraction(shown.pixel_aspect).limit_denominator(1000)
    if may_change:
        codec.width, codec.height = shown.frame.width, shown.frame.height


class AsPcm:
    """Sound that the container cannot hold, such as AVCHD's own PCM, decoded and stored plain."""

    def __init__(self, output: OutputContainer, stream: av.AudioStream) -> None:
        self._decoder = decoder = stream.codec_context
        codec = "pcm_s16le" if decoder.format and decoder.format.bits <= 16 else "pcm_s24le"
        added = output.add_stream(codec, decoder.sample_rate, layout=decoder.layout)
        assert isinstance(added, av.AudioStream)
        added.metadata.update(lasting_tags(stream))
        added.disposition = stream.disposition
        self.stream = added

    def __call__(self, packet: Packet) -> list[Packet]:
        with suppress(av.FFmpegError):
            frames = self._decoder.decode(packet)
            return [stored for frame in frames for stored in self.stream.encode(frame)]
        return []
