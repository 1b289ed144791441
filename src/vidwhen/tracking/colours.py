"""A thing's colours, which tell it from its neighbours for next to no cost."""

import numpy as np
from numpy.typing import NDArray

from vidwhen.core.track import COLOUR_BANDS, GREY_LEVELS, TINT_LEVELS
from vidwhen.tracking.motion import Motion, Sides, pixels_of

Colours = NDArray[np.float32]
"""Square roots of histograms, at unit length, so that a dot product is a likeness from 0 to 1."""


def _soft_bins(middles: NDArray[np.floating | np.integer]) -> NDArray[np.float32]:
    """[256, bins] each level's share in the two bins nearest to it."""
    levels = np.arange(256)
    return np.array([np.interp(levels, middles, row) for row in np.eye(len(middles))], "f4").T


_GREY_BINS, _TINT_BINS = _soft_bins(GREY_LEVELS), _soft_bins(TINT_LEVELS)


def colours_of(motion: Motion, index: int, box: Sides) -> Colours:
    """Of the foreground in a box, or of all of it where little is foreground."""
    frame, mask = motion.frames[index], motion.mask(index, box)
    down, across = pixels_of(motion.clipped(box))
    rows, columns = np.nonzero(mask if mask.sum() > 0.15 * mask.size else np.ones_like(mask))
    every = len(rows) // 400 + 1
    rows, columns = rows[::every], columns[::every]
    bands = np.eye(COLOUR_BANDS, dtype=np.float32)[rows * COLOUR_BANDS // max(len(mask), 1)].T
    rows, columns = rows + down.start, columns + across.start
    blue, red = _TINT_BINS[frame.chroma[rows // 2, columns // 2].T]
    tints = (blue[:, :, None] * red[:, None]).reshape(len(rows), len(TINT_LEVELS) ** 2)
    counts = bands @ np.hstack([_GREY_BINS[frame.grey[rows, columns]], tints])
    return unit(np.sqrt(counts / np.maximum(counts.sum(axis=1, keepdims=True), 1e-6)).ravel())


def unit(vector: NDArray[np.floating]) -> Colours:
    return np.asarray(vector / max(float(np.linalg.norm(vector)), 1e-6), np.float32)
