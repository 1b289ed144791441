"""Boxes round things, and how they overlap."""

from dataclasses import dataclass
from typing import Any, NamedTuple, Protocol

import numpy as np
from numpy.typing import ArrayLike, NDArray

Boxes = NDArray[np.float32]
"""[n, 4]: a `Box` in each row."""

_TINY = 1e-12


class Box(NamedTuple):
    """In fractions of the upright picture's width and height, from its top left."""

    left: float
    top: float
    right: float
    bottom: float

    @property
    def width(self) -> float:
        return self.right - self.left

    @property
    def height(self) -> float:
        return self.bottom - self.top

    @property
    def centre(self) -> tuple[float, float]:
        return (self.left + self.right) / 2, (self.top + self.bottom) / 2

    def overlap(self, other: "Box") -> float:
        """The share of the smaller that lies in the larger."""
        across = min(self.right, other.right) - max(self.left, other.left)
        down = min(self.bottom, other.bottom) - max(self.top, other.top)
        least = min(self.width * self.height, other.width * other.height)
        return across * down / least if across > 0 and down > 0 else 0.0

    def joined(self, other: "Box") -> "Box":
        return Box(*map(min, self[:2], other[:2]), *map(max, self[2:], other[2:]))

    def widened(self, across: float, down: float) -> "Box":
        return Box(self.left - across, self.top - down, self.right + across, self.bottom + down)


@dataclass(frozen=True)
class Detections:
    """What a detector found in one picture."""

    boxes: Boxes
    names: NDArray[np.str_]
    scores: NDArray[np.float32]

    def chosen(self, rows: NDArray[Any]) -> "Detections":
        return Detections(self.boxes[rows], self.names[rows], self.scores[rows])


class Detector(Protocol):
    """Finds things in a picture. Safe to call from several threads."""

    def detect(self, pixels: NDArray[np.uint8]) -> Detections:
        """`pixels` is RGB, and is looked at in its own size. Doubtful boxes are included."""


def as_boxes(boxes: ArrayLike) -> Boxes:
    return np.asarray(boxes, np.float32).reshape(-1, 4)


def centres(boxes: Boxes) -> NDArray[np.float32]:
    """[n, 2] as x and y."""
    return np.asarray((boxes[..., :2] + boxes[..., 2:]) / 2, np.float32)


def sizes(boxes: Boxes) -> NDArray[np.float32]:
    """[n, 2] as width and height."""
    return boxes[..., 2:] - boxes[..., :2]


def areas(boxes: Boxes) -> NDArray[np.float32]:
    return np.asarray(np.maximum(sizes(boxes), 0).prod(axis=-1))


def padded(boxes: Boxes, share: float) -> Boxes:
    """Each side moved outwards by that share of the box's width or height."""
    margins = share * sizes(boxes)
    return np.asarray(boxes + np.concatenate([-margins, margins], axis=-1))


def intersections(some: Boxes, others: Boxes) -> NDArray[np.float32]:
    """[len(some), len(others)] areas."""
    starts = np.maximum(some[:, None, :2], others[None, :, :2])
    ends = np.minimum(some[:, None, 2:], others[None, :, 2:])
    return np.asarray(np.maximum(ends - starts, 0).prod(axis=-1))


def box_iou(some: Boxes, others: Boxes) -> NDArray[np.float32]:
    """[len(some), len(others)] intersection over union."""
    shared = intersections(some, others)
    return np.asarray(shared / np.maximum(areas(some)[:, None] + areas(others) - shared, _TINY))


def share_inside(some: Boxes, others: Boxes) -> NDArray[np.float32]:
    """[len(some), len(others)] how much of each of `some` lies in each of `others`."""
    return np.asarray(intersections(some, others) / np.maximum(areas(some)[:, None], _TINY))
