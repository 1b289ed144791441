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
    small = cv2.resize(grey, (_CELL * _COLUMNS, _CELL * _ROWS), interpolation=cv2.INTER_AREA)
    small = small.astype(np.float32)
    return np.asarray((small - cv2.blur(small, (5, 5))) / (small.mean() + 16))


def is_same_view(one: Outline, other: Outline) -> bool:
    """Things may hide most of the picture, so long as some of it stays exactly where it was."""
    changed, held = _compare(one, other)
    return changed < 0.3 or held > 0.2 * (changed + held)


def is_same_place(one: Outline, other: Outline) -> bool:
    """The same, where the camera may have been nudged."""
    return is_same_view(one, other) or is_same_view(_aligned(one, other, _NUDGE), other)


def _aligned(one: Outline, other: Outline, most: float = np.inf) -> Outline:
    shift = np.clip(cv2.phaseCorrelate(one.copy(), other.copy())[0], -most, most)
    return np.asarray(cv2.warpAffine(one, np.column_stack([np.eye(2), shift]), one.shape[::-1]))


def find_views(frames: Sequence[Frame]) -> list[View]:
    outlines = [outline(frame.grey) for frame in frames]
    starts = [0]
    for index, shape in enumerate(outlines):
        if not is_same_view(outlines[starts[-1]], shape):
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
            and seconds(range(before.stop, run.start)) < _INTERRUPTION_SECONDS
            and is_same_view(outlines[_middle(before)], outlines[_middle(run)])
        ):
            run = range(steady.pop().start, run.stop)
        steady.append(run)

    views, reached = [], 0
    for run in [*steady, range(len(frames), len(frames))]:
        views += _unsteady(range(reached, run.start), outlines)
        if run:
            views.append(View(run, fixed=True))
        reached = run.stop
    return [replace(view, after_cut=_is_cut(outlines, view.frames.start)) for view in views]


def _middle(run: range) -> int:
    return run[len(run) // 2]


def _unsteady(run: range, outlines: Sequence[Outline]) -> list[View]:
    """Short shots from a fixed camera, and stretches from one that moves."""
    cuts = [index for index in run[1:] if _is_cut(outlines, index)]
    shots = [range(a, b) for a, b in itertools.pairwise([run.start, *cuts, run.stop]) if a < b]
    return [View(shot, is_same_view(outlines[shot[0]], outlines[shot[-1]])) for shot in shots]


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
    first, second, shared = (
        cv2.resize(product, (_COLUMNS, _ROWS), interpolation=cv2.INTER_AREA)
        for product in (one * one, other * other, one * other)
    )
    # The grain of plain ground comes and goes with the exposure and the bit rate.
    strong = min(np.percentile(first, 90), np.percentile(second, 90))
    detailed = np.maximum(first, second) > max(_PLAIN**2, strong / 10)
    # Infrared can turn dark to light, so the sign is ignored.
    held = detailed & (shared**2 > _ALIKE**2 * first * second)
    return float((detailed & ~held).mean()), float(held.mean())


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
