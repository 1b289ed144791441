"""Cutting decoded frames down to a region, before they are scaled and their detail is lost."""

from collections.abc import Iterable, Iterator
from dataclasses import replace

from av.filter import Graph
from av.video.frame import VideoFrame

from vidwhen.core.region import Region
from vidwhen.media.decode import TimedFrame
from vidwhen.media.filters import filter_chain
from vidwhen.media.picture import DisplayTransform, is_untagged_hd

_BT709 = 1  # matrix coefficients, ITU-T H.273


class Cropper:
    """Its frames are still as stored, so `appearance` turns them upright as before."""

    def __init__(self, region: Region, appearance: DisplayTransform) -> None:
        x = 1 - region.x - region.width if appearance.mirrored else region.x
        y = 1 - region.y - region.height if appearance.flipped else region.y
        sides = (y, x, region.height, region.width)
        self._stored = (
            Region(*sides) if appearance.transposed else Region(x, y, region.width, region.height)
        )
        self._graph: tuple[tuple[int, int, str], Graph] | None = None

    def __call__(self, frame: VideoFrame) -> VideoFrame:
        form = frame.width, frame.height, frame.format.name  # it can change in mid-stream
        if self._graph is None or self._graph[0] != form:
            rows, columns = self._stored.box(frame.width, frame.height)
            size = f"{columns.stop - columns.start}:{rows.stop - rows.start}"
            settings = f"{size}:{columns.start}:{rows.start}:exact=1"
            self._graph = form, filter_chain(frame, [("crop", settings)])
        self._graph[1].vpush(frame)
        part = self._graph[1].vpull()
        if is_untagged_hd(frame):  # the part may be too small to be taken for HD
            part.colorspace = _BT709
        return part


def cropped(
    frames: Iterable[TimedFrame], region: Region | None, appearance: DisplayTransform
) -> Iterator[TimedFrame]:
    if region is None:
        return iter(frames)
    crop = Cropper(region, appearance)
    return (replace(shown, frame=crop(shown.frame)) for shown in frames)
