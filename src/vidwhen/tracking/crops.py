"""The square round a thing that the encoder sees, and that users are shown."""

from collections.abc import Sequence
from pathlib import Path

import cv2
import numpy as np

from vidwhen.core.boxes import Box
from vidwhen.core.video import VideoInfo
from vidwhen.media.decode import decode_from
from vidwhen.media.picture import Pixels
from vidwhen.tracking.frames import Shrinker

_MARGIN = 0.2  # of the box's longer side, all round, so that what it rides or carries is in view
_LEAST_SIDE = 0.06  # of the picture's longer side
_DIM, _MOST_GAIN = 140, 5.0
_SEEK_SECONDS = 5  # decoding on for less than this is quicker than seeking


def square_round(box: Box, width: int, height: int) -> Box:
    """In pixels, inside the picture. It is cut short where the picture is narrower than it."""
    side = max(box.width * width, box.height * height) * (1 + 2 * _MARGIN)
    side = max(side, _LEAST_SIDE * max(width, height), 2)
    across, down = min(side, width), min(side, height)
    left = min(max(box.centre[0] * width - across / 2, 0), width - across)
    top = min(max(box.centre[1] * height - down / 2, 0), height - down)
    return Box(left, top, left + across, top + down)


def cut_crop(picture: Pixels, box: Box, side: int) -> Pixels:
    left, top, right, bottom = map(round, square_round(box, picture.shape[1], picture.shape[0]))
    part = picture[top:bottom, left:right]
    how = cv2.INTER_AREA if len(part) > side else cv2.INTER_CUBIC
    return brightened(cv2.resize(part, (side, side), interpolation=how))


def brightened(pixels: Pixels) -> Pixels:
    """Neither model has seen many dark pictures."""
    gain = _DIM / max(float(np.percentile(pixels[::4, ::4], 99)), _DIM / _MOST_GAIN)
    return pixels if gain <= 1 else np.asarray(cv2.convertScaleAbs(pixels, alpha=gain))


def crop_at(path: Path, info: VideoInfo, time: float, box: Box, side: int) -> Pixels:
    return crops_at(path, info, [(time, box)], side)[0]


def crops_at(
    path: Path, info: VideoInfo, wanted: Sequence[tuple[float, Box]], side: int
) -> list[Pixels]:
    """A crop for each time and box, in the order given."""
    crops: dict[int, Pixels] = {}
    waiting = sorted(range(len(wanted)), key=lambda row: -wanted[row][0])
    while waiting:
        with decode_from(path, info.origin, wanted[waiting[-1]][0]) as (_, frames):
            shown = next(frames)
            shrinker = Shrinker(info, shown.frame)
            while True:
                time, box = wanted[row := waiting.pop()]
                while shown.end <= time + 1e-4 and (following := next(frames, None)):
                    shown = following
                crops[row] = cut_crop(shrinker.picture(shown.frame), Box(*box), side)
                if not waiting or wanted[waiting[-1]][0] > time + _SEEK_SECONDS:
                    break
    return [crops[row] for row in range(len(wanted))]
