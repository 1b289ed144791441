import numpy as np
import pytest

from tests.tracking.scenes import RED, draw, ground
from vidwhen.tracking.background import Background
from vidwhen.tracking.frames import Frame
from vidwhen.tracking.stacking import stacked

GRAIN = 4


def night(x, seed=None):
    picture = np.float32(draw(ground(), RED, x, size=(40, 50))) / 5
    grain = 0 if seed is None else np.random.default_rng(seed).normal(0, GRAIN, picture.shape[:2])
    return np.float32(picture + np.expand_dims(grain, -1))


@pytest.mark.parametrize(("step", "left"), [(0, 0.6), (0.015, 0.6), (0.3, 0.8)])
def test_the_grain_goes_and_what_moves_leaves_no_ghost(step, left):
    """The last is too fast to follow, so only the ground round it can be averaged."""
    others = [night(0.5 + step * n, seed=n + 9) for n in (-2, -1, 1, 2)]
    error = stacked(night(0.5, seed=0), others) - night(0.5)
    assert error.std() < left * GRAIN
    assert np.abs(error[45:83, 82:110].mean(axis=(0, 1))).max() < 3  # the block keeps its colour


@pytest.mark.parametrize(("gain", "expected"), [(1, True), (6, False)])
def test_the_same_noise_is_grain_only_in_the_dark(gain, expected):
    def frame(seed):
        grey = gain * ground()[..., 1].astype(float) / 5
        grey += np.random.default_rng(seed).normal(0, 3, grey.shape)
        chroma = np.full((64, 96, 2), 128, np.uint8)
        return Frame(seed / 10, np.uint8(grey.clip(0, 255)), chroma, None)

    assert Background(list(map(frame, range(6)))).is_grainy == expected
