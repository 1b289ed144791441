"""From a block of samples to its sounds, each with a vector."""

from concurrent.futures import Executor
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from vidwhen.encoders.gemma.cached import Vectors, unit
from vidwhen.sounds.activity import STEP, STEP_SECONDS, Samples, Steps, activity
from vidwhen.sounds.events import events

if TYPE_CHECKING:
    from vidwhen.encoders.gemma.sound import Heard, SoundTower

LEAD = 15 * STEP
"""The model needs this many samples before a sound, to settle."""

_RUN_STEPS = 300  # heard at once
_SAMPLE_STEPS = 75  # of a background
_LEVEL, _FAINTEST = 0.1, 1e-5  # of full scale
_SAME_BACKGROUND = 3.0  # dB, in every band


def hear_evenly(tower: "SoundTower", samples: Samples) -> "Heard":
    """At one level, since the model takes a quiet sound for another kind than a loud one."""
    steps = np.pad(samples, (0, -len(samples) % STEP)).reshape(-1, STEP)
    return tower.hear(samples * np.float32(_LEVEL / max(steps.std(axis=1).max(), _FAINTEST)))


def describe(tower: "SoundTower", tokens: Vectors, timbre: Vectors) -> Vectors:
    """A unit vector: the sound's meaning, which names go by, then its timbre, for examples."""
    return unit(np.concatenate([tower.embed(tokens), unit(timbre.mean(axis=0))]))


class Listener:
    """A background is sampled once, and again only when it has changed."""

    def __init__(self, tower: "SoundTower", pool: Executor) -> None:
        self._tower, self._pool = tower, pool
        self._backgrounds: list[tuple[NDArray[np.float64], Vectors]] = []

    def hear(self, block: Samples, lead: int = 0) -> tuple[NDArray[np.float64], Vectors]:
        """The sounds' spans in order, and their vectors. Seconds count from sample `lead`."""
        samples, tower = block[lead:], self._tower
        found = activity(samples)

        def heard_in(run: Steps) -> tuple[Vectors, Vectors]:
            first, stop = (lead + step * STEP for step in run)
            tokens, timbre = hear_evenly(tower, block[max(first - LEAD, 0) : stop])
            return tokens[run[0] - run[1] :], timbre[run[0] - run[1] :]

        runs = [
            (first, min(first + _RUN_STEPS, stop))
            for start, stop in found.stretches
            for first in range(start, stop, _RUN_STEPS)
        ]
        rows = dict(zip(runs, self._pool.map(heard_in, runs), strict=True))
        parts: dict[Steps, tuple[Vectors, Vectors]] = {}
        for start, stop in found.stretches:
            inside = (rows[run] for run in runs if start <= run[0] < stop)
            tokens, timbre = map(np.concatenate, zip(*inside, strict=True))
            for first, end in events(tokens, found.is_loud[start:stop]):
                parts[start + first, start + end] = tokens[first:end], timbre[first:end]
        vectors = self._pool.map(lambda part: describe(tower, *part), parts.values())
        heard = dict(zip(parts, vectors, strict=True))
        if found.background:
            alike = (v for floor, v in self._backgrounds if _is_like(floor, found.floor))
            if (vector := next(alike, None)) is None:
                start, stop = max(found.background, key=lambda steps: steps[1] - steps[0])
                sample = samples[start * STEP : min(start + _SAMPLE_STEPS, stop) * STEP]
                vector = describe(tower, *hear_evenly(tower, sample))
                self._backgrounds.append((found.floor, vector))
            heard |= dict.fromkeys(found.background, vector)
        spans = sorted(heard)
        return np.reshape(spans, (-1, 2)) * STEP_SECONDS, np.array([heard[s] for s in spans], "f4")


def _is_like(floor: NDArray[np.float64], other: NDArray[np.float64]) -> bool:
    return bool(np.abs(floor - other).max() < _SAME_BACKGROUND)
