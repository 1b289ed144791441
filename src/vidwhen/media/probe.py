"""What a video holds, measured from its frames because headers can be wrong or missing."""

import math
from collections import deque
from dataclasses import dataclass, replace
from functools import lru_cache
from pathlib import Path

import av

from vidwhen.core.errors import SoundOnly, VidwhenError
from vidwhen.core.files import require_file
from vidwhen.core.timeparse import MAX_SECONDS
from vidwhen.core.video import VideoInfo
from vidwhen.media.container import moving_pictures, open_video, undecodable
from vidwhen.media.decode import Decoder
from vidwhen.media.fingerprint import file_stamp
from vidwhen.media.picture import DisplayTransform
from vidwhen.media.sound import probe_sound

_FILES_REMEMBERED = 16_384
_RATE_UNSTATED = {"h264", "hevc", "dv"}  # FFmpeg says 25 for the first two, and 60,000 for DV


def probe_recording(path: Path) -> VideoInfo:
    """A video, or sound alone."""
    try:
        return probe(path)
    except SoundOnly:
        return probe_sound(path)


def probe(path: Path) -> VideoInfo:
    """A process measures each file once, for as long as the file is unchanged."""
    return _measure(path, file_stamp(require_file(path)))


@dataclass(frozen=True)
class Head:
    """What the start of a video tells. Its real length takes the last packet to tell."""

    path: Path
    info: VideoInfo
    """With an endless duration."""
    claimed_seconds: float | None
    first_frame_seconds: float
    other_pictures: list[int]
    """The streams of moving pictures that are not searched."""

    def ended_by(self, decoder: Decoder) -> VideoInfo:
        """Given a decoder that has read the last packet."""
        picture_end = decoder.packets_end or self.first_frame_seconds
        duration = round(max(picture_end, decoder.recording_end), 6)
        if duration > MAX_SECONDS:
            raise VidwhenError(
                f"{self.path}: lasts over {MAX_SECONDS:,.0f} seconds, so its timestamps must be "
                "damaged. Export it again."
            )
        claimed = self.claimed_seconds
        promised = claimed if claimed and claimed > picture_end + 1 else None
        return replace(self.info, duration=duration, promised_duration=promised)


def probe_head(path: Path) -> Head:
    return _head(path, file_stamp(require_file(path)))


@lru_cache(maxsize=_FILES_REMEMBERED)
def _measure(path: Path, stamp: tuple[int, ...]) -> VideoInfo:
    head = _head(path, stamp)
    for start in (max(0.0, (head.claimed_seconds or 0) - 10), 0):
        with open_video(path) as (container, stream):
            decoder = Decoder(container, stream, head.info.origin)
            deque(decoder.packets(start), maxlen=0)
            if decoder.packets_end or not start:
                return head.ended_by(decoder)
    raise undecodable(path)


@lru_cache(maxsize=16)
def _head(path: Path, stamp: tuple[int, ...]) -> Head:
    with open_video(path) as (container, stream):
        decoder = Decoder(container, stream)
        first = next(decoder.frames(), None)
        if first is None:
            raise undecodable(path)
        appearance = DisplayTransform.of(first.frame)
        width, height = first.size(appearance.transposed)
        codec, has_audio = stream.codec_context.codec.canonical_name, bool(container.streams.audio)
        frame_rate = float(stream.average_rate or 1 / decoder.frame_seconds)
        if container.format.name in _RATE_UNSTATED and first.frame.duration and stream.time_base:
            frame_rate = 1 / float(first.frame.duration * stream.time_base)
        claimed = _claimed_end(container, stream)
        pictures = moving_pictures(container)
        others = [s.index for s in pictures if s.index != stream.index and s.frames != 1]

    info = VideoInfo(
        duration=math.inf,
        width=width,
        height=height,
        frame_rate=frame_rate,
        codec=codec,
        has_audio=has_audio,
        hdr=appearance.transfer is not None,
        origin=first.start,
        promised_duration=None,
    )
    promised = None if claimed is None else claimed - first.start
    return Head(path, info, promised, first.end - first.start, others)


def _claimed_end(container: av.container.InputContainer, stream: av.VideoStream) -> float | None:
    """Where the header says that the video stream ends, on the stream's clock."""
    if stream.duration and stream.time_base:
        return float(((stream.start_time or 0) + stream.duration) * stream.time_base)
    try:  # Matroska keeps a track's end in a tag, as 00:01:02.500000000
        hours, minutes, seconds = map(float, stream.metadata["DURATION"].split(":"))
    except (KeyError, ValueError):
        # The container's own duration is that of its longest stream.
        alone = container.duration and len(container.streams) == 1
        return (container.duration or 0) / av.time_base if alone else None
    end = 3600 * hours + 60 * minutes + seconds
    return end if 0 < end < MAX_SECONDS else None
