"""The frames in which things are followed: up to ten a second, and none while nothing changes."""

import math
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace

import cv2
import numpy as np
from av.video.frame import VideoFrame
from numpy.typing import NDArray

from vidwhen.core.video import VideoInfo
from vidwhen.media import stillness
from vidwhen.media.decode import TimedFrame
from vidwhen.media.picture import DisplayTransform, Pixels, Scaler

FRAMES_A_SECOND = 10
STEP_SECONDS = 0.45
"""Frames further apart than this have stillness between them, or are from a slow camera."""

_SMALL_PIXELS, _PICTURE_PIXELS = 384 * 216, 960 * 540
_PICTURE_SECONDS = 0.19
_LEAST_SIDE = 32
_JPEG_QUALITY = 92


@dataclass(frozen=True, eq=False)
class Frame:
    """Upright. Inside this package, boxes are in the pixels of `grey`."""

    time: float
    grey: NDArray[np.uint8]
    chroma: NDArray[np.uint8]
    """[rows / 2, columns / 2, 2]"""
    jpeg: NDArray[np.uint8] | None
    """The larger picture that the detector and the encoder see. Five frames a second have one."""

    @property
    def halved(self) -> NDArray[np.uint8]:
        return np.asarray(cv2.resize(self.grey, None, None, 0.5, 0.5, cv2.INTER_AREA))

    def picture(self) -> Pixels:
        decoded = cv2.imdecode(self.jpeg, cv2.IMREAD_COLOR)
        return np.asarray(cv2.cvtColor(decoded, cv2.COLOR_BGR2RGB))


def fitted_size(info: VideoInfo, pixels: int) -> tuple[int, int]:
    """An even width and height of about the picture's shape, with at most about that area."""
    scale = min(math.sqrt(pixels / (info.width * info.height)), 1)
    width, height = (max(round(s * scale / 2) * 2, _LEAST_SIDE) for s in (info.width, info.height))
    return width, height


class Shrinker:
    """Makes frames of one video small and upright."""

    def __init__(self, info: VideoInfo, first: VideoFrame) -> None:
        self._display = DisplayTransform.of(first)
        order = -1 if self._display.transposed else 1
        small, large = (fitted_size(info, n)[::order] for n in (_SMALL_PIXELS, _PICTURE_PIXELS))
        self._small = Scaler(small[0], small[1], "yuv420p", "AREA")
        self._large = Scaler(large[0], large[1], how="BILINEAR")

    def small(self, frame: VideoFrame, time: float) -> Frame:
        planes, turn = self._small(frame), replace(self._display, transfer=None).show
        rows, columns = len(planes) * 2 // 3, planes.shape[1]
        chroma = planes[rows:].reshape(2, rows // 2, columns // 2).transpose(1, 2, 0)
        return Frame(time, turn(planes[:rows]).copy(), turn(chroma), None)

    def picture(self, frame: VideoFrame) -> Pixels:
        return self._display.show(self._large(frame))

    def jpeg(self, frame: VideoFrame) -> NDArray[np.uint8]:
        pixels = cv2.cvtColor(self.picture(frame), cv2.COLOR_RGB2BGR)
        return np.array(cv2.imencode(".jpg", pixels, [cv2.IMWRITE_JPEG_QUALITY, _JPEG_QUALITY])[1])


def changing_frames(
    decoded: Iterable[TimedFrame], info: VideoInfo, start: float, end: float
) -> Iterator[Frame]:
    """A stillness is two frames that share their pixels, one at each of its ends."""
    shrinker: Shrinker | None = None
    last: Frame | None = None
    slot, pictured, held_until = -1, -math.inf, start
    for shown in decoded:
        if shown.end <= start:
            continue
        if shown.start >= end:
            break
        time, before = max(shown.start, start), slot
        slot = math.floor(time * FRAMES_A_SECOND + 1e-3)
        lasts = shown.end - time > STEP_SECONDS
        if slot == before and not lasts:
            continue
        shrinker = shrinker or Shrinker(info, shown.frame)
        frame = shrinker.small(shown.frame, time)
        if last is None or differ(last, frame):
            if last and held_until > last.time:
                yield replace(last, time=held_until)
            if lasts or time - pictured >= _PICTURE_SECONDS:
                frame, pictured = replace(frame, jpeg=shrinker.jpeg(shown.frame)), time
            yield (last := frame)
        elif last.jpeg is None and time - pictured >= _PICTURE_SECONDS:
            last, pictured = replace(last, time=time, jpeg=shrinker.jpeg(shown.frame)), time
            yield last
        held_until = max(time, min(shown.end, end) - 1 / FRAMES_A_SECOND)
    if last and held_until > last.time:
        yield replace(last, time=held_until)


def differ(one: Frame, other: Frame) -> bool:
    """Whether anything has changed by more than noise."""
    return bool(changed_pixels(one, other).any())


def changed_pixels(one: Frame, other: Frame) -> NDArray[np.bool_]:
    """At half the size of `grey`."""
    reds = one.chroma[..., 1], other.chroma[..., 1]
    return stillness.changed_pixels((one.halved, other.halved), reds)
