"""What the embeddings of all sounds have in common, which is taken away to compare them."""

import zipfile
from collections.abc import Iterator
from contextlib import suppress
from typing import NamedTuple

import numpy as np

from vidwhen.core.arrays import read_archive
from vidwhen.core.errors import VidwhenError
from vidwhen.core.files import atomic_write, cache_home
from vidwhen.core.progress import Progress
from vidwhen.encoders.gemma.cached import Vectors
from vidwhen.sounds.activity import RATE, Samples
from vidwhen.sounds.listener import describe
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
    with suppress(OSError, ValueError, KeyError, EOFError, NotImplementedError, zipfile.BadZipFile):
        return [part.astype(np.float32) for part in read_archive(path, ["meaning", "timbre"])]
    tower = prepare_listener(progress)
    heard = list(map(tower.hear, _made_sounds()))
    mean = np.mean([describe(tower, *sound) for sound in heard], axis=0)
    meaning, timbre = np.split(mean, [-heard[0].timbre.shape[1]])
    # A cache that cannot be written costs only time.
    with suppress(VidwhenError), atomic_write(path, make_folder=True) as file:
        np.savez(file, meaning=meaning, timbre=timbre)
    return [meaning, timbre]


def _made_sounds() -> Iterator[Samples]:
    """Noises of three colours and rising tones, steady and in bursts, at three levels."""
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
        yield (sound * (0.003, 0.01, 0.03)[number // 4]).astype(np.float32)
