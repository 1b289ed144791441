"""What moves between consecutive thumbnails, apart from the camera's own shake and exposure."""

import itertools
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

SIDE = 64
"""Thumbnails are grey squares of this many cells a side, with values from 0 to 1."""

Pictures = NDArray[np.float32]

_NOISE, _PLAIN = 0.02, 0.08  # a change in a cell's brightness counts from one, fully at the other
_REACH = 4  # how far a block is looked for, in cells of half the thumbnail's size
_BLOCK = 5
_FEW_CELLS = 2  # so that a speck of noise does not count as fast movement
_STILLNESS = 0.002  # what each cell of displacement costs, so that a plain wall stays put


@dataclass(frozen=True)
class Motion:
    """For each step from one thumbnail to the next."""

    moved: Pictures
    """[steps, SIDE, SIDE] from 0 to 1."""
    descent: NDArray[np.float32]
    """[steps] how far down what moved has gone, on average, in heights of the picture."""


def measure_motion(thumbnails: Pictures) -> Motion:
    before, after = thumbnails[:-1], same_exposure(thumbnails[1:], thumbnails[:-1])
    shifts = np.array(list(itertools.product(range(-_REACH, _REACH + 1), repeat=2)))
    small_before, small_after = _halved(before), _halved(after)
    padded = np.pad(small_after, ((0, 0), (_REACH, _REACH), (_REACH, _REACH)), "edge")
    side = SIDE // 2
    errors = np.stack(
        [np.abs(padded[:, y : y + side, x : x + side] - small_before) for y, x in shifts + _REACH]
    )
    price = (_STILLNESS * np.hypot(*shifts.T)).astype(np.float32)
    # The camera's movement is the shift that suits most of the picture.
    camera = shifts[np.argmin(np.minimum(errors, _PLAIN).mean(axis=(2, 3)).T + price, axis=1)]
    flow = shifts[np.argmin(_blurred(errors) + price[:, None, None, None], axis=0)]
    moved = np.array(list(map(differences, before, after, 2 * camera)), np.float32)
    moved = moved.reshape(before.shape)
    weights = _halved(moved)
    down = np.einsum("tyx,tyx->t", weights, flow[..., 0] - camera[:, :1, None]) / side
    return Motion(moved, (down / (weights.sum(axis=(1, 2)) + _FEW_CELLS)).astype(np.float32))


def same_exposure(pictures: Pictures, like: Pictures) -> Pictures:
    """A camera darkens the whole picture when something bright comes into it."""
    gain = np.median((like + _PLAIN) / (pictures + _PLAIN), axis=(-2, -1), keepdims=True)
    return np.asarray((pictures + _PLAIN) * gain - _PLAIN, np.float32)


def differences(one: Pictures, other: Pictures, shift: NDArray[np.intp] | None = None) -> Pictures:
    """Where two thumbnails differ by more than a shake of half a cell explains, from 0 to 1."""
    if shift is not None and shift.any():
        rows, columns = (np.clip(np.arange(SIDE) + step, 0, SIDE - 1) for step in shift)
        other = other[rows][:, columns]
    slack = np.minimum(contrast(one), contrast(other)) / 2
    return np.asarray(np.clip((np.abs(one - other) - slack - _NOISE) / (_PLAIN - _NOISE), 0, 1))


def contrast(picture: Pictures) -> Pictures:
    """How far each cell is from the most unlike of its four neighbours."""
    padded = np.pad(picture, 1, "edge")
    around = [padded[:-2, 1:-1], padded[2:, 1:-1], padded[1:-1, :-2], padded[1:-1, 2:]]
    return np.asarray(np.abs(around - picture).max(axis=0))


def _halved(pictures: Pictures) -> Pictures:
    rows = pictures[:, ::2] + pictures[:, 1::2]
    return np.asarray((rows[:, :, ::2] + rows[:, :, 1::2]) / 4, np.float32)


def _blurred(errors: Pictures) -> Pictures:
    """The mean over a block round each cell."""
    side = errors.shape[-1]
    near = np.abs(np.arange(side)[:, None] - np.arange(side)) <= _BLOCK // 2
    mean = (near / near.sum(axis=0)).astype(np.float32)
    return np.asarray(mean.T @ errors @ mean)
