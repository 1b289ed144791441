"""Decoded frames as an encoder takes them: upright, square-pixelled and of one size."""

from fractions import Fraction

import av
import numpy as np
from av.video.frame import VideoFrame

from vidwhen.core.video import VideoInfo
from vidwhen.media.picture import DisplayTransform, Scaler

BT709 = 1  # ITU-T H.273
_UNSPECIFIED = 2
_HD_LINES = 720


class Canvas:
    """Fits one source's frames inside `size`, with black bars if its shape differs."""

    def __init__(self, info: VideoInfo, size: tuple[int, int]) -> None:
        self._size = size
        scale = min(size[0] / info.width, size[1] / info.height)
        self._fitted = even(info.width * scale, info.height * scale)
        self._graph: av.filter.Graph | None = None
        self._form: tuple[object, ...] = ()
        self._appearance: DisplayTransform | None = None
        self._scaler: Scaler | None = None

    def __call__(self, frame: VideoFrame) -> VideoFrame:
        look = self._appearance = self._appearance or DisplayTransform.of(frame)
        steps = [
            *[("transpose", "cclock_flip")] * look.transposed,
            *[("hflip", "")] * look.mirrored,
            *[("vflip", "")] * look.flipped,
        ]
        if look.transfer is not None:  # HDR is turned as it is tone-mapped
            width, height = self._fitted[:: -1 if look.transposed else 1]
            self._scaler = self._scaler or Scaler(width, height)
            frame, steps = VideoFrame.from_ndarray(look.show(self._scaler(frame)), "rgb24"), []
        form = (frame.width, frame.height, frame.format.name, frame.colorspace, frame.color_range)
        if self._graph is None or form != self._form:
            self._graph, self._form = self._build(frame, steps), form
        self._graph.vpush(frame)
        return self._graph.vpull()

    def _build(self, frame: VideoFrame, steps: list[tuple[str, str]]) -> av.filter.Graph:
        scaling = "{}:{}:out_color_matrix=bt709:out_range=tv".format(*self._fitted)
        if frame.colorspace == _UNSPECIFIED and min(frame.width, frame.height) >= _HD_LINES:
            scaling += ":in_color_matrix=bt709"  # as players assume
        padding = "{}:{}:-1:-1".format(*self._size)
        steps = [
            *steps,
            ("scale", scaling),
            ("format", "yuv420p"),
            ("pad", padding),
            ("setsar", "1"),
        ]
        graph = av.filter.Graph()
        entry = graph.add_buffer(
            width=frame.width, height=frame.height, format=frame.format, time_base=Fraction(1, 1000)
        )
        filters = [graph.add(name, settings or None) for name, settings in steps]
        graph.link_nodes(entry, *filters, graph.add("buffersink")).configure()
        return graph


def even(width: float, height: float) -> tuple[int, int]:
    """H.264 needs even sides."""
    return max(2, int(width + 0.01) // 2 * 2), max(2, int(height + 0.01) // 2 * 2)


def black(size: tuple[int, int]) -> VideoFrame:
    return VideoFrame.from_ndarray(np.zeros((size[1], size[0], 3), np.uint8), "rgb24")
