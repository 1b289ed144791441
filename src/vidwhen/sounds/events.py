"""Cutting a loud stretch into events, each of one kind of sound.

Loudness alone runs a bark into the footsteps after it, and cuts a clock's ticks apart.
"""

import numpy as np
from numpy.typing import NDArray

from vidwhen.encoders.gemma.cached import Vectors, unit
from vidwhen.sounds.activity import Steps

MOST_STEPS = 150
"""A longer sound is several events, which a search joins again."""

_FRAME_STEPS = 5
# Beside the squared distances of an event's unit frames from their mean. Set on folds 1 and 2.
_COST_OF_AN_EVENT, _COST_OF_A_QUIET_FRAME = 1.2, 0.1


def events(tokens: Vectors, is_loud: NDArray[np.bool_]) -> list[Steps]:
    """The cheapest way to cut it, in order. Each begins and ends with a loud step."""
    starts = np.arange(0, len(tokens), _FRAME_STEPS)
    loud = np.flatnonzero(np.logical_or.reduceat(is_loud, starts))
    frames = unit(np.add.reduceat(tokens, starts))[loud]
    sums = np.cumsum(np.pad(frames, ((1, 0), (0, 0))), axis=0)
    # For each count of loud frames: their least cost, and where their last event begins.
    costs, begins = np.zeros(len(sums)), np.zeros(len(sums), int)
    for stop, last in enumerate(loud, 1):
        firsts = np.arange(np.searchsorted(loud, last - MOST_STEPS // _FRAME_STEPS, "right"), stop)
        sizes = stop - firsts
        spread = sizes - np.square(sums[stop] - sums[firsts]).sum(axis=1) / sizes
        quiet = last + 1 - loud[firsts] - sizes
        totals = costs[firsts] + spread + _COST_OF_A_QUIET_FRAME * quiet + _COST_OF_AN_EVENT
        costs[stop], begins[stop] = totals.min(), firsts[totals.argmin()]
    cut, stop = list[Steps](), len(loud)
    while stop:
        first = starts[loud[begins[stop]]]
        inside = first + np.flatnonzero(is_loud[first : starts[loud[stop - 1]] + _FRAME_STEPS])
        cut.append((int(inside[0]), int(inside[-1]) + 1))
        stop = begins[stop]
    return cut[::-1]
