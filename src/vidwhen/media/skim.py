"""Decoding only key frames, which costs a small part of decoding them all."""

import math
from collections.abc import Iterator

from vidwhen.core.video import VideoInfo
from vidwhen.media.decode import Skim, VideoPacket

Timed = Iterator[tuple[float | None, VideoPacket]]

_HEAVY_PIXELS_A_SECOND = 20e6  # 720p and up, where decoding costs more than encoding
_NEAR_SECONDS = 2.6
_SLOT_SECONDS = 0.5
_MOST_HELD = 1024


def is_heavy(info: VideoInfo) -> bool:
    return info.width * info.height * info.frame_rate >= _HEAVY_PIXELS_A_SECOND


def key_frames_if_near(packets: Timed) -> Iterator["VideoPacket | None"]:
    """A key frame stands for what follows it if another comes soon. If none does, all is decoded.

    Each choice depends on its own group of frames alone, so seeking changes nothing.
    """
    held: list[tuple[float, VideoPacket]] = []  # the group so far, while it may yet be skipped
    key_time, follows_whole, wanted = -math.inf, False, True
    for time, packet in packets:
        if packet.is_keyframe and time is not None:
            if held and wanted:
                yield from (None, held[0][1], None)
            follows_whole = not held and key_time > -math.inf
            # Where every frame is a key frame, as in ProRes, two a second are enough.
            wanted = key_time < 0 or time // _SLOT_SECONDS != key_time // _SLOT_SECONDS
            key_time, held = time, [(time, packet)]
            if time >= 0:  # an edit list hides what is earlier, so it can stand for nothing
                continue
        elif (
            held and time is not None and time - key_time < _NEAR_SECONDS and len(held) < _MOST_HELD
        ):
            held.append((time, packet))
            continue
        else:
            held.append((key_time if time is None else time, packet))
        # Frames shown before their key frame are drawn from the group before.
        yield from (own for shown, own in held if shown >= key_time or follows_whole)
        held = []
    if held and wanted:
        yield from (None, held[0][1])


def key_frames_apart(seconds: float) -> Skim:
    """The first key frame in each stretch of that many seconds."""

    def skim(packets: Timed) -> Iterator["VideoPacket | None"]:
        slot = None
        for time, packet in packets:
            if packet.is_keyframe and time is not None and time // seconds != slot:
                slot = time // seconds
                yield from (packet, None)

    return skim
