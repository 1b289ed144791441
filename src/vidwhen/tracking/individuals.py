"""Which tracks show the same thing, by its appearance and by where it went out of sight."""

from bisect import bisect_right
from collections.abc import Sequence

import numpy as np

from vidwhen.core.boxes import centres, sizes
from vidwhen.core.track import Track
from vidwhen.tracking.classes import can_be_one, family_of

_LONGEST_AWAY_SECONDS = 60
_OVERLAP_SECONDS = 0.5


def individuals(tracks: Sequence[Track], cuts: Sequence[float] = ()) -> list[int]:
    """For each track, the row of the first one that shows its thing. They are in order of start."""
    ends = np.array([track.end for track in tracks])
    by_end = np.argsort(ends, kind="stable")
    ends = ends[by_end]
    candidates = []
    for row, track in enumerate(tracks):
        take = bisect_right(cuts, track.start)
        since = max(track.start - _LONGEST_AWAY_SECONDS, cuts[take - 1] if take else -np.inf)
        low, high = ends.searchsorted([since, track.start + _OVERLAP_SECONDS], "right")
        for before in by_end[low:high].tolist():
            if before < row and (evidence := _evidence(tracks[before], track)) > 0:
                candidates.append((evidence, before, row))
    earlier: dict[int, int] = {}
    followed: set[int] = set()
    for _, before, row in sorted(candidates, reverse=True):
        if row not in earlier and before not in followed:
            earlier[row] = before
            followed.add(before)
    firsts: list[int] = []
    for row in range(len(tracks)):
        firsts.append(firsts[earlier[row]] if row in earlier else row)
    return firsts


def likeness(one: Track, other: Track) -> float:
    """The cosine between the means of their crops' embeddings."""
    first, second = (track.embeddings.mean(axis=0, dtype=np.float32) for track in (one, other))
    return float(first @ second / max(np.linalg.norm(first) * np.linalg.norm(second), 1e-9))


def _evidence(before: Track, after: Track) -> float:
    """Above 0 where one thing is likelier than two."""
    if not can_be_one(before.name, after.name) or not len(before.colours) or not len(after.colours):
        return 0
    away = max(after.start - before.end, 0)
    size = np.sqrt(np.maximum(sizes(before.boxes[-1]), sizes(after.boxes[0])).prod())
    apart = np.hypot(*(centres(before.boxes[-1]) - centres(after.boxes[0]))) / max(size, 1e-3)
    if apart > 2 + 1.5 * min(away, 3):
        return 0
    if "vehicle" in (family_of(before.name), family_of(after.name)) and away > 3:
        return 0  # too many look alike, and few turn back
    colours = float(before.colours.astype(np.float32) @ after.colours)
    return 20 * (colours - 0.97) + 10 * (likeness(before, after) - 0.9)
