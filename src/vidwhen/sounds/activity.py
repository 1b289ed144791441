"""Where a sound stands out from the background. The model is too slow to hear everything."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

RATE = 16_000
Samples = NDArray[np.float32]

STEP = 640  # samples, as for one of the model's tokens
STEP_SECONDS = STEP / RATE
Steps = tuple[int, int]
"""The first, and the one after the last."""

GAP_STEPS = 55
"""Sounds that are closer than this may be one, as a dog's barks are."""

_BAND_EDGES = np.array([4, 8, 12, 20, 32, 52, 85, 138, 222])  # of 320 bins, from 100 Hz
_SILENCE = -70.0  # dB of full scale
_FLOOR_PERCENTILE, _FLOOR_STEPS = 20, 6
_LOUD = 15.0  # dB above the floor, in the two bands that rise most
_DROP, _DROP_STEPS = 6.0, 5
_LEAST_BACKGROUND_STEPS = 75


@dataclass(frozen=True)
class Activity:
    """Of one block of sound."""

    is_loud: NDArray[np.bool_]
    """For each step."""
    stretches: list[Steps]
    """The loud steps, with the short gaps between them."""
    background: list[Steps]
    """Where there is only what goes on throughout, such as rain. Silence is not listed."""
    floor: NDArray[np.float64]
    """The background's level in each band, in dB."""


def activity(samples: Samples) -> Activity:
    """Of at least one step. Samples past the last whole step are not looked at."""
    steps = samples[: len(samples) // STEP * STEP].reshape(-1, STEP)
    power = np.abs(np.fft.rfft(steps * np.hanning(STEP)) / (STEP / 4)) ** 2
    bands = np.add.reduceat(power, _BAND_EDGES, axis=1) + 10 ** (_SILENCE / 10) / len(_BAND_EDGES)
    kernel = np.ones(min(_FLOOR_STEPS, len(bands)))
    smooth = np.apply_along_axis(np.convolve, 0, bands, kernel / len(kernel), "valid")
    floor = 10 * np.log10(np.percentile(smooth, _FLOOR_PERCENTILE, axis=0))
    is_loud = np.sort(10 * np.log10(bands) - floor, axis=1)[:, -2:].mean(axis=1) > _LOUD
    stretches = _joined(_runs(is_loud), GAP_STEPS)

    # A sound that fills most of the block is its floor, and is not there where the level drops.
    is_audible = 10 * np.log10(bands.sum(axis=1)) > floor.max() - _DROP
    is_audible &= floor.max() > _SILENCE + _DROP
    for first, stop in _joined(_runs(is_audible), _DROP_STEPS):
        is_audible[first:stop] = True
    for first, stop in stretches:
        is_audible[first:stop] = False
    least = min(_LEAST_BACKGROUND_STEPS, len(steps) / 2)
    background = [(first, stop) for first, stop in _runs(is_audible) if stop - first >= least]
    return Activity(is_loud, stretches, background, floor)


def _runs(marked: NDArray[np.bool_]) -> list[Steps]:
    edges = np.flatnonzero(np.diff(marked, prepend=False, append=False)).tolist()
    return list(zip(edges[::2], edges[1::2], strict=True))


def _joined(runs: list[Steps], gap: int) -> list[Steps]:
    joined = runs[:1]
    for first, stop in runs[1:]:
        if first - joined[-1][1] < gap:
            first = joined.pop()[0]
        joined.append((first, stop))
    return joined
