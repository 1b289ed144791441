"""When a track is something that happens."""

import numpy as np

from vidwhen.core.boxes import sizes
from vidwhen.core.spans import Span
from vidwhen.core.track import Track
from vidwhen.counting.geometry import merged

_STEP_SECONDS, _LOOK_SECONDS = 0.25, 2.0
_MOVED = 0.15  # of its own size, within that look
_WAIT_SECONDS = 60.0  # a vehicle that stands for less is waiting, and has not parked


def moving_spans(track: Track) -> list[Span]:
    """Without the times for which it is parked or left lying."""
    if not track.moves:
        return []
    if track.end - track.start <= 2 * _LOOK_SECONDS:
        return [(track.start, track.end)]
    times = np.arange(track.start, track.end - _LOOK_SECONDS + _STEP_SECONDS, _STEP_SECONDS)
    before, after = track.boxes_at(times), track.boxes_at(times + _LOOK_SECONDS)
    shifts = np.abs(after - before) / np.tile(np.maximum(sizes(before), 1e-3), 2)
    starts = times[shifts.max(axis=1) > _MOVED].tolist()
    return merged(((t, min(t + _LOOK_SECONDS, track.end)) for t in starts), _WAIT_SECONDS)
