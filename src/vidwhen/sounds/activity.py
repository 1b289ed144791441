"""Where a sound stands out from the background. The model is too slow to hear everything."""

import math
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from vidwhen.core.spans import Span

RATE = 16_000
Samples = NDArray[np.float32]

_STEP = 512
_STEP_SECONDS = _STEP / RATE
_BAND_EDGES = np.array([3, 6, 10, 16, 26, 42, 68, 110, 178])  # of 256 bins, from about 100 Hz
_SILENCE = -70.0  # dB of full scale
_FLOOR_PERCENTILE, _FLOOR_STEPS = 20, 8
_BEGINS, _GOES_ON = 18.0, 12.0  # dB above the floor, in the two bands that rise most
_DROP = 6.0
_GAP_SECONDS, _MARGIN_SECONDS = 0.5, 0.1
_LEAST_SECONDS, MOST_SECONDS = 0.1, 5.0
_LEAST_BACKGROUND_SECONDS = 3.0


@dataclass(frozen=True)
class Activity:
    """Of one block of sound, in seconds from its start."""

    events: list[Span]
    """Each is short enough to be heard at once."""
    background: list[Span]
    """Where there is only what goes on throughout, such as rain. Silence is not listed."""
    floor: NDArray[np.float64]
    """The background's level in each band, in dB."""


def activity(samples: Samples) -> Activity:
    steps = np.pad(samples, (0, -len(samples) % _STEP)).reshape(-1, _STEP)
    power = np.abs(np.fft.rfft(steps * np.hanning(_STEP)) / (_STEP / 4)) ** 2
    bands = np.add.reduceat(power, _BAND_EDGES, axis=1) + 10 ** (_SILENCE / 10) / len(_BAND_EDGES)
    kernel = np.ones(min(_FLOOR_STEPS, len(bands)))
    smooth = np.apply_along_axis(np.convolve, 0, bands, kernel / len(kernel), "valid")
    floor = 10 * np.log10(np.percentile(smooth, _FLOOR_PERCENTILE, axis=0))
    rise = np.sort(10 * np.log10(bands) - floor, axis=1)[:, -2:].mean(axis=1)

    end, events = len(samples) / RATE, list[Span]()
    runs = [(a, b) for a, b in _runs(rise > _GOES_ON) if rise[a:b].max() > _BEGINS]
    for first, stop in _joined(runs, _GAP_SECONDS / _STEP_SECONDS):
        start, last = (
            first * _STEP_SECONDS - _MARGIN_SECONDS,
            stop * _STEP_SECONDS + _MARGIN_SECONDS,
        )
        if (stop - first) * _STEP_SECONDS >= _LEAST_SECONDS:
            start, last = max(start, 0), min(last, end)
            edges = np.linspace(start, last, math.ceil((last - start) / MOST_SECONDS) + 1).tolist()
            events += pairwise(edges)

    # A sound that fills most of the block is its floor, and is not there where the level drops.
    is_audible = 10 * np.log10(bands.sum(axis=1)) > floor.max() - _DROP
    is_audible &= floor.max() > _SILENCE + _DROP
    for start, last in events:
        is_audible[round(start / _STEP_SECONDS) : round(last / _STEP_SECONDS)] = False
    runs = _joined(_runs(is_audible), _MARGIN_SECONDS * 2 / _STEP_SECONDS)
    steady = [(first * _STEP_SECONDS, min(stop * _STEP_SECONDS, end)) for first, stop in runs]
    least = min(_LEAST_BACKGROUND_SECONDS, end / 2)
    return Activity(events, [(a, b) for a, b in steady if b - a >= least], floor)


def _runs(marked: NDArray[np.bool_]) -> list[tuple[int, int]]:
    edges = np.flatnonzero(np.diff(marked, prepend=False, append=False)).tolist()
    return list(zip(edges[::2], edges[1::2], strict=True))


def _joined(runs: list[tuple[int, int]], gap: float) -> list[tuple[int, int]]:
    joined = runs[:1]
    for first, stop in runs[1:]:
        if first - joined[-1][1] < gap:
            first = joined.pop()[0]
        joined.append((first, stop))
    return joined
