"""Splitting sampled frames into segments that look alike, and picking one frame from each.

This is kernel change-point detection, solved exactly. It minimises how much the samples within
each segment differ, plus a price for every segment. Every term is in seconds of footage.
"""

import itertools
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from vidwhen.core.numeric import Floats
from vidwhen.core.region import Region

_LAYOUT_SIDE = 8
_LAYOUT_SCALE = 0.25  # RMS difference at which two layouts count as unrelated
_PALETTE_LEVELS = 4
_CUT_DISCOUNT = 0.7  # an edge on a clean cut is this much cheaper
_MOVEMENT_LAG_SECONDS = 1.0
_MOVEMENT_LEVEL = 0.025  # in one cell of a thumbnail; compression noise stays below it
_BUSY_SHARE = 0.2
_RESTLESS_SHARE = 0.6
_EVENT_WEIGHT = 2.0
_LONGEST_SEGMENT_SECONDS = 30.0
_BACKDROP_SAMPLES, _MOST_FOREGROUND = 24, 0.25
_EXPOSURE_LEVEL = 0.08  # a camera's own exposure changes its backdrop this much
_FAINT_CUT, _RELIT_SHARE, _SWITCH_SECONDS = 0.1, 0.5, 2.0
_SAME_DETAIL = 0.28  # a correlation; across the train reels' splices it is at most 0.12


@dataclass(frozen=True)
class Sampling:
    """How densely a quality chooses frames."""

    price: float
    """Seconds of unlike footage that one more encoded frame must account for."""
    pace: float
    """Seconds between frames where something moves but the picture stays much the same."""
    rough_cuts: bool = False
    """Whether a cut in heavy video may lie on the next key frame, and not on its own frame."""
    region: Region | None = None
    """The only part of the picture that is looked at. Such features are kept only in the cache."""

    @property
    def skims(self) -> bool:
        """Whether frames two seconds apart are enough to choose from."""
        return self.pace > 2


@dataclass(frozen=True)
class Segments:
    """A chunk's segments, as numbers of its samples."""

    firsts: NDArray[np.intp]
    """The sample at which each segment begins."""
    chosen: NDArray[np.intp]
    """The sample that stands for each segment."""
    cuts: Floats
    """How abruptly each segment begins, from 0 to 1."""


def segment_samples(
    thumbnails: NDArray[np.float32],
    edges: Floats,
    before: NDArray[np.float32] | None,
    sampling: Sampling,
    after_gap: NDArray[np.bool_],
) -> Segments:
    """Sample i lasts from edges[i] to edges[i + 1]. `before` is the sample before the first."""
    with_before = np.concatenate([thumbnails[:1] if before is None else before[None], thumbnails])
    distance = _distances(with_before)
    cuts = _cut_strengths(distance, after_gap)
    seconds, middles = np.diff(edges), (edges[:-1] + edges[1:]) / 2

    moved = _moved_cells(thumbnails, middles)
    # Cells that never rest, such as a clock or leaves, must not hide what else happens.
    events = moved[:, moved.mean(axis=0) < _RESTLESS_SHARE].any(axis=1)
    events = _bridge_pauses(np.asarray(events), middles)
    # A clock that runs while something moves, and at full speed once enough of the picture
    # does. Its weight then makes `pace` the cheapest length for a segment.
    clock = np.cumsum(seconds * np.minimum(moved.mean(axis=1) / _BUSY_SHARE, 1) ** 0.25)
    clock_weight = 3 * sampling.price / sampling.pace**3
    apart = (
        distance[1:, 1:]
        + _EVENT_WEIGHT * (events[:, None] != events)
        + clock_weight * (clock[:, None] - clock) ** 2
    )

    firsts = _segment(apart, edges, sampling.price * (1 - _CUT_DISCOUNT * cuts))
    chosen = []
    for first, stop in zip(firsts, [*firsts[1:], len(seconds)], strict=True):
        segment = slice(first, stop)
        off_centre = np.abs(middles[segment] - (edges[first] + edges[stop]) / 2)
        chosen.append(
            first + np.argmin(apart[segment, segment] @ seconds[segment] + 1e-3 * off_centre)
        )
    # A change of light still begins a segment, since the encoder sees another picture.
    times = np.concatenate([edges[:1], edges[:-1]])
    relit = [cuts[n] > _FAINT_CUT and _is_change_of_light(with_before, times, n) for n in firsts]
    return Segments(firsts, np.array(chosen), np.where(relit, 0, cuts[firsts]))


def is_relit(one: NDArray[np.float32], other: NDArray[np.float32]) -> bool:
    """Whether two thumbnails show one view in another light, such as a lamp's or infrared.

    Most of the picture has changed, yet its fine detail is where it was. What has not changed is
    left out, since black bars and logos outlast any cut.
    """
    changed = _differ(one, other)
    inside = changed[1:-1, 1:-1] & changed[2:, 1:-1] & changed[:-2, 1:-1]
    inside &= changed[1:-1, 2:] & changed[1:-1, :-2]
    if changed.mean() < _RELIT_SHARE or not inside.any():
        return False
    details = []
    for grey in (one.mean(axis=2), other.mean(axis=2)):
        bends = np.array([np.diff(grey, 2, 0)[:, 1:-1], np.diff(grey, 2, 1)[1:-1]])[:, inside]
        details.append(bends / (np.abs(bends) + np.median(np.abs(bends)) + 0.002))
    sizes = np.sqrt(np.square(details).sum(axis=(1, 2)).prod())
    return bool((details[0] * details[1]).sum() > _SAME_DETAIL * (sizes + 1))


def _is_change_of_light(thumbnails: NDArray[np.float32], times: Floats, step: int) -> bool:
    """Of the step to the next thumbnail. A camera may be black or dazzled while it switches."""
    earliest = min(int(np.searchsorted(times, times[step + 1] - _SWITCH_SECONDS)), step)
    latest = int(np.searchsorted(times, times[step + 1] + _SWITCH_SECONDS, side="right")) - 1
    pairs = itertools.product({step, earliest}, {step + 1, latest})
    return any(is_relit(thumbnails[one], thumbnails[other]) for one, other in pairs)


def distance(one: NDArray[np.uint8], other: NDArray[np.uint8]) -> float:
    """Between two small pictures, from 0 to 1."""
    return float(_distances(np.divide([one, other], 255, dtype=np.float32))[0, 1])


def moved_share(one: NDArray[np.uint8], other: NDArray[np.uint8]) -> float:
    """Of two thumbnails' cells."""
    cells = np.divide([one, other], 255, dtype=np.float32)
    return float(_differ(cells[0], cells[1]).mean())


def _distances(thumbnails: NDArray[np.float32]) -> Floats:
    """[n, n] from 0 to 1. Layout notices movement; the palette ignores it and notices cuts."""
    count, side = thumbnails.shape[:2]
    cell = side // _LAYOUT_SIDE
    layouts = thumbnails.reshape(count, _LAYOUT_SIDE, cell, _LAYOUT_SIDE, cell, 3).mean(axis=(2, 4))
    layouts = layouts.reshape(count, -1)
    by_layout = 1 - np.exp(-_squared_distances(layouts) / (layouts.shape[1] * _LAYOUT_SCALE**2))

    # Each colour is shared between its two nearest levels, so that flicker moves nothing far.
    levels = thumbnails.reshape(count, -1, 3, 1) * (_PALETTE_LEVELS - 1)
    shares = np.maximum(1 - np.abs(levels - np.arange(_PALETTE_LEVELS, dtype=np.float32)), 0)
    red_green = (shares[:, :, 0, :, None] * shares[:, :, 1, None, :]).reshape(count, side**2, -1)
    palettes = (red_green.swapaxes(1, 2) @ shares[:, :, 2]).reshape(count, -1) / side**2
    by_palette = np.sqrt(_squared_distances(np.sqrt(palettes)) / 2)
    return np.asarray((by_layout + by_palette) / 2)


def _squared_distances(rows: NDArray[np.float32]) -> Floats:
    # einsum rather than BLAS, whose threads would spin on cores that the encoder needs.
    products = np.einsum("id,jd->ij", *[rows.astype(np.float64)] * 2)
    norms = np.diag(products)
    return np.asarray(np.maximum(norms[:, None] + norms - 2 * products, 0))


def _cut_strengths(distance: Floats, after_gap: NDArray[np.bool_]) -> Floats:
    """For each sample but the first: how far the step to it stands out from the steps around."""
    steps = np.diag(distance, 1)
    padded = np.pad(steps, 2, mode="constant", constant_values=np.inf)
    # The second calmest of four neighbours, so that a cut next to another still stands out.
    around = np.sort([padded[:-4], padded[1:-3], padded[3:-1], padded[4:]], axis=0)[1]
    excess = np.maximum(steps - 1.5 * np.where(np.isfinite(around), around, 0), 0)
    excess[after_gap] = 0  # frames are left undecoded only where there is no cut
    return np.asarray(excess**2 / (excess**2 + 0.1**2))


def _moved_cells(thumbnails: NDArray[np.float32], times: Floats) -> NDArray[np.bool_]:
    """[n, cells]: unlike both a second ago and a second on, which a mere cut is not."""
    cells = thumbnails.reshape(len(times), -1, 3)
    samples = np.arange(len(times))
    earlier = np.searchsorted(times, times - _MOVEMENT_LAG_SECONDS)
    later = np.searchsorted(times, times + _MOVEMENT_LAG_SECONDS, side="right") - 1
    # Samples may be further apart than that.
    earlier = np.minimum(earlier, np.maximum(samples - 1, 0))
    later = np.maximum(later, np.minimum(samples + 1, len(samples) - 1))
    earlier, later = (
        np.where(earlier == samples, later, earlier),
        np.where(later == samples, earlier, later),
    )
    return _differ(cells, cells[earlier]) & _differ(cells, cells[later])


def _differ(
    cells: NDArray[np.float32], others: NDArray[np.float32], level: float = _MOVEMENT_LEVEL
) -> NDArray[np.bool_]:
    far = np.abs(cells - others) > level
    return np.asarray(far[..., 0] | far[..., 1] | far[..., 2])  # many times faster than any()


def is_steady(thumbnails: NDArray[np.float32]) -> bool:
    """Whether it is from a fixed camera: mostly, most of the picture is the same backdrop."""
    cells = thumbnails[:: -(-len(thumbnails) // _BACKDROP_SAMPLES)].reshape(
        -1, thumbnails[0].size // 3, 3
    )
    return bool(
        _differ(cells, np.sort(cells, axis=0)[len(cells) // 2], _EXPOSURE_LEVEL).mean()
        < _MOST_FOREGROUND
    )


def _bridge_pauses(active: NDArray[np.bool_], times: Floats) -> NDArray[np.bool_]:
    """Also true between any two active samples that are close together."""
    last = np.maximum.accumulate(np.where(active, times, -np.inf))
    coming = np.minimum.accumulate(np.where(active, times, np.inf)[::-1])[::-1]
    return np.asarray(coming - last <= 3 * _MOVEMENT_LAG_SECONDS)


def _segment(apart: Floats, edges: Floats, prices: Floats) -> NDArray[np.intp]:
    """The first sample of each segment in the cheapest split, by dynamic programming."""
    seconds = np.diff(edges)
    sums = np.pad((apart * seconds * seconds[:, None]).cumsum(0).cumsum(1), ((1, 0), (1, 0)))
    diagonal = np.diag(sums)
    cheapest, begins = np.zeros(len(edges)), np.zeros(len(edges), np.intp)
    for stop in range(1, len(edges)):
        lengths = edges[stop] - edges[:stop]
        spread = (diagonal[stop] + diagonal[:stop] - 2 * sums[stop, :stop]) / lengths
        costs = cheapest[:stop] + spread + prices[:stop]
        costs[:-1][lengths[:-1] > _LONGEST_SEGMENT_SECONDS + 1] = np.inf
        begins[stop] = np.argmin(costs)
        cheapest[stop] = costs[begins[stop]]
    firsts = [begins[-1]]
    while firsts[-1] > 0:
        firsts.append(begins[firsts[-1]])
    return np.array(firsts[::-1])
