"""A recording's sound, every channel of it, on the same clock as its pictures."""

import math
from collections import deque
from collections.abc import Generator, Iterator
from contextlib import suppress
from pathlib import Path

import av
import numpy as np
from av.audio.stream import AudioStream
from av.container import InputContainer
from av.stream import Stream

from vidwhen.core.errors import SoundOnly, VidwhenError, warn
from vidwhen.core.timeparse import MAX_SECONDS
from vidwhen.core.video import VideoInfo
from vidwhen.media.clock import Packet, demux, is_indexed, packet_time, restarts_clock, seconds
from vidwhen.media.container import main_stream, open_media
from vidwhen.media.mix import Samples, stereo_gains
from vidwhen.media.tracks import sound_streams, warn_of_undecodable_sound

MAX_CHANNELS = 256

_DRIFT_SECONDS = 0.05  # timestamps are rounded; only a larger step is a gap
_WARM_UP_SECONDS = 1.0
_MOST_LEAD_SECONDS = 2  # a broadcast is entered between key frames
_MOST_LAG_SECONDS = 20  # a track this far behind the others has paused or ended


def probe_sound(path: Path) -> VideoInfo:
    """For a file with no pictures. Its length is counted, since MP3 headers only estimate it."""
    with open_media(path) as container:
        streams, first, last = sound_streams(container), math.inf, -math.inf
        with suppress(av.FFmpegError, IndexError):
            for packet in demux(container, streams[0], streams) if streams else ():
                if packet.pts is not None:
                    first = min(first, float(packet.pts * packet.time_base))
                    end = packet.pts + (packet.duration or 0)
                    last = max(last, float(end * packet.time_base))
        if not 0 < last - first < MAX_SECONDS:
            raise VidwhenError(f"{path}: its sound cannot be decoded. Export it again as WAV.")
        first = _stated_start(streams, first)
        codec = streams[0].codec_context.codec.canonical_name
        return VideoInfo(round(last - first, 6), 0, 0, 0, codec, True, False, first, None)


def _stated_start(streams: list[AudioStream], otherwise: float) -> float:
    """It lies after the encoder's own delay."""
    starts = [
        s.start_time * s.time_base for s in streams if s.time_base and s.start_time is not None
    ]
    return float(min(starts, default=otherwise))


def read_sound(
    path: Path, origin: float, start: float, rate: int
) -> Generator[Samples, None, None]:
    """The channels of all tracks, in blocks that run on from `start`. Gaps are silence."""
    with open_media(path) as container:
        warn_of_undecodable_sound(path, container)
        if not (streams := sound_streams(container)):
            return
        if (channels := sum(stream.codec_context.channels for stream in streams)) > MAX_CHANNELS:
            raise VidwhenError(
                f"{path}: has {channels} channels of sound, over the limit of {MAX_CHANNELS}. "
                "Export a copy with fewer."
            )
        early = origin - _stated_start(streams, origin)
        if not start and early > _MOST_LEAD_SECONDS:
            warn(
                f"{path}: times count from its first frame, so the {early:.0f} s of sound before "
                "that are left out. To search them, save the sound alone."
            )
        if start > _WARM_UP_SECONDS and is_indexed(container):
            with suppress(av.FFmpegError):
                container.seek(int((start - _WARM_UP_SECONDS + origin) * av.time_base))
        tracks = {stream.index: _Track(stream, origin + start, rate) for stream in streams}
        given = 0

        def blocks(until: int) -> Iterator[Samples]:
            nonlocal given
            while given < until:
                first, given = given, min(until, given + rate)
                yield np.vstack([track.take(first, given) for track in tracks.values()])

        with suppress(av.FFmpegError, IndexError):  # what cannot be read ends the sound
            for packet in demux(container, _lead(path, container, streams), streams):
                if track := tracks.get(packet.stream_index):
                    track.decode(packet)
                    reached = [other.reached for other in tracks.values()]
                    yield from blocks(max(min(reached), max(reached) - _MOST_LAG_SECONDS * rate))
        for track in tracks.values():
            track.finish()
        yield from blocks(max(track.reached for track in tracks.values()))


def _lead(path: Path, container: InputContainer, streams: list[AudioStream]) -> Stream:
    """Where a clock may restart, sound follows the picture's."""
    with suppress(SoundOnly):
        if restarts_clock(container):
            return main_stream(path, container)
    return streams[0]


class _Track:
    """Decodes one track into blocks, each at its place in samples from `zero` seconds."""

    def __init__(self, stream: AudioStream, zero: float, rate: int) -> None:
        self._codec, self._channels = stream.codec_context, stream.codec_context.channels
        self._zero, self._rate = zero, rate
        self._resampler: av.AudioResampler | None = None
        self._form: tuple[object, ...] = ()
        self._blocks: deque[tuple[int, Samples]] = deque()
        self._expected: float | None = None
        self.reached = 0

    def decode(self, packet: "Packet | None") -> None:
        """What cannot be decoded is passed over."""
        if packet is not None and self._is_long_before(packet):
            return
        with suppress(av.FFmpegError):
            for frame in self._codec.decode(packet):
                form = (frame.format.name, frame.layout.name, frame.sample_rate)
                if self._resampler is None or form != self._form:
                    self._resampler, self._form = av.AudioResampler("flt", None, self._rate), form
                for block in self._resampler.resample(frame):
                    self._place(block, packet is not None)

    def finish(self) -> None:
        self.decode(None)
        with suppress(av.FFmpegError):
            for block in self._resampler.resample(None) if self._resampler else ():
                self._place(block, False)

    def take(self, first: int, stop: int) -> Samples:
        taken = np.zeros((self._channels, stop - first), np.float32)
        while self._blocks and self._blocks[0][0] < stop:
            place, samples = self._blocks.popleft()
            begins = max(place, first)
            part = samples[:, begins - place : stop - place]
            taken[:, begins - first :][:, : part.shape[1]] = part
            if place + samples.shape[1] > stop:
                self._blocks.appendleft((stop, samples[:, stop - place :]))
        return taken

    def _is_long_before(self, packet: Packet) -> bool:
        if (time := packet_time(packet)) is None or not packet.duration:
            return False
        return time + seconds(packet, packet.duration) < self._zero - _WARM_UP_SECONDS

    def _place(self, block: av.AudioFrame, timed: bool) -> None:
        time = self._expected or 0.0
        stamp = block.time if timed else None
        if stamp is not None and (self._expected is None or abs(stamp - time) > _DRIFT_SECONDS):
            time = stamp
        self._expected = time + block.samples / self._rate
        place = round((time - self._zero) * self._rate)
        if (overlap := max(self.reached - place, 0)) < block.samples:
            self._blocks.append((place + overlap, self._fitted(block)[:, overlap:]))
            self.reached = place + block.samples

    def _fitted(self, block: av.AudioFrame) -> Samples:
        samples = np.asarray(block.to_ndarray(), np.float32).reshape(block.samples, -1).T
        samples = np.nan_to_num(samples, posinf=0, neginf=0)
        if len(samples) == self._channels:
            return samples
        # Broadcasts switch between stereo and surround.
        stereo = stereo_gains([channel.name for channel in block.layout.channels]) @ samples
        if self._channels == 1:
            return np.asarray(stereo.mean(axis=0, keepdims=True), np.float32)
        return np.pad(np.asarray(stereo, np.float32), ((0, self._channels - 2), (0, 0)))
