"""When a track crosses a line, and when it is in a zone. The middle of its box stands for it."""

import itertools
from collections.abc import Iterable

import numpy as np
from numpy.typing import NDArray

from vidwhen.core.boxes import centres, sizes
from vidwhen.core.numeric import Floats
from vidwhen.core.spans import Span
from vidwhen.core.track import Track
from vidwhen.counting.places import Line, Zone, turn

CLEARANCE = 0.1
"""The share of its own size by which a thing must clear a line. Boxes jitter by less."""
BRIEF_SECONDS = 0.5
"""Leaving a zone for less than this is no exit."""

_DEPTH_SAMPLES = 64
_HANDOVER_SECONDS = 0.25  # when a thing's track breaks, the two pieces can overlap by twice this


def crossings(
    track: Track, line: Line, aspect: float, clearance: float = CLEARANCE
) -> list[tuple[float, str]]:
    """Times with their directions, in a picture `aspect` times as wide as it is high."""
    directions, (first, last) = line.directions(aspect), np.array(sorted(line.points))
    normal = np.array([first[1] - last[1], last[0] - first[0]]) / np.hypot(*(last - first))
    normal *= np.sign(normal[int(directions[0] == "up")])
    points = centres(track.boxes).astype(np.float64)
    distances = (points - first) @ normal
    beyond = distances > 0
    clear = np.abs(distances) > clearance * (sizes(track.boxes) @ np.abs(normal))
    if not (track.moves and clear.any()):
        return []
    steps = np.flatnonzero(beyond[:-1] != beyond[1:])
    shares = distances[steps] / (distances[steps] - distances[steps + 1])
    places = points[steps] + shares[:, None] * (points[steps + 1] - points[steps])
    along = (places - first) @ (last - first) / np.sum((last - first) ** 2)
    through = (along >= 0) & (along <= 1)  # and not round an end
    times = track.times[steps] + shares * np.diff(track.times)[steps]
    # The steps between two places that are clear of the line are one passage, or none.
    found, passages = [], np.cumsum(clear)[steps]
    for passage in np.unique(passages[through]):
        chosen = through & (passages == passage)
        if net := int(np.where(beyond[steps[chosen]], -1, 1).sum()):
            found.append((float(np.median(times[chosen])), directions[net > 0]))
    return found


def spans_inside(track: Track, zone: Zone) -> list[Span]:
    corners, points = np.array(zone.points), centres(track.boxes).astype(np.float64)
    if (points.max(axis=0) < corners.min(axis=0)).any() or (points > corners.max(0)).all(0).any():
        return []
    # It can go in or out only where it meets the straight line through a side.
    edges = [track.times]
    for first, last in zip(corners, np.roll(corners, -1, axis=0), strict=True):
        sides = turn(first, last, points)
        steps = np.flatnonzero(sides[:-1] * sides[1:] < 0)
        shares = sides[steps] / (sides[steps] - sides[steps + 1])
        edges.append(track.times[steps] + shares * np.diff(track.times)[steps])
    times = np.unique(np.concatenate(edges))
    middles = np.column_stack(
        [np.interp((times[:-1] + times[1:]) / 2, track.times, axis) for axis in points.T]
    )
    changes = np.flatnonzero(np.diff(contains(zone, middles), prepend=False, append=False))
    return [(float(start), float(end)) for start, end in times[changes].reshape(-1, 2)]


def is_entry(track: Track, zone: Zone, span: Span) -> bool:
    """Whether it got clear of the zone's edge in that time, and did not just brush it."""
    boxes = track.boxes_at(np.linspace(*span, _DEPTH_SAMPLES))
    points, starts = centres(boxes).astype(np.float64), np.array(zone.points)
    along = np.roll(starts, -1, axis=0) - starts
    offsets = points[:, None] - starts
    shares = np.clip((offsets * along).sum(axis=2) / (along**2).sum(axis=1), 0, 1)
    depths = np.linalg.norm(offsets - shares[..., None] * along, axis=2).min(axis=1)
    # A zone can be too narrow for anything to get further in.
    width = abs(turn(np.zeros(2), starts, starts + along).sum()) / np.hypot(*along.T).sum()
    needed = np.minimum(CLEARANCE * sizes(boxes).min(axis=1), width / 4)
    return bool((contains(zone, points) & (depths > needed)).any())


def contains(zone: Zone, points: Floats) -> NDArray[np.bool_]:
    """By the even-odd rule. A point on a side that two zones share is in just one of them."""
    inside, (x, y) = np.zeros(len(points), bool), points.T
    for (x1, y1), (x2, y2) in itertools.pairwise([*zone.points, zone.points[0]]):
        if y1 != y2:
            inside ^= ((y1 > y) != (y2 > y)) & (x < x1 + (y - y1) * (x2 - x1) / (y2 - y1))
    return inside


def merged(spans: Iterable[Span], gap: float = 0) -> list[Span]:
    """In order. Those that touch, or are less than `gap` apart, become one."""
    joined = list[Span]()
    for start, end in sorted(spans):
        if joined and (start <= joined[-1][1] or start - joined[-1][1] < gap):
            joined[-1] = joined[-1][0], max(joined[-1][1], end)
        else:
            joined.append((start, end))
    return joined


def most_at_once(spans: Iterable[Span]) -> int:
    """How many of them overlap for longer than a broken track's pieces do."""
    changes = []
    for start, end in spans:
        trim = min(_HANDOVER_SECONDS, (end - start) / 2)
        changes += [(start + trim, False), (max(end - trim, start + trim), True)]
    return max(itertools.accumulate(-1 if ends else 1 for _, ends in sorted(changes)), default=0)
