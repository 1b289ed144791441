"""The prepared sound tower: a few seconds of sound to a unit vector in the texts' space."""

from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from vidwhen.encoders.gemma.cached import Vectors
from vidwhen.encoders.gemma.text import GRAPH, TextTower
from vidwhen.runtime.onnx import Session

RATE, BANDS, HOP = 16_000, 128, 160

_FRAME, _FFT, _FLOOR = 320, 512, 1e-3
_MARKS = "<|audio>", "<audio|>"


class Heard(NamedTuple):
    """A row for each 4 * HOP samples. A row depends only on the sound up to it."""

    tokens: Vectors
    """For the text tower."""
    timbre: Vectors
    """The middle layer, which tells like sounds from unlike ones better than the last does."""


class SoundTower:
    """Several threads may use it at once."""

    def __init__(self, folder: Path, text: TextTower) -> None:
        self.text, self._session = text, Session(folder / GRAPH, on_cpu=True)

    def hear(self, samples: NDArray[np.float32]) -> Heard:
        """Mono, at `RATE`, and at least 20 ms. Memory grows with the square of the length."""
        return Heard(*self._session.run(spectrogram=np.log(mel_spectrogram(samples) + _FLOOR)))

    def embed(self, tokens: Vectors) -> Vectors:
        """Of up to 10 s."""
        return self.text.embed_media(tokens, _MARKS)

    def close(self) -> None:
        self._session.close()


def mel_spectrogram(samples: NDArray[np.float32]) -> NDArray[np.float32]:
    """[frames, BANDS] magnitudes. Frame n is centred on sample n * HOP."""
    frames = sliding_window_view(np.pad(samples, (_FRAME // 2, 0)), _FRAME + 1)[::HOP, :-1]
    window = np.hanning(_FRAME + 1)[:-1].astype(np.float32)
    return np.asarray(np.abs(np.fft.rfft(frames * window, _FFT)) @ _mel_filters(), np.float32)


@cache
def _mel_filters() -> NDArray[np.float32]:
    """Triangles, evenly spaced on HTK's scale."""
    corners = 700 * (np.geomspace(1, 1 + RATE / 2 / 700, BANDS + 2) - 1)
    pitches = np.fft.rfftfreq(_FFT, 1 / RATE)
    filters = [np.interp(pitches, corners[n : n + 3], (0, 1, 0)) for n in range(BANDS)]
    return np.array(filters, np.float32).T
