"""Hardware decoders, where PyAV offers one and it gives the same pictures as software."""

import os
import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import cache
from pathlib import Path

import av
import numpy as np
from av.codec.hwaccel import HWAccel, hwdevices_available
from av.video.codeccontext import VideoCodecContext
from av.video.stream import VideoStream

from vidwhen.core.errors import VidwhenError
from vidwhen.media.container import open_video
from vidwhen.media.decode import VideoPacket
from vidwhen.media.picture import Pixels, Scaler

DECODER_VARIABLE = "VIDWHEN_DECODER"

_DEVICES = ("videotoolbox", "cuda", "d3d11va", "vaapi")
_TRIAL_PACKETS, _TRIAL_SIDE = 8, 64
_MOST_LEVELS_APART = 4  # the two may lay out colour differently, which moves the rounding

_deciding = threading.Lock()
_tried: dict[tuple[object, ...], str | None] = {}


@contextmanager
def open_codec(path: Path, device: str | None) -> Iterator[VideoCodecContext]:
    """A decoder of the file's packets on one thread. With no `device`, it is software."""
    hardware = HWAccel(device, allow_software_fallback=True) if device else None
    with open_video(path, hardware=hardware) as (_, stream):
        stream.codec_context.thread_count = 1
        yield stream.codec_context


def working_device(path: Path, stream: VideoStream, packets: Sequence[VideoPacket]) -> str | None:
    """`packets` begin with a key frame. A process tries each kind of video once."""
    if os.environ.get(DECODER_VARIABLE, "").lower() == "software":
        return None
    codec = stream.codec_context
    kind = (codec.name, codec.profile, codec.pix_fmt, codec.width, codec.height)
    with _deciding:
        if kind not in _tried:
            trial = packets[:_TRIAL_PACKETS]
            _tried[kind] = next((d for d in _offered() if _agrees(path, d, trial)), None)
        return _tried[kind]


@cache
def _offered() -> list[str]:
    """Those that FFmpeg was built with, whether or not this machine has them."""
    return [device for device in _DEVICES if device in hwdevices_available()]


def _agrees(path: Path, device: str, packets: Sequence[VideoPacket]) -> bool:
    with suppress(av.FFmpegError, VidwhenError, RuntimeError):
        with open_codec(path, device) as codec:
            if not codec.is_hwaccel:
                return False
            theirs = _pictures(codec, packets)
        with open_codec(path, None) as codec:
            ours = _pictures(codec, packets)
        if ours and len(ours) == len(theirs):
            return bool(np.abs(np.subtract(ours, theirs, dtype=int)).max() <= _MOST_LEVELS_APART)
    return False


def _pictures(codec: VideoCodecContext, packets: Sequence[VideoPacket]) -> list[Pixels]:
    scale = Scaler(_TRIAL_SIDE, _TRIAL_SIDE, how="AREA")
    return [scale(frame) for packet in (*packets, None) for frame in codec.decode(packet)]
