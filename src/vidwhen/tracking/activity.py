"""Which blobs deserve the detector: those that go somewhere, or that come and stay."""

from dataclasses import dataclass, field

import numpy as np

from vidwhen.core.boxes import Boxes, as_boxes, centres, sizes
from vidwhen.tracking.matching import best_pairs
from vidwhen.tracking.motion import Motion, Sides

_LEAST_FRAMES = 4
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
        return recent[-1] + np.concatenate([shift, shift])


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
        paths += [path for path in going if path not in continued.values()]
        going = [continued.get(column) or BlobPath(index) for column in range(len(blobs))]
        for path, box in zip(going, blobs, strict=True):
            path.boxes.append(box)
        if len(paths) > 10 * len(motion.blobs):
            paths = [path for path in paths if len(path.boxes) >= _LEAST_FRAMES]
    return [path for path in paths + going if len(path.boxes) >= _LEAST_FRAMES]


def travels(boxes: Boxes, picture: Sides) -> bool:
    """Whether a box leaves its place. A clock's digits and a swaying branch only change shape."""
    lowest, highest = boxes.min(axis=0), boxes.max(axis=0)
    # A side that is held at the picture's edge cannot show how far the thing went.
    held = (highest <= 1) | (lowest >= picture - 1)
    leading, trailing = boxes[:, :2], boxes[:, 2:]
    extent = np.median(sizes(boxes), axis=0)
    middle = (leading + trailing).argsort(axis=0)[[0, -1]]
    gone = np.minimum(
        *(np.diff(np.take_along_axis(s, middle, 0), axis=0)[0] for s in (leading, trailing))
    )
    gone = np.where(held[:2] | held[2:], (highest - lowest).reshape(2, 2).max(axis=0) / 3, gone)
    return bool((gone > np.clip(_TRAVEL_SIZES * extent, _LEAST_TRAVEL, _AMPLE_TRAVEL)).any())
