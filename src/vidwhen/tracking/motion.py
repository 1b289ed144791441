"""What moves in the frames of one take, and where a box goes from one frame to the next."""

from collections.abc import Sequence
from typing import NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray

from vidwhen.core.boxes import Boxes, as_boxes, box_iou
from vidwhen.tracking.background import Background, Mask
from vidwhen.tracking.frames import Frame
from vidwhen.tracking.views import View, split_by_light

Points = NDArray[np.float32]
"""[n, 2] as x and y."""
Sides = NDArray[np.float32]
"""[4] one box."""

_MOST_POINTS = 350
_FLOW = {"winSize": (9, 9), "maxLevel": 3, "criteria": (3, 8, 0.05)}
_ROUND_TRIP = 1.0  # pixels by which a point may miss its start, when it is followed back
_SNAP_IOU, _SNAP_SHARE = 0.55, 0.4


class Step(NamedTuple):
    """A box in one frame, and how it got there."""

    box: Sides
    shift: Points | None
    """[2] pixels since the frame before."""
    followed: bool
    """False if nothing could be seen to move with it, so that it kept its speed."""


class Motion:
    """Frames are known by their index. Where the camera moves, all of a frame is foreground."""

    def __init__(self, frames: Sequence[Frame], views: Sequence[View]) -> None:
        self.frames, self.times = frames, np.array([frame.time for frame in frames])
        rows, columns = frames[0].grey.shape
        self.size = np.array([columns, rows, columns, rows], np.float32)
        self.backgrounds: list[Background | None] = []
        self.blobs: list[Boxes] = []
        self._masks: list[NDArray[np.uint8]] = []
        self._flows: dict[int, tuple[Points, Points]] = {}
        for view in views:
            for stretch in split_by_light(frames, view.frames) if view.fixed else [view.frames]:
                self._add(frames[stretch.start : stretch.stop], view.fixed)

    def _add(self, frames: Sequence[Frame], fixed: bool) -> None:
        background = Background(frames) if fixed else None
        mask, blobs, last = np.ones_like(frames[0].grey), as_boxes([]), None
        for frame in frames:
            if background and frame.grey is not last:
                (mask, blobs), last = background.foreground(frame), frame.grey
            self.backgrounds.append(background)
            self.blobs.append(blobs)
            self._masks.append(np.packbits(mask, axis=1))

    def mask(self, index: int, box: Sides | None = None) -> Mask:
        rows, columns = pixels_of(self.size * (0, 0, 1, 1) if box is None else self.clipped(box))
        return np.unpackbits(self._masks[index][rows], axis=1)[:, columns]

    def filled(self, index: int, box: Sides) -> float:
        """The share of a box that is foreground."""
        mask = self.mask(index, box)
        return np.count_nonzero(mask) / max(mask.size, 1)

    def clipped(self, boxes: Boxes) -> Boxes:
        return np.minimum(np.maximum(boxes, 0), self.size)

    def carry(self, step: Step, index: int, direction: int) -> Step:
        """From frame `index` to the next, or with a `direction` of -1 to the one before."""
        if self.frames[index].grey is self.frames[index + direction].grey:
            return Step(step.box, None, step.followed)
        here, there = self._flow(min(index, index + direction))[::direction]
        box = step.box
        centre, half = (box[:2] + box[2:]) / 2, (box[2:] - box[:2]) / 2
        offsets = np.abs(here - centre) / np.maximum(half, 1)
        inside = np.maximum(offsets[:, 0], offsets[:, 1]) < 0.9
        here, there = here[inside], there[inside]
        agreeing = _agreeing(there - here, step.shift, float(half.min()))
        followed = len(agreeing) >= 2
        shift = step.shift
        if followed:
            here, there = here[agreeing], there[agreeing]
            shift = (there - here).mean(axis=0)
            half = half * _growth(here, there)
        centre = centre if shift is None else centre + shift
        box = np.concatenate([centre - half, centre + half])
        if len(blobs := self.blobs[index + direction]):
            visible = self.clipped(box)
            overlaps = box_iou(visible[None], blobs)[0]
            if overlaps.max() > _SNAP_IOU:
                box, followed = box + _SNAP_SHARE * (blobs[overlaps.argmax()] - visible), True
        return Step(box.astype(np.float32), shift, followed)

    def _flow(self, index: int) -> tuple[Points, Points]:
        """Points of the foreground in a frame and in the next. Every box shares them."""
        if index not in self._flows:
            greys = [frame.grey for frame in self.frames[index : index + 2]]
            starts = ends = _spread_points(self.mask(index))
            if len(starts):
                ends, found, _ = cv2.calcOpticalFlowPyrLK(*greys, starts, None, **_FLOW)
                back, _, _ = cv2.calcOpticalFlowPyrLK(*greys[::-1], ends, None, **_FLOW)
                good = found[:, 0].view(bool) & (np.hypot(*(back - starts).T) < _ROUND_TRIP)
                starts, ends = starts[good], ends[good]
            self._flows[index] = starts, ends
        return self._flows[index]


def pixels_of(box: Sides) -> tuple[slice, slice]:
    """The rows and columns of a box that lies in the picture."""
    left, top, right, bottom = (int(side + 0.5) for side in box.tolist())
    return slice(top, bottom), slice(left, right)


def _spread_points(mask: Mask) -> Points:
    """Closer together in small blobs than in large ones."""
    _, labels, stats, _ = cv2.connectedComponentsWithStats(np.ascontiguousarray(mask[::2, ::2]))
    rows, columns = np.nonzero(labels)
    weights = stats[:, cv2.CC_STAT_AREA][labels[rows, columns]] ** -0.4
    if len(rows) > _MOST_POINTS / 2:
        chances = np.minimum(3 * weights, weights * _MOST_POINTS / weights.sum())
        chosen = np.random.default_rng(0).random(len(rows)) < chances
        rows, columns = rows[chosen], columns[chosen]
    return 2 * np.stack([columns, rows], axis=1).astype(np.float32)


def _agreeing(shifts: Points, expected: Points | None, radius: float) -> NDArray[np.intp]:
    """The largest group of points that move alike, and much as the box did before.

    So a box keeps to its own thing while another passes in front.
    """
    if len(shifts) < 2:
        return np.arange(0)
    moves = shifts[:, 0] + 1j * shifts[:, 1]
    trials = moves[:: len(moves) // 16 + 1]
    near = np.abs(trials[:, None] - moves) < 0.7 + 0.25 * np.abs(trials[:, None])
    support = near.sum(axis=1).astype(float)
    if expected is not None:
        before = complex(*expected)
        surprise = np.abs(trials - before) / (1 + 0.4 * abs(before) + 0.08 * radius)
        support *= np.exp(-(surprise**2) / 2)
    return np.flatnonzero(near[support.argmax()] & (support.max() > 0.5))


def _growth(here: Points, there: Points) -> float:
    if len(here) < 10:
        return 1
    before, after = here - here.mean(axis=0), there - there.mean(axis=0)
    return min(max(float(np.vdot(before, after) / (np.vdot(before, before) + 1e-6)), 0.9), 1.1)
