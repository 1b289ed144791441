"""Where footage cuts, where the camera moves, and where the light changes."""

import itertools
from collections.abc import Sequence
from dataclasses import dataclass, replace

import cv2
import numpy as np
from numpy.typing import NDArray

from vidwhen.tracking.frames import Frame

Outline = NDArray[np.float32]
"""A thumbnail's fine detail, which depends little on the light."""

_CELL, _COLUMNS, _ROWS = 12, 8, 6
_PLAIN = 0.012  # a cell with less detail, as a share of the picture's brightness, tells nothing
_LEAST_CELLS = 6  # more than a logo or a clock fills
_BLACK = 20
_GRAINY = 0.02  # a dark sensor's noise has no more
_ALIKE = 0.6  # correlation
_NUDGE = 3  # pixels of an outline
_STEADY_SECONDS = 1.5
_INTERRUPTION_SECONDS = 10  # a flash or an animal at the lens, after which the view is back


@dataclass(frozen=True)
class View:
    """Consecutive frames from a camera that stays put, or from one that moves."""

    frames: range
    fixed: bool
    after_cut: bool = False


def outline(grey: NDArray[np.uint8]) -> Outline:
    dry = cv2.medianBlur(grey, 5)  # without raindrops and snowflakes
    small = cv2.resize(dry, (_CELL * _COLUMNS, _CELL * _ROWS), interpolation=cv2.INTER_AREA)
    small = small.astype(np.float32)
    detail = (small - cv2.blur(small, (5, 5))) / (small.mean() + 16)
    # Black bars stay put whatever the footage does, so their edges must not count.
    for lines, sheet in ((small, detail), (small.T, detail.T)):
        bars = (np.ptp(lines, axis=1) <= 2) & (lines[:, 0] <= _BLACK)
        sheet[np.convolve(bars, np.ones(7), "same") > 0] = 0
    return np.asarray(detail)


def is_same_view(one: Outline, other: Outline) -> bool:
    """Things may hide most of the picture, so long as some of it stays exactly where it was."""
    changed, held = _compare(one, other)
    return changed < 0.3 or held > 0.2 * (changed + held)


def _has_slid(one: Outline, other: Outline) -> bool:
    """A pan along a road leaves the level edges where they were, so it needs a test of its own."""
    changed, held = _compare(one, other)
    if changed < 0.15 or held > 0.5:
        return False
    return _compare(_aligned(one, other), other)[1] > max(2 * held, held + 0.25)


def is_same_place(one: Outline, other: Outline) -> bool:
    """The same, where the camera may have been nudged."""
    return is_same_view(one, other) or is_same_view(_aligned(one, other, _NUDGE), other)


def _aligned(one: Outline, other: Outline, most: float = np.inf) -> Outline:
    shift = np.clip(cv2.phaseCorrelate(one.copy(), other.copy())[0], -most, most)
    return np.asarray(cv2.warpAffine(one, np.column_stack([np.eye(2), shift]), one.shape[::-1]))


def find_views(frames: Sequence[Frame]) -> list[View]:
    outlines = [outline(frame.grey) for frame in frames]
    times = np.array([frame.time for frame in frames])
    spread = times.searchsorted(np.linspace(times[0], times[-1], 15))
    usual = np.median([outlines[index] for index in spread], axis=0)

    def same(one: int, other: int) -> bool:
        pair = outlines[one], outlines[other]
        alike = is_same_view(*pair) or all(shows(usual, shape) for shape in pair)
        return alike and not _has_slid(*pair)

    starts = [0]
    for index in range(len(frames)):
        if not same(starts[-1], index):
            starts.append(index)
    runs = [range(a, b) for a, b in itertools.pairwise([*starts, len(frames)])]

    def seconds(run: range) -> float:
        return frames[min(run.stop, len(frames) - 1)].time - frames[run.start].time

    steady: list[range] = []
    for run in runs:
        if seconds(run) < _STEADY_SECONDS and len(runs) > 1:
            continue
        before = steady[-1] if steady else None
        if (
            before
            and is_same_view(outlines[_middle(before)], outlines[_middle(run)])
            and not _has_slid(outlines[_middle(before)], outlines[_middle(run)])
            and seconds(range(before.stop, run.start)) < _INTERRUPTION_SECONDS
        ):
            run = range(steady.pop().start, run.stop)
        steady.append(run)

    views, reached = [], 0
    for run in [*steady, range(len(frames), len(frames))]:
        views += _unsteady(range(reached, run.start), outlines, set(starts))
        if run:
            views.append(View(run, fixed=True))
        reached = run.stop
    return [replace(view, after_cut=_is_cut(outlines, view.frames.start)) for view in views]


def shows(usual: Outline, shape: Outline) -> bool:
    """Whether the footage's usual detail shows in a frame, through whatever rain or noise."""
    known, seen, shared = _cell_products(usual, shape)
    detailed = known > max(_PLAIN**2, float(np.percentile(known, 90)) / 10)
    held = detailed & (shared > 0.4 * np.sqrt(known * seen)) & (shared < 2 * known)
    return bool(held.sum() >= max(_LEAST_CELLS, 0.4 * detailed.sum()))


def _middle(run: range) -> int:
    return run[len(run) // 2]


def _unsteady(run: range, outlines: Sequence[Outline], starts: set[int]) -> list[View]:
    """Short shots from a fixed camera, and stretches from one that moves."""
    cuts = [index for index in run[1:] if _is_cut(outlines, index)]
    shots = [range(a, b) for a, b in itertools.pairwise([run.start, *cuts, run.stop]) if a < b]
    return [View(shot, fixed=not any(index in starts for index in shot[1:])) for shot in shots]


def _is_cut(outlines: Sequence[Outline], index: int) -> bool:
    """A fast pan breaks several frames in a row, and a cut breaks one."""

    def breaks(at: int) -> bool:
        if not 0 < at < len(outlines) or is_same_view(outlines[at - 1], outlines[at]):
            return False
        changed, held = _compare(_aligned(outlines[at - 1], outlines[at]), outlines[at])
        return held < 0.15 * (changed + held)

    return breaks(index) and not (breaks(index - 1) and breaks(index + 1))


def _compare(one: Outline, other: Outline) -> tuple[float, float]:
    """The shares of the cells whose detail has changed, and whose detail has held."""
    first, second, shared = _cell_products(one, other)
    # The grain of plain ground comes and goes with the exposure and the bit rate.
    grain, strong = np.percentile([first, second], [30, 90], axis=(1, 2)).min(axis=1).tolist()
    least = max(_PLAIN**2, strong / 10, 3 * min(grain, _GRAINY**2))
    detailed = np.maximum(first, second) > least
    # Infrared can turn dark to light, so the sign is ignored.
    held = detailed & (shared**2 > _ALIKE**2 * first * second)
    # Detail on one side only may be a thing that has come onto plain ground.
    changes = ~held * np.where(np.minimum(first, second) > least, 1, 0.4 * detailed)
    return float(changes.mean()), float(held.mean())


def _cell_products(one: Outline, other: Outline) -> list[Outline]:
    """For each cell, the mean square of the one, of the other, and the mean of their product."""
    products = (one * one, other * other, one * other)
    return [cv2.resize(p, (_COLUMNS, _ROWS), interpolation=cv2.INTER_AREA) for p in products]


def split_by_light(frames: Sequence[Frame], view: range) -> list[range]:
    """Stretches that can share one background. Lamps and infrared end one, and clouds need not."""
    starts, changed_at = [view.start], None
    for index in view:
        if not _is_other_light(frames[starts[-1]], frames[index]):
            changed_at = None
        elif changed_at is None:
            changed_at = index
        elif frames[index].time - frames[changed_at].time >= _STEADY_SECONDS:
            starts.append(changed_at)
            changed_at = None
    return [range(a, b) for a, b in itertools.pairwise([*starts, view.stop])]


def _is_other_light(one: Frame, other: Frame) -> bool:
    before, after = (frame.grey[::12, ::12] + np.float32(8) for frame in (one, other))
    ratios = np.sort(np.log(after / before), axis=None)
    gain = ratios[len(ratios) // 2]
    uneven = np.median(np.abs(ratios - gain))
    tints = [np.abs(f.chroma[::6, ::6] - np.float32(128)).mean() + 1 for f in (one, other)]
    return bool(abs(gain) > 0.4 or uneven > 0.2 or max(tints) > 3 * min(tints))
