"""Which tracks show the same thing, by its appearance and by where it went out of sight."""

from bisect import bisect_right
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from vidwhen.core.boxes import as_boxes, centres, sizes
from vidwhen.core.track import Track
from vidwhen.tracking.classes import can_be_one, family_of

_LONGEST_AWAY_SECONDS = 60
_HIDDEN_SECONDS = 5  # vehicles are joined over no more: too many look alike, and few turn back
_OVERLAP_SECONDS = 1.0
_EDGE = 0.01
# A resemblance is 0 at these cosines, and each has its weight in it.
_COLOURS, _COLOURS_WEIGHT, _CROPS, _CROPS_WEIGHT = 0.97, 20, 0.9, 10
_HIDDEN_BONUS = 2.0  # what vanishes in the open is expected back, and nothing else appears there
_MOST_COMPARED = 200


def individuals(tracks: Sequence[Track], cuts: Sequence[float] = ()) -> list[int]:
    """For each track, the row of the first one that shows its thing. They are in order of start."""
    earlier: dict[int, int] = {}
    followed: set[int] = set()
    for _, before, row in sorted(_candidates(tracks, cuts), reverse=True):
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


def _candidates(tracks: Sequence[Track], cuts: Sequence[float]) -> list[tuple[float, int, int]]:
    """Pairs of rows for which one thing is likelier than two, after the evidence for that."""
    starts, ends = (np.array([track.times[at] for track in tracks]) for at in (0, -1))
    firsts, lasts = (as_boxes([track.boxes[at] for track in tracks]) for at in (0, -1))
    vehicle = np.array([family_of(track.name) == "vehicle" for track in tracks])
    by_end = np.argsort(ends, kind="stable")
    sorted_ends, rivals, found = ends[by_end], dict[int, float](), []

    def rival(row: int) -> float:
        """How much it resembles the most alike of those that were seen beside it."""
        if row not in rivals:
            near = np.arange(len(tracks))[max(row - _MOST_COMPARED, 0) : row + _MOST_COMPARED]
            shared = np.minimum(ends[near], ends[row]) - np.maximum(starts[near], starts[row])
            beside = near[(shared > _OVERLAP_SECONDS) & (near != row)]
            rivals[row] = max((_resemblance(tracks[row], tracks[i]) for i in beside), default=0)
        return rivals[row]

    for row, track in enumerate(tracks):
        take = bisect_right(cuts, track.start)
        since = max(track.start - _LONGEST_AWAY_SECONDS, cuts[take - 1] if take else -np.inf)
        until = min(track.start + _OVERLAP_SECONDS, track.end)
        rows = by_end[slice(*sorted_ends.searchsorted([since, until], "right"))][-_MOST_COMPARED:]
        away = np.maximum(track.start - ends[rows], 0)
        size = np.sqrt(np.maximum(sizes(lasts[rows]), sizes(firsts[row])).prod(axis=1))
        apart = np.hypot(*(centres(lasts[rows]) - centres(firsts[row])).T) / np.maximum(size, 1e-3)
        hidden = _in_the_open(lasts[rows]) & _in_the_open(firsts[row]) & (away < _HIDDEN_SECONDS)
        possible = (rows < row) & (apart < 2 + 1.5 * np.minimum(away, 3))
        possible &= ~(vehicle[rows] | vehicle[row]) | (hidden & (apart < 2))
        for before, was_hidden in zip(rows[possible].tolist(), hidden[possible], strict=True):
            evidence = _resemblance(tracks[before], track)
            if was_hidden and not vehicle[row]:
                evidence += _HIDDEN_BONUS
            elif evidence > 0:
                evidence -= max(rival(before), rival(row), 0)
            if evidence > 0:
                found.append((evidence, before, row))
    return found


def _in_the_open(boxes: NDArray[np.float32]) -> NDArray[np.bool_]:
    return np.asarray(((boxes > _EDGE) & (boxes < 1 - _EDGE)).all(axis=-1))


def _resemblance(one: Track, other: Track) -> float:
    if not (can_be_one(one.name, other.name) and len(one.colours) and len(other.colours)):
        return -np.inf
    colours = float(one.colours.astype(np.float32) @ other.colours)
    return _COLOURS_WEIGHT * (colours - _COLOURS) + _CROPS_WEIGHT * (likeness(one, other) - _CROPS)
