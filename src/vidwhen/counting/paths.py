"""The paths that things took, and a frame to draw them on."""

import math
from collections.abc import Iterable

import numpy as np

from vidwhen.core.boxes import centres
from vidwhen.core.numeric import Floats
from vidwhen.counting.footage import Footage, Part, Stay

MOST_PATHS = 400

_MOST_POINTS, _TRIED_TIMES = 200, 20


def paths_of(things: Iterable[list[Stay]]) -> list[Floats]:
    """Each is [points, 2]. Of many, an even sample."""
    tracks = [stay.track for thing in things for stay in thing if stay.track.moves]
    paths = []
    for track in tracks[:: max(math.ceil(len(tracks) / MOST_PATHS), 1)]:
        kept = np.unique(np.linspace(0, len(track.times) - 1, _MOST_POINTS).round().astype(int))
        paths.append(centres(track.boxes[kept]).astype(np.float64))
    return paths


def backdrop(footage: Footage) -> tuple[Part, float] | None:
    """A part whose file is here, and a time in it when little is in the way."""
    if not (part := next((part for part in footage.parts if not part.recording.missing), None)):
        return None
    times = np.linspace(part.tracks.start, part.tracks.end, _TRIED_TIMES + 2)[1:-1]
    moving = [track for track in part.tracks.tracks if track.moves]
    return part, float(min(times, key=lambda time: sum(t.start <= time <= t.end for t in moving)))
