"""A recording's sound, on the same clock as its pictures."""

import math
from collections.abc import Generator
from contextlib import suppress
from pathlib import Path

import av
import numpy as np
from av.audio.stream import AudioStream
from av.container import InputContainer
from av.stream import Disposition
from numpy.typing import NDArray

from vidwhen.core.errors import VidwhenError
from vidwhen.core.timeparse import MAX_SECONDS
from vidwhen.core.video import VideoInfo
from vidwhen.media.container import open_media
from vidwhen.media.decode import CLOCK_JUMP_SECONDS, is_indexed, restarts_clock

Samples = NDArray[np.float32]

_DRIFT_SECONDS = 0.05  # timestamps are rounded; only a larger step is a gap


def main_sound(container: InputContainer) -> AudioStream | None:
    streams = [stream for stream in container.streams.audio if stream.codec_context is not None]
    return max(streams, key=lambda s: bool(s.disposition & Disposition.default), default=None)


def probe_sound(path: Path) -> VideoInfo:
    """For a file with no pictures. Its length is counted, since MP3 headers only estimate it."""
    with open_media(path) as container:
        stream, first, last = main_sound(container), math.inf, -math.inf
        with suppress(av.FFmpegError):
            for packet in container.demux(stream) if stream else ():
                if packet.size and packet.pts is not None:
                    first = min(first, float(packet.pts * packet.time_base))
                    last = max(
                        last, float((packet.pts + (packet.duration or 0)) * packet.time_base)
                    )
        if stream is None or not 0 < last - first < MAX_SECONDS:
            raise VidwhenError(f"{path}: its sound cannot be decoded. Export it again as WAV.")
        if stream.start_time is not None and stream.time_base:
            first = float(stream.start_time * stream.time_base)  # after the encoder's own delay
        codec = stream.codec_context.codec.canonical_name
        return VideoInfo(round(last - first, 6), 0, 0, 0, codec, True, False, first, None)


def read_sound(
    path: Path, origin: float, start: float, rate: int, layout: str
) -> Generator[Samples, None, None]:
    """Blocks of [channels, samples] that run without a break from `start`. Gaps are silence."""
    with open_media(path) as container:
        if (stream := main_sound(container)) is None:
            return
        if start > 1 and is_indexed(container):
            with suppress(av.FFmpegError):
                container.seek(int((start - 1 + origin) * av.time_base))
        given, shift = 0, 0.0
        expected: float | None = None
        for stamp, block in _blocks(container, stream, rate, layout):
            time = (expected or 0.0) if stamp is None else stamp - origin + shift
            if expected is not None:
                jump = time - expected
                restarted = restarts_clock(container) and not -0.5 < jump < CLOCK_JUMP_SECONDS
                shift -= jump * restarted
                if restarted or abs(jump) < _DRIFT_SECONDS:
                    time = expected
            expected = time + block.shape[1] / rate
            place = round((time - start) * rate)
            while given < place:
                count = min(place - given, rate)
                given += count
                yield np.zeros((len(block), count), np.float32)
            if (block := block[:, given - place :]).size:
                given += block.shape[1]
                yield block


def _blocks(
    container: InputContainer, stream: AudioStream, rate: int, layout: str
) -> Generator[tuple[float | None, Samples], None, None]:
    """With the time of each on the stream's clock. What cannot be decoded is passed over."""
    resampler, form = av.AudioResampler("fltp", layout, rate), None
    with suppress(av.FFmpegError, IndexError):
        for packet in container.demux(stream):
            try:
                frames = packet.decode()
            except av.FFmpegError:
                continue
            for frame in frames:
                own = (frame.format.name, frame.layout.name, frame.sample_rate)
                if form not in (None, own):  # broadcasts switch between stereo and surround
                    resampler = av.AudioResampler("fltp", layout, rate)
                form = own
                for block in resampler.resample(frame):
                    yield block.time, np.asarray(block.to_ndarray(), np.float32)
    for block in resampler.resample(None) if form else ():
        yield block.time, np.asarray(block.to_ndarray(), np.float32)
