"""An edit as H.264 and AAC: one clip, a supercut, or a preview for a browser."""

from collections.abc import Generator, Iterator
from contextlib import closing
from dataclasses import dataclass
from fractions import Fraction
from typing import BinaryIO

import av
import numpy as np
from av.video.frame import PictureType, VideoFrame

from vidwhen.core.errors import warn
from vidwhen.core.progress import Advance
from vidwhen.exports.canvas import BT709, Canvas, black, even
from vidwhen.exports.edit import Cut, Edit
from vidwhen.media.decode import decode_from
from vidwhen.media.sound import Samples, read_sound

_SAMPLE_RATE = 48_000
_LIMITED_RANGE = 1


@dataclass(frozen=True)
class EncodePreset:
    options: dict[str, str]
    most_lines: int | None = None
    """Of the shorter side."""


FOR_EDITING = EncodePreset({"crf": "17", "preset": "veryfast"})
FOR_PREVIEW = EncodePreset({"crf": "26", "preset": "ultrafast", "g": "12"}, most_lines=480)


def render(edit: Edit, file: BinaryIO, form: str, preset: EncodePreset, advance: Advance) -> None:
    """At the edit's constant rate. `form` is FFmpeg's name for a container. Counts frames."""
    scale = min((preset.most_lines or min(edit.size)) / min(edit.size), 1)
    size = even(edit.size[0] * scale, edit.size[1] * scale)
    with av.open(file, "w", form) as output:
        video = audio = None
        if edit.lead.info.has_picture:
            video = output.add_stream("libx264", edit.rate, dict(preset.options))
            assert isinstance(video, av.VideoStream)
            video.width, video.height, video.pix_fmt = *size, "yuv420p"
            codec = video.codec_context
            codec.colorspace = codec.color_primaries = codec.color_trc = BT709
            codec.color_range, codec.thread_type = _LIMITED_RANGE, "AUTO"
        if any(source.channels for source in edit.sources):
            audio = output.add_stream("aac", _SAMPLE_RATE, layout="stereo")
            audio.bit_rate = 192_000

        samples = 0
        for cut in edit.cuts:
            source = cut.source
            sound = read_sound(source.path, source.info.origin, cut.start, _SAMPLE_RATE, "stereo")
            with closing(_pictures(cut, edit.rate, size)) as pictures, closing(sound):
                tap = _Tap(sound)
                for number in range(cut.at, cut.at + cut.length):
                    if video:
                        frame = next(pictures)
                        frame.pts, frame.time_base = number, 1 / edit.rate
                        frame.pict_type, frame.duration = PictureType.NONE, 1
                        output.mux(video.encode(frame))
                    if audio:
                        until = round((number + 1) * _SAMPLE_RATE / edit.rate)
                        block = av.AudioFrame.from_ndarray(
                            tap.take(until - samples), "fltp", "stereo"
                        )
                        block.sample_rate, block.pts, samples = _SAMPLE_RATE, samples, until
                        output.mux(audio.encode(block))
                    advance(1)
        for stream in (video, audio):
            if stream:
                output.mux(stream.encode(None))


def _pictures(cut: Cut, rate: Fraction, size: tuple[int, int]) -> Generator[VideoFrame, None, None]:
    """For each frame of the edit, the one that the source shows in the middle of it."""
    source = cut.source
    if not source.info.has_picture:
        yield from (black(size) for _ in range(cut.length))
        return
    canvas, last = Canvas(source.info, size), cut.end - 0.5 / source.rate
    with decode_from(source.path, source.info.origin, cut.start) as (decoder, frames):
        shown, picture = next(frames), None
        for number in range(cut.length):
            while shown.end <= min(cut.start + (number + 0.5) / rate, last):
                if (following := next(frames, None)) is None:
                    break
                shown, picture = following, None
            picture = picture or canvas(shown.frame)
            if number == cut.length - 1 and any(cut.start <= t < cut.end for t in decoder.damage):
                warn(f"{source.path}: is damaged within a moment, where the picture may freeze.")
            yield picture


class _Tap:
    """Exactly as many samples as are asked for, with silence after the last."""

    def __init__(self, blocks: Iterator[Samples]) -> None:
        self._blocks, self._held = blocks, np.empty((2, 0), np.float32)

    def take(self, count: int) -> Samples:
        while self._held.shape[1] < count:
            more = next(self._blocks, np.zeros((2, count), np.float32))
            self._held = np.concatenate([self._held, more], axis=1)
        taken, self._held = self._held[:, :count], self._held[:, count:]
        return np.ascontiguousarray(taken)
