"""Decoded frames as an encoder takes them: progressive, upright, square-pixelled, of one size."""

import itertools
from collections import deque
from collections.abc import Iterable, Iterator
from dataclasses import replace

import numpy as np
from av.filter import Graph
from av.video.frame import VideoFrame

from vidwhen.media.decode import TimedFrame
from vidwhen.media.filters import filter_chain
from vidwhen.media.picture import DisplayTransform, Scaler, is_untagged_hd

BT709 = 1  # ITU-T H.273


class Canvas:
    """Fits frames inside `size`, with black bars where their shape differs."""

    def __init__(self, size: tuple[int, int]) -> None:
        self._size = self._fitted = size
        self._graph: Graph | None = None
        self._form: tuple[object, ...] = ()
        self._appearance: DisplayTransform | None = None
        self._scaler: Scaler | None = None

    def __call__(self, shown: TimedFrame) -> VideoFrame:
        frame = shown.frame
        look = self._appearance = self._appearance or DisplayTransform.of(frame)
        width, height = shown.size(look.transposed)
        scale = min(self._size[0] / width, self._size[1] / height)
        fitted = even(width * scale, height * scale)
        if max(self._size[0] - fitted[0], self._size[1] - fitted[1]) <= 2:
            fitted = self._size  # an odd side is no reason for a sliver of black
        if fitted != self._fitted:
            self._fitted, self._scaler, self._graph = fitted, None, None
        steps = [
            *[("transpose", "cclock_flip")] * look.transposed,
            *[("hflip", "")] * look.mirrored,
            *[("vflip", "")] * look.flipped,
        ]
        if look.transfer is not None:  # HDR is turned as it is tone-mapped
            width, height = self._fitted[:: -1 if look.transposed else 1]
            self._scaler = self._scaler or Scaler(width, height)
            frame, steps = VideoFrame.from_ndarray(look.show(self._scaler(frame)), "rgb24"), []
        if self._graph is None or _form_of(frame) != self._form:
            self._graph, self._form = self._build(frame, steps), _form_of(frame)
        self._graph.vpush(frame)
        return self._graph.vpull()

    def _build(self, frame: VideoFrame, steps: list[tuple[str, str]]) -> Graph:
        scaling = "{}:{}:out_color_matrix=bt709:out_range=tv".format(*self._fitted)
        if is_untagged_hd(frame):
            scaling += ":in_color_matrix=bt709"  # as players assume
        padding = "{}:{}:-1:-1".format(*self._size)
        steps = [
            *steps,
            ("scale", scaling),
            ("format", "yuv420p"),
            ("pad", padding),
            ("setsar", "1"),
        ]
        return filter_chain(frame, steps)


def deinterlaced(frames: Iterable[TimedFrame]) -> Iterator[TimedFrame]:
    """One frame for each. Those that are not marked as interlaced pass untouched."""
    for _, alike in itertools.groupby(frames, lambda shown: _form_of(shown.frame)):
        graph, waiting = None, deque[TimedFrame]()
        for number, shown in enumerate(alike):
            if graph is None and not shown.frame.interlaced_frame:
                yield shown
                continue
            graph = graph or filter_chain(
                shown.frame, [("bwdif", "mode=send_frame:deint=interlaced")]
            )
            shown.frame.pts = number
            graph.vpush(shown.frame)
            waiting.append(shown)
            if len(waiting) > 1:  # it looks one frame ahead
                yield replace(waiting.popleft(), frame=graph.vpull())
        if graph is not None:
            graph.vpush(None)
            yield replace(waiting.popleft(), frame=graph.vpull())


def _form_of(frame: VideoFrame) -> tuple[object, ...]:
    return frame.width, frame.height, frame.format.name, frame.colorspace, frame.color_range


def even(width: float, height: float) -> tuple[int, int]:
    """H.264 needs even sides."""
    return max(2, int(width + 0.01) // 2 * 2), max(2, int(height + 0.01) // 2 * 2)


def black(size: tuple[int, int]) -> VideoFrame:
    return VideoFrame.from_ndarray(np.zeros((size[1], size[0], 3), np.uint8), "rgb24")
