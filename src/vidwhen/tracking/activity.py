"""Which blobs deserve the detector: those that go somewhere, or that come and stay."""

from dataclasses import dataclass, field

import numpy as np

from vidwhen.core.boxes import Boxes, as_boxes, centres, sizes
from vidwhen.tracking.matching import best_pairs
from vidwhen.tracking.motion import Motion, Sides

_LEAST_FRAMES = 4
_BULKY_SIDE, _BULKY_PIXELS = 9, 250
_LEAST_TRAVEL, _AMPLE_TRAVEL = 6, 24  # pixels
_TRAVEL_SIZES = 0.6


@dataclass(eq=False)
class BlobPath:
    """One blob in consecutive frames. It ends where blobs merge or part."""

    first: int
    boxes: list[Sides] = field(default_factory=list)

    @property
    def frames(self) -> range:
        return range(self.first, self.first + len(self.boxes))

    def expected(self) -> Sides:
        recent = self.boxes[-3:]
        shift = (centres(recent[-1]) - centres(recent[0])) / max(len(recent) - 1, 1)
        return np.asarray(recent[-1] + np.concatenate([shift, shift]))


def blob_paths(motion: Motion) -> list[BlobPath]:
    """Raindrops and noise are elsewhere in each frame, so they make no path."""
    paths: list[BlobPath] = []
    going: list[BlobPath] = []
    for index, blobs in enumerate(motion.blobs):
        continued = {}
        if going and len(blobs):
            expected = as_boxes([path.expected() for path in going])
            before, now = sizes(expected)[:, None], sizes(blobs)
            apart = np.abs(centres(expected)[:, None] - centres(blobs)) * 2 / (before + now)
            unlike = np.abs(np.log(before / now)).max(axis=2)
            fits = 1 - apart.max(axis=2) - unlike
            continued = {column: going[row] for row, column in best_pairs(fits, 0)}
        paths += [p for p in going if _counts(p, motion) and p not in continued.values()]
        going = [continued.get(column) or BlobPath(index) for column in range(len(blobs))]
        for path, box in zip(going, blobs, strict=True):
            path.boxes.append(box)
    return paths + [path for path in going if _counts(path, motion)]


def _counts(path: BlobPath, motion: Motion) -> bool:
    """What keeps quite still has only two frames, and what is fast for its camera has one."""
    seconds = motion.times[path.frames[-1]] - motion.times[path.first]
    return bool(len(path.boxes) >= _LEAST_FRAMES or seconds >= 1 or is_bulky(path, motion))


def is_bulky(path: BlobPath, motion: Motion) -> bool:
    """Whether it is too large and solid for a raindrop."""
    width, height = sizes(box := path.boxes[0])
    large = min(width, height) >= _BULKY_SIDE and width * height >= _BULKY_PIXELS
    return bool(large and motion.filled(path.first, box) > 0.4)


def travels(boxes: Boxes, picture: Sides) -> bool:
    """Whether a box leaves its place. A clock's digits and a swaying branch only change shape."""
    lowest, highest = boxes.min(axis=0), boxes.max(axis=0)
    # A side that is held at the picture's edge cannot show how far the thing went.
    held = (highest <= 1) | (lowest >= picture - 1)
    # Between its two extremes on each axis, both of its sides must have moved.
    extremes = np.tile(centres(boxes).argsort(axis=0)[[0, -1]], 2)
    gone = np.diff(np.take_along_axis(boxes, extremes, 0), axis=0).reshape(2, 2).min(axis=0)
    extent = np.median(sizes(boxes), axis=0)
    gone = np.where(held[:2] | held[2:], (highest - lowest).reshape(2, 2).max(axis=0) / 3, gone)
    return bool((gone > np.clip(_TRAVEL_SIZES * extent, _LEAST_TRAVEL, _AMPLE_TRAVEL)).any())
