"""FFmpeg's video filters."""

from collections.abc import Sequence
from fractions import Fraction

import av
from av.filter import Graph
from av.video.frame import VideoFrame


def filter_chain(frame: VideoFrame, steps: Sequence[tuple[str, str]]) -> Graph:
    """For frames like this one. Each step is a filter's name and its settings."""
    graph = Graph()
    entry = graph.add_buffer(
        width=frame.width, height=frame.height, format=frame.format, time_base=Fraction(1, 1000)
    )
    filters = [graph.add(name, settings or None) for name, settings in steps]
    graph.link_nodes(entry, *filters, graph.add("buffersink")).configure()
    return graph


def is_lower_field_first(frame: VideoFrame) -> bool:
    """PyAV does not show this flag, and a stream's own field order is wrong for H.264."""
    graph = filter_chain(frame, [("select", "'eq(interlace_type,BOTTOMFIRST)'")])
    graph.vpush(frame)
    try:
        graph.vpull()
    except av.BlockingIOError:
        return False
    return True
