"""Where a browser must seek to show the very frame that an export takes.

An export counts frames at a steady rate, and takes the picture that is on screen in the middle of
each. A browser shows the first picture whose stated duration reaches past the time that it is
given. At a variable rate those differ.
"""

import itertools
from bisect import bisect_right
from functools import lru_cache
from pathlib import Path

from vidwhen.core.video import Recording
from vidwhen.media.container import open_video
from vidwhen.media.decode import Decoder
from vidwhen.web.previews import source_of

COUNT = 60

_MARGIN_SECONDS = 1.0  # frames are stored out of order
_NARROWEST_SECONDS = 1e-3


@lru_cache(maxsize=1024)
def seek_times(recording: Recording, first: int) -> list[float | None]:
    """For `COUNT` frames from `first`. None where no time would show that picture."""
    rate = source_of(recording).rate
    middles = [round((number + 0.5) / rate, 6) for number in range(first, first + COUNT)]
    if not (spans := _stated_spans(recording, middles[0], middles[-1])):
        return [None] * COUNT
    starts, ends = zip(*spans, strict=True)
    covered = [starts[0], *itertools.accumulate(ends, max)]
    times: list[float | None] = []
    for middle in middles:
        shown = max(bisect_right(starts, middle) - 1, 0)
        low = max(starts[shown], covered[shown])
        high = min(ends[shown], starts[shown + 1]) if shown + 1 < len(starts) else ends[shown]
        times.append(round((low + high) / 2, 6) if high - low > _NARROWEST_SECONDS else None)
    return times


def _stated_spans(recording: Recording, start: float, end: float) -> list[tuple[float, float]]:
    """Of the pictures around that stretch, in order. Nothing is decoded."""
    spans = []
    with open_video(Path(recording.path)) as (container, stream):
        decoder = Decoder(container, stream, recording.info.origin)
        beyond = None
        for packet in decoder.packets(start - _MARGIN_SECONDS):
            if (time := decoder.packet_time(packet)) is not None and not packet.is_discard:
                spans.append((round(time, 6), time + decoder.packet_seconds(packet)))
                beyond = beyond or (time if time > end else None)
                if beyond and time > beyond + _MARGIN_SECONDS:
                    break
    return sorted(spans)
