"""Reading a written clip back, before it is given its name."""

import math
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from pathlib import Path

import av
import numpy as np

from vidwhen.core.errors import VidwhenError
from vidwhen.core.video import VideoInfo
from vidwhen.exports.edit import Cut, Edit
from vidwhen.exports.remux import Copied
from vidwhen.exports.render import sound_groups
from vidwhen.media.container import open_media
from vidwhen.media.picture import Scaler
from vidwhen.media.probe import probe_recording
from vidwhen.media.stills import frame_at
from vidwhen.media.tracks import sound_streams

_SIDE = 32
_SAME_LEVELS = 1.0  # the same packets decode alike, except where damage is concealed
_PACKET_SECONDS = 0.15  # sound is cut between packets


class WrongClip(Exception):
    """Its message finishes a sentence that begins "because"."""


def check_render(path: Path, edit: Edit) -> None:
    """Its frames came from the decoder that the search used, so they need only all be there."""
    with _reading():
        info = probe_recording(path)
        _check_length(info, float(edit.length / edit.rate), float(0.5 / edit.rate))
        _check_sound(path, len(sound_groups(edit)))
        if info.has_picture != edit.lead.info.has_picture:
            raise WrongClip("it has no picture")


def check_copy(path: Path, cut: Cut, copied: Copied) -> None:
    """Its first and last frames must be the moment's own."""
    source, frame = cut.source, float(1 / cut.source.rate)
    with _reading():
        info = probe_recording(path)
        with open_media(path) as container:  # only Matroska's header says how long a frame is held
            stated = (container.duration or 0) / av.time_base if info.has_picture else 0
        info = replace(info, duration=max(info.duration, stated))
        _check_length(info, copied.lead_in + cut.end - cut.start, frame)
        _check_sound(path, copied.sound_tracks)
    small = Scaler(_SIDE, _SIDE, how="AREA")
    for time in (cut.start + frame / 2, cut.end - frame / 2) if source.info.has_picture else ():
        wanted = frame_at(source.path, source.info.origin, time)
        middle = (max(wanted.start, cut.start) + min(wanted.end, cut.end)) / 2
        with _reading():
            held = frame_at(path, info.origin, middle - cut.start + copied.lead_in)
        if np.abs(small(held.frame).astype(int) - small(wanted.frame)).mean() > _SAME_LEVELS:
            raise WrongClip(f"it does not show what {source.path.name} shows at {time:.2f} s")
        if not math.isclose(held.pixel_aspect, wanted.pixel_aspect, rel_tol=0.02):
            raise WrongClip("its pixel shape cannot be copied, and it would look squeezed")


@contextmanager
def _reading() -> Iterator[None]:
    try:
        yield
    except (VidwhenError, av.FFmpegError) as error:
        raise WrongClip("it cannot be played") from error


def _check_length(info: VideoInfo, wanted: float, slack: float) -> None:
    if info.duration < wanted - (slack + 2e-3 if info.has_picture else _PACKET_SECONDS):
        raise WrongClip(f"it lasts {info.duration:.2f} s and not {wanted:.2f} s")


def _check_sound(path: Path, tracks: int) -> None:
    heard = set[int]()
    with open_media(path) as container:
        streams = tuple(sound_streams(container))
        for packet in container.demux(streams) if streams else ():
            if packet.stream_index not in heard:
                with suppress(av.FFmpegError):
                    heard.update(packet.stream_index for _ in packet.decode())
            if len(heard) >= tracks:
                break
    if len(heard) < tracks:
        raise WrongClip(f"only {len(heard)} of its {tracks} sound tracks can be played")
