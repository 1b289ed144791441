"""Decoding a span of video for the tracker."""

import itertools
import threading
from functools import cache
from pathlib import Path

import numpy as np

from vidwhen.core.spans import Span
from vidwhen.core.video import VideoInfo
from vidwhen.media.skim import decode_sparsely
from vidwhen.media.stills import frame_at
from vidwhen.tracking.frames import Frame, Shrinker, changing_frames
from vidwhen.tracking.views import Outline, is_same_place, outline

_PAIRS, _PAIR_SECONDS = 4, 30


def read_frames(
    path: Path, info: VideoInfo, start: float, end: float, stopped: threading.Event
) -> tuple[list[Frame], list[Span]]:
    """The frames, and the spans that could not be decoded."""
    end = min(end, info.duration)
    with decode_sparsely(path, info, start) as (decoder, decoded):
        wanted = itertools.takewhile(lambda _: not stopped.is_set(), decoded)
        frames = list(changing_frames(wanted, info, start, end))
    unreadable = [(time, time + 1) for time in decoder.damage]
    if decoder.reached < end - 1:
        unreadable.append((decoder.reached, end))
    return frames, unreadable


def stays_put(path: Path, info: VideoInfo) -> bool:
    """Compares a few pairs of frames. Each pair is close in time, so that the light is alike."""
    apart = min(info.duration / 3, _PAIR_SECONDS)
    starts = np.linspace(0, info.duration - apart - 0.1, _PAIRS).clip(0).tolist()
    shrinker: Shrinker | None = None

    @cache
    def outline_at(time: float) -> Outline:
        nonlocal shrinker
        frame = frame_at(path, info.origin, time).frame
        shrinker = shrinker or Shrinker(info, frame)
        return outline(shrinker.small(frame, time).grey)

    same = [is_same_place(outline_at(start), outline_at(start + apart)) for start in starts]
    return sum(same) >= _PAIRS - 1
