"""A rider and a two-wheeler are one of each, whether the tracker gave them a track each or not."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from vidwhen.core.boxes import share_inside
from vidwhen.core.track import Track

_MOUNTED = 0.25  # of the smaller box, inside the other


def overlap(track: Track, other: Track, start: float, end: float) -> float:
    """How much of the smaller box lies in the other, for most of a span."""
    times = np.linspace(start, end, 9)
    boxes = track.boxes_at(times), other.boxes_at(times)
    inside = np.maximum(share_inside(*boxes).diagonal(), share_inside(*boxes[::-1]).diagonal())
    return float(np.quantile(inside * ((other.start <= times) & (times <= other.end)), 0.3))


def go_with(
    tracks: Sequence[Track], some: NDArray[np.bool_], others: NDArray[np.bool_]
) -> NDArray[np.bool_]:
    """Which of `some` go along with one of `others`, for most of the shorter one's time."""
    starts, ends = np.array([(track.start, track.end) for track in tracks]).reshape(-1, 2).T
    partners, found = np.flatnonzero(others), np.zeros(len(tracks), bool)
    for row in np.flatnonzero(some).tolist():
        near = partners[(starts[partners] < ends[row]) & (starts[row] < ends[partners])]
        pairs = (sorted((row, other), key=lambda n: ends[n] - starts[n]) for other in near.tolist())
        found[row] = any(
            a != b and overlap(tracks[a], tracks[b], starts[a], ends[a]) > _MOUNTED
            for a, b in pairs
        )
    return found
