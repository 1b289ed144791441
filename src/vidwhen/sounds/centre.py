"""What the embeddings of all sounds have in common, which is taken away to compare them."""

import zipfile
from collections.abc import Iterator
from contextlib import suppress

import numpy as np

from vidwhen.core.arrays import read_archive
from vidwhen.core.errors import VidwhenError
from vidwhen.core.files import atomic_write, cache_home
from vidwhen.core.progress import Progress
from vidwhen.encoders.gemma.cached import Vectors
from vidwhen.sounds.activity import RATE, Samples
from vidwhen.sounds.listening import listener_name, prepare_listener


def sound_centre(progress: Progress) -> Vectors:
    """The mean of some made sounds, which does as well as that of real ones."""
    path = cache_home() / "encoders" / "banks" / f"sounds-{listener_name()}.npz"
    with suppress(OSError, ValueError, KeyError, EOFError, NotImplementedError, zipfile.BadZipFile):
        return read_archive(path, ["centre"])[0].astype(np.float32)
    centre: Vectors = np.mean(list(map(prepare_listener(progress).embed, _made_sounds())), axis=0)
    # A cache that cannot be written costs only time.
    with suppress(VidwhenError), atomic_write(path, make_folder=True) as file:
        np.savez(file, centre=centre)
    return centre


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
