"""What the embeddings of all sounds have in common, which is taken away to compare them."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from vidwhen.core.arrays import offer_to_cache, read_cached
from vidwhen.core.files import cache_home
from vidwhen.core.progress import Progress
from vidwhen.encoders.gemma.cached import Vectors
from vidwhen.sounds.activity import RATE, Samples
from vidwhen.sounds.listener import describe, hear_evenly
from vidwhen.sounds.listening import listener_name, prepare_listener


class Centre(NamedTuple):
    """The mean of some made sounds, which does as well as that of real ones."""

    vector: Vectors
    meaning: slice
    timbre: slice
    """The two parts of any sound's vector."""


def sound_centre(progress: Progress) -> Centre:
    meaning, timbre = _means(progress)
    return Centre(np.r_[meaning, timbre], slice(len(meaning)), slice(len(meaning), None))


def _means(progress: Progress) -> list[Vectors]:
    path = cache_home() / "encoders" / "banks" / f"sounds-{listener_name()}.npz"
    if cached := read_cached(path, "meaning", "timbre"):
        return [part.astype(np.float32) for part in cached]
    tower = prepare_listener(progress)
    heard = [hear_evenly(tower, sound) for sound in _made_sounds()]
    mean = np.mean([describe(tower, *sound) for sound in heard], axis=0)
    meaning, timbre = np.split(mean, [-heard[0].timbre.shape[1]])
    offer_to_cache(path, meaning=meaning, timbre=timbre)
    return [meaning, timbre]


def _made_sounds() -> Iterator[Samples]:
    """Noises of three colours and rising tones, steady and in bursts."""
    random, times = np.random.default_rng(0), np.arange(2 * RATE) / RATE
    for number in range(12):
        spectrum = np.fft.rfft(random.normal(size=len(times)))
        sound = np.fft.irfft(spectrum / (np.arange(len(spectrum)) + 100) ** (number % 3 / 2))
        sound /= sound.std()
        if number % 4 == 3:
            phase = 2 * np.pi * (200 + 60 * number) * (times + 0.1 * times**2)
            sound = 0.2 * sound + sum(np.sin(n * phase) / n for n in range(1, 8))
        if number % 2:
            sound *= 0.05 + np.exp(-8 * (times % (0.3 + number / 12)))
        yield sound.astype(np.float32)
