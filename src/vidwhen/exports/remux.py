"""A clip whose packets are copied, with no loss. It begins at the key frame before the moment."""

from contextlib import ExitStack
from typing import Any, BinaryIO

import av

from vidwhen.core.errors import VidwhenError
from vidwhen.exports.edit import Cut
from vidwhen.media.container import open_media, open_video
from vidwhen.media.decode import Decoder, is_indexed
from vidwhen.media.sound import main_sound

_SLACK_SECONDS = 1e-3
_INTERLEAVED_WITHIN_SECONDS = 10


def copy_ending(cut: Cut) -> str:
    """The source's own where it is a common one. Matroska holds almost any codec."""
    ending = cut.source.path.suffix.lower()
    kept = (".mp4", ".mov", ".webm", ".avi", ".3gp", ".gif", ".m4a", ".mp3", ".wav")
    return ending if ending in kept else ".mkv"


def copy_packets(cut: Cut, file: BinaryIO, form: str) -> None:
    source = cut.source
    start, end = cut.start + source.info.origin, cut.end + source.info.origin
    key_frame = _key_frame_before(cut) if source.info.has_picture else start
    with ExitStack() as stack:
        streams: list[Any]
        if source.info.has_picture:
            container, *streams = stack.enter_context(open_video(source.path))
        else:
            container, streams = stack.enter_context(open_media(source.path)), []
        streams += filter(None, [main_sound(container)])
        output = stack.enter_context(av.open(file, "w", form))
        try:
            copies = {s.index: output.add_stream_from_template(s, opaque=True) for s in streams}
        except ValueError as error:
            raise VidwhenError(
                f"{source.path}: its codec cannot be copied. Leave out --copy."
            ) from error
        if is_indexed(container) and key_frame > 1:
            container.seek(int((key_frame - 1) * av.time_base))
        # MP4 and MOV hide what lies before time 0, so that they start on the moment itself.
        zero, began = start if form in ("mp4", "mov", "3gp", "ipod") else key_frame, False
        for packet in container.demux(streams):
            if (time := _time(packet)) is None:
                continue
            decoded = time if packet.dts is None else float(packet.dts * packet.time_base)
            if decoded > end + _INTERLEAVED_WITHIN_SECONDS:
                break
            if packet.stream.type == "video":
                began = began or (packet.is_keyframe and time >= key_frame - _SLACK_SECONDS)
                wanted = began and time >= key_frame - _SLACK_SECONDS
            else:
                wanted = time >= zero
            if wanted and decoded < end - _SLACK_SECONDS:
                shift = round(zero / packet.time_base)
                packet.pts = None if packet.pts is None else packet.pts - shift
                packet.dts = None if packet.dts is None else packet.dts - shift
                packet.stream = copies[packet.stream.index]
                output.mux(packet)


def _key_frame_before(cut: Cut) -> float:
    """On the stream's own clock."""
    start = cut.start + cut.source.info.origin
    with open_video(cut.source.path) as (container, stream):
        found = None
        for packet in Decoder(container, stream, cut.source.info.origin).packets(cut.start):
            if (time := _time(packet)) is not None and packet.is_keyframe:
                if found is not None and time > start + _SLACK_SECONDS:
                    break
                found = time
        return start if found is None else found


def _time(packet: Any) -> float | None:
    stamp = packet.dts if packet.pts is None else packet.pts
    return float(stamp * packet.time_base) if packet.size and stamp is not None else None
