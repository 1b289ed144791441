"""When a track does what a sentence says: goes some way, enters, leaves, stops, runs or turns.

Distances are in the thing's own size, so that they mean the same near the camera and far from it.
"""

import math
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from vidwhen.core.blocks import TICKS_PER_SECOND
from vidwhen.core.boxes import Boxes, areas, centres, sizes
from vidwhen.core.numeric import Floats
from vidwhen.core.spans import Span
from vidwhen.core.track import Track

SURE = 4.0
"""The logit of what a path plainly shows."""

_ASPECT, _FOCAL_LENGTH = 1.6, 1.25  # of an ordinary camera, in heights of the picture
_FORESHORTENING = 2.0  # ground that slopes away from the camera, against ground across the picture
_HALF_TRUSTED_SIZE = 0.2  # the growth of a smaller box is mostly noise
_SMOOTHING_SECONDS, _PAUSE_SECONDS, _LEAST_SECONDS = 0.6, 1.5, 0.5
_PASSAGE_SECONDS = 1.5  # entering, leaving and stopping each take about this long
_STAY_SECONDS, _LONG_SECONDS = 2.0, 8.0
_MOVING, _RUNNING = 0.15, 1.5  # sizes a second; a person walks at about 0.8
_SOME_WAY = 0.5  # sizes
_OFF_COURSE = math.tan(math.radians(60))
_DEPTH_SHARE = 0.6  # left and right are meant as they look in the picture, where depth shows less
_TOUCHING, _NEAR_EDGE = 0.01, 0.08
_PLACE = 1 / 3
_FAR, _SWIFT = 0.35, 0.15  # of its largest size, and of the picture in a second
_EDGES = {"left": 0, "top": 1, "right": 2, "bottom": 3}
_HEADINGS = {"right": (0, 1), "left": (0, -1), "down": (1, 1), "up": (1, -1)}
_HEADINGS |= {"towards": (2, 1), "away": (2, -1)}


class Motion(NamedTuple):
    """What a path must show. With no verb, being there is enough."""

    verb: str = ""
    """"moves", "runs", "turns", "enters", "leaves", "stops" or "stays"."""
    heading: str = ""
    edge: str = ""
    """The side of the picture by which it enters or leaves."""
    place: tuple[int, int] | None = None
    """Across and down, each -1, 0 or 1."""

    @property
    def happens(self) -> bool:
        return self.verb not in ("", "stays")


class Stint(NamedTuple):
    """A span in which a track does it, and the logit that it really does."""

    track: Track | None
    start: float
    end: float
    logit: float


class Path:
    """A track's place and velocity at even steps. `watched` is the take that holds it."""

    def __init__(self, track: Track, watched: Span) -> None:
        self.track, self._watched = track, watched
        self.start, self.end = max(track.start, watched[0]), min(track.end, watched[1])
        steps = max(round((self.end - self.start) * TICKS_PER_SECOND), 1)
        self._edges = np.linspace(self.start, self.end, steps + 1)
        self._step = (self.end - self.start) / steps
        times = (self._edges[:-1] + self._edges[1:]) / 2
        boxes = track.boxes_at(times)
        self._places, extent = centres(boxes), np.sqrt(areas(boxes))
        if (is_whole := is_free(boxes).all(axis=1)).any():
            extent = np.maximum(extent, np.interp(times, times[is_whole], extent[is_whole]))
        earlier = np.maximum(times - _SMOOTHING_SECONDS, track.start)
        later = np.minimum(times + _SMOOTHING_SECONDS, track.end)
        before, after = track.boxes_at(earlier), track.boxes_at(later)
        is_swift = np.hypot(*centres(after - before).T) >= _SWIFT * (later - earlier)
        self._is_near = (extent >= _FAR * np.quantile(extent, 0.95)) | is_swift
        """A car that is a speck on the horizon is not yet passing."""
        self._velocity = _travel(before, after)
        """[steps, 3] right, down and towards the camera."""
        self._velocity *= track.moves / (later - earlier)[:, None]
        across, down, towards = self._velocity.T
        self._speed = np.hypot(across, np.maximum(abs(down), abs(towards)))

    def stints(self, motion: Motion) -> Iterator[Stint]:
        there = self._is_in(motion.place)
        if motion.verb in ("enters", "leaves"):
            yield from self._passage(motion, there)
        elif motion.verb == "stops":
            yield from self._stops(there)
        elif motion.verb == "turns":
            yield from self._turns(motion.heading)
        elif motion.happens:
            yield from self._journeys(motion, there)
        elif motion.verb == "stays":
            for steps in self._runs(there & (self._speed < 2 * _MOVING)):
                yield self._stint(steps, self._seconds(steps) / _STAY_SECONDS)
        elif motion.place:
            yield from (self._stint(steps, self._seconds(steps)) for steps in self._runs(there))
        else:
            first, last = np.flatnonzero(self._is_near)[[0, -1]]
            # "A car" is more likely meant of one that comes by than of one that is always there.
            yield self._stint(slice(first, last + 1), math.inf if self.track.moves else 2)

    def _journeys(self, motion: Motion, there: NDArray[np.bool_]) -> Iterator[Stint]:
        progress, there = self._speed, there & self._is_near
        if motion.heading:
            axis, sign = _HEADINGS[motion.heading]
            progress = sign * self._velocity[:, axis]
            across, down, towards = self._velocity.T
            # Whoever comes straight on also drifts out from the picture's middle.
            drift = towards * (self._places[:, 0] - 0.5) * _ASPECT / _FOCAL_LENGTH
            depth = np.maximum(abs(down), _DEPTH_SHARE * abs(towards))
            aside = (depth, abs(across), abs(across - drift))[axis]
            there = there & (progress * _OFF_COURSE >= aside)
        pace = _RUNNING if motion.verb == "runs" else _MOVING
        for steps in self._runs(there & (progress >= pace)):
            way = np.abs(self._velocity[steps].sum(axis=0)).max() * self._step
            if motion.verb == "runs":
                yield self._stint(steps, min(way / _RUNNING, self._seconds(steps)) / _PAUSE_SECONDS)
            else:
                yield self._stint(
                    steps, max(way, progress[steps].sum() * self._step / 3) / _SOME_WAY
                )

    def _passage(self, motion: Motion, there: NDArray[np.bool_]) -> Iterator[Stint]:
        """What is there as the take begins did not enter, and may only have been hidden since."""
        track, enters = self.track, motion.verb == "enters"
        time, limit = (track.start, self._watched[0]) if enters else (track.end, self._watched[1])
        inside = time - limit if enters else limit - time
        if not track.moves or inside < _LEAST_SECONDS or not there[0 if enters else -1]:
            return
        box = np.array(track.box_at(time))
        gaps = np.r_[box[:2], 1 - box[2:]]
        gap = gaps[_EDGES[motion.edge]] if motion.edge else gaps.min()
        logit = SURE * np.clip(1 - gap / _NEAR_EDGE, -1, 1)
        if not motion.edge:  # a door or a gate can be anywhere
            logit = max(logit, 1 if track.individual == track.id or not enters else -1)
        way = np.abs(self._velocity.cumsum(axis=0)).max() * self._step
        seconds = min(_PASSAGE_SECONDS, self.end - self.start)
        start = self.start if enters else self.end - seconds
        yield Stint(
            self.track, start, start + seconds, min(float(logit), plainness(way / _SOME_WAY))
        )

    def _stops(self, there: NDArray[np.bool_]) -> Iterator[Stint]:
        for steps in self._runs(there & (self._speed < _MOVING)):
            way = self._speed[: steps.start][-4 * TICKS_PER_SECOND :].sum() * self._step
            plain = min(way / _SOME_WAY, self._seconds(steps) / _STAY_SECONDS)
            time = float(self._edges[steps.start])
            start, end = time - _PASSAGE_SECONDS, time + _PASSAGE_SECONDS
            yield Stint(self.track, max(start, self.start), min(end, self.end), plainness(plain))

    def _turns(self, heading: str) -> Iterator[Stint]:
        """To its own left or right. Seen from above, left is against the clock."""
        for steps in self._runs(self._speed >= 2 * _MOVING):
            across, down, _ = self._velocity[steps].T
            angles = np.unwrap(np.arctan2(-_FORESHORTENING * down, across))
            swing = {"left": angles[-1] - angles[0], "right": angles[0] - angles[-1]}
            yield self._stint(steps, swing.get(heading, np.ptp(angles)) / math.radians(35))

    def _is_in(self, place: tuple[int, int] | None) -> NDArray[np.bool_]:
        if place is None:
            return np.ones(len(self._places), bool)
        thirds = np.sign(np.trunc((self._places - 0.5) / (0.5 - _PLACE)))
        named = np.flatnonzero(place) if any(place) else [0, 1]
        return np.asarray((thirds == place)[:, named].all(axis=1))

    def _runs(self, holds: NDArray[np.bool_]) -> Iterator[slice]:
        least = min(_LEAST_SECONDS, (self.end - self.start) / 2)
        return (steps for steps in runs_of(holds, self._step) if self._seconds(steps) >= least)

    def _seconds(self, steps: slice) -> float:
        return float((steps.stop - steps.start) * self._step)

    def _stint(self, steps: slice, plain: float) -> Stint:
        start, end = self._edges[[steps.start, steps.stop]].tolist()
        # Of two that are as plain, the briefer is more often a piece of the other.
        brevity = min(math.log((end - start) / _LONG_SECONDS), 0)
        return Stint(self.track, start, end, min(plainness(plain), SURE + brevity))


def all_of(*logits: ArrayLike) -> Floats:
    """The logit that several independent things are all so."""
    log_chance = np.minimum(-np.logaddexp(0, -np.array(logits)).sum(axis=0), -1e-9)
    return np.asarray(log_chance - np.log(-np.expm1(log_chance)))


def gaps_between(stints: Sequence[Stint], watched: Span) -> Iterator[Stint]:
    """The times at which none of the likely ones holds."""
    reached, end = watched
    for start, stop in [*sorted(s[1:3] for s in stints if s.logit >= 0), (end, end)]:
        if start > reached:
            yield Stint(None, reached, start, plainness((start - reached) / _PAUSE_SECONDS))
        reached = max(reached, stop)


def runs_of(holds: NDArray[np.bool_], step_seconds: float) -> list[slice]:
    """A brief pause does not end one."""
    runs = np.flatnonzero(np.diff(holds, prepend=False, append=False)).reshape(-1, 2)
    apart = (runs[1:, 0] - runs[:-1, 1]) * step_seconds >= _PAUSE_SECONDS
    groups = np.split(runs, np.flatnonzero(apart) + 1)
    return [slice(group[0, 0], group[-1, 1]) for group in groups if len(group)]


def plainness(ratio: float) -> float:
    """A logit, from how many times over a measure reaches the least that counts."""
    return float(np.clip(3 * math.log(max(ratio, 1e-3)), -SURE, SURE))


def is_free(boxes: Boxes) -> NDArray[np.bool_]:
    """For each side of each box, whether it is clear of the picture's edge."""
    return np.asarray((boxes > _TOUCHING) & (boxes < 1 - _TOUCHING))


def _travel(before: Boxes, after: Boxes) -> Floats:
    """[n, 3] how far right, down and towards the camera each box went."""
    scale, free = np.array([_ASPECT, 1]), is_free(before) & is_free(after)
    extents = np.maximum(np.stack([sizes(before), sizes(after)]) * scale, 1e-3)
    size = extents.max(axis=(0, 2))
    # A side that the picture's edge cuts stays put, and the box grows though it comes no nearer.
    free = free.reshape(-1, 2, 2)
    shifts = ((after - before).reshape(-1, 2, 2) * free).sum(axis=1) / free.sum(axis=1).clip(1)
    across, down = (shifts * scale / size[:, None]).T
    is_whole = free[:, 0] & free[:, 1]
    widening, heightening = np.log(extents[1] / extents[0]).T
    growth = np.where(is_whole[:, 1], heightening, widening)
    trust = (is_whole[:, 0] | is_whole[:, 1]) * size / (size + _HALF_TRUSTED_SIZE)
    towards = trust * growth * _FOCAL_LENGTH / size + (1 - trust) * _FORESHORTENING * down
    return np.column_stack([across, down, towards])
