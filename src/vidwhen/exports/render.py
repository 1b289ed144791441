"""An edit as H.264 and AAC: one clip, a supercut, or a preview for a browser."""

from collections.abc import Generator, Iterator
from contextlib import closing
from dataclasses import dataclass
from fractions import Fraction
from typing import BinaryIO

import av
import numpy as np
from av.audio.stream import AudioStream
from av.container import OutputContainer
from av.stream import Disposition
from av.video.frame import PictureType, VideoFrame
from av.video.stream import VideoStream

from vidwhen.core.errors import warn
from vidwhen.core.progress import Advance
from vidwhen.exports.canvas import BT709, Canvas, black, deinterlaced, even
from vidwhen.exports.edit import Cut, Edit
from vidwhen.exports.output import open_output
from vidwhen.media.decode import decode_from
from vidwhen.media.mix import Mixer, Samples
from vidwhen.media.sound import read_sound
from vidwhen.media.tracks import SoundTrack, heard_together

_SAMPLE_RATE = 48_000
_LIMITED_RANGE = 1


@dataclass(frozen=True)
class EncodePreset:
    """x264's options and the size, for one use of a rendered video."""

    options: dict[str, str]
    most_lines: int | None = None
    """Of the shorter side."""


FOR_EDITING = EncodePreset({"crf": "17", "preset": "veryfast"})
FOR_PREVIEW = EncodePreset({"crf": "26", "preset": "ultrafast", "g": "12"}, most_lines=480)


def sound_groups(edit: Edit) -> list[list[SoundTrack]]:
    """One for each sound track of the rendered file."""
    return max((heard_together(source.tracks) for source in edit.sources), key=len)


def render(
    edit: Edit,
    file: BinaryIO,
    form: str,
    preset: EncodePreset,
    advance: Advance,
    tags: dict[str, str] | None = None,
) -> None:
    """At the edit's constant rate. `form` is FFmpeg's name for a container. Counts frames."""
    scale = min((preset.most_lines or min(edit.size)) / min(edit.size), 1)
    size = even(edit.size[0] * scale, edit.size[1] * scale)
    with open_output(file, form) as output:
        output.metadata.update(tags or {})
        video = _add_video(output, edit.rate, size, preset) if edit.lead.info.has_picture else None
        sounds = [_add_sound(output, group, n == 0) for n, group in enumerate(sound_groups(edit))]
        samples = 0
        for cut in edit.cuts:
            with (
                closing(_pictures(cut, edit.rate, size)) as pictures,
                closing(_mixes(cut, len(sounds))) as mixes,
            ):
                tap = _Tap(mixes, 2 * len(sounds))
                for number in range(cut.at, cut.at + cut.length):
                    if video:
                        frame = next(pictures)
                        frame.pts, frame.time_base = number, 1 / edit.rate
                        frame.pict_type, frame.duration = PictureType.NONE, 1
                        output.mux(video.encode(frame))
                    until = round((number + 1) * _SAMPLE_RATE / edit.rate)
                    pairs = np.split(tap.take(until - samples), len(sounds)) if sounds else []
                    for sound, pair in zip(sounds, pairs, strict=True):
                        block = av.AudioFrame.from_ndarray(pair, "fltp", "stereo")
                        block.sample_rate, block.pts = _SAMPLE_RATE, samples
                        output.mux(sound.encode(block))
                    samples = until
                    advance(1)
        if video:
            output.mux(video.encode(None))
        for sound in sounds:
            output.mux(sound.encode(None))


def _add_video(
    output: OutputContainer, rate: Fraction, size: tuple[int, int], preset: EncodePreset
) -> VideoStream:
    video = output.add_stream("libx264", rate, dict(preset.options))
    assert isinstance(video, VideoStream)
    codec = video.codec_context
    codec.width, codec.height, codec.pix_fmt = *size, "yuv420p"
    codec.colorspace = codec.color_primaries = codec.color_trc = BT709
    codec.color_range, codec.thread_type = _LIMITED_RANGE, "AUTO"
    return video


def _add_sound(output: OutputContainer, group: list[SoundTrack], default: bool) -> AudioStream:
    sound = output.add_stream("aac", _SAMPLE_RATE, layout="stereo")
    sound.codec_context.bit_rate = 192_000
    sound.disposition = Disposition.default if default else Disposition(0)
    if group[0].language:
        sound.metadata["language"] = group[0].language
    return sound


def _mixes(cut: Cut, count: int) -> Generator[Samples, None, None]:
    """`count` stereo pairs: one for each group of tracks, and then silent ones."""
    source = cut.source
    owners = np.repeat([t.index for t in source.tracks], [len(t.channels) for t in source.tracks])
    mixers = [
        (
            Mixer([track.channels for track in group]),
            np.concatenate([np.flatnonzero(owners == track.index) for track in group]),
        )
        for group in heard_together(source.tracks)
    ]
    with closing(read_sound(source.path, source.info.origin, cut.start, _SAMPLE_RATE)) as blocks:
        for block in blocks:
            silent = np.zeros((2 * (count - len(mixers)), block.shape[1]), np.float32)
            yield np.vstack([*(mix(block[rows]) for mix, rows in mixers), silent])


def _pictures(cut: Cut, rate: Fraction, size: tuple[int, int]) -> Generator[VideoFrame, None, None]:
    """For each frame of the edit, the one that the source shows in the middle of it."""
    source = cut.source
    if not source.info.has_picture:
        yield from (black(size) for _ in range(cut.length))
        return
    canvas, last = Canvas(size), cut.end - 0.5 / source.rate
    with decode_from(source.path, source.info.origin, cut.start) as (decoder, decoded):
        frames = deinterlaced(decoded)
        shown, picture = next(frames), None
        for number in range(cut.length):
            # Rounded as frames' times are, so that a tie does not depend on where the cut began.
            while shown.end <= round(min(cut.start + (number + 0.5) / rate, last), 6):
                if (following := next(frames, None)) is None:
                    break
                shown, picture = following, None
            picture = picture or canvas(shown)
            if number == cut.length - 1 and any(cut.start <= t < cut.end for t in decoder.damage):
                warn(f"{source.path}: is damaged within a moment, where the picture may freeze.")
            yield picture


class _Tap:
    """Exactly as many samples as are asked for, with silence after the last."""

    def __init__(self, blocks: Iterator[Samples], channels: int) -> None:
        self._blocks, self._held = blocks, np.empty((channels, 0), np.float32)

    def take(self, count: int) -> Samples:
        while self._held.shape[1] < count:
            more = next(self._blocks, np.zeros((len(self._held), count), np.float32))
            self._held = np.concatenate([self._held, more], axis=1)
        taken, self._held = self._held[:, :count], self._held[:, count:]
        return np.ascontiguousarray(taken)
