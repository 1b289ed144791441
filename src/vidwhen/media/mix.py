"""Any channels as stereo, with none left out."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

Samples = NDArray[np.float32]
"""[channels, samples]"""

_HALF_POWER = 0.5**0.5
_LEFT = {"FL", "FLC", "BL", "SL", "TFL", "TBL", "DL", "WL"}
_RIGHT = {"FR", "FRC", "BR", "SR", "TFR", "TBR", "DR", "WR"}
_CEILING = 0.95
_RAMP_SAMPLES = 64


def stereo_gains(channels: Sequence[str]) -> NDArray[np.float32]:
    """[2, channels] for one track.

    LFE is kept, because a field recorder's fourth microphone is often labelled so.
    """
    if len(channels) <= 2:
        return np.eye(2, dtype=np.float32) if len(channels) == 2 else np.ones((2, 1), np.float32)
    sides = np.array([(name not in _RIGHT, name not in _LEFT) for name in channels], np.float32)
    levels = [1 if name in ("FL", "FR") else _HALF_POWER for name in channels]
    return sides.T * np.array(levels, np.float32)


class Mixer:
    """Adds tracks at their own level, and turns them down from when the sum would clip."""

    def __init__(self, tracks: Sequence[Sequence[str]]) -> None:
        self._gains = np.hstack([stereo_gains(channels) for channels in tracks])
        self._adds, self._volume = self._gains.sum(axis=1).max() > 1, 1.0

    def __call__(self, samples: Samples) -> Samples:
        mixed: Samples = np.einsum("oc,cs->os", self._gains, samples)
        if not self._adds:
            return mixed
        before = self._volume
        self._volume = min(before, _CEILING / max(float(np.abs(mixed).max(initial=0)), _CEILING))
        mixed *= np.interp(np.arange(mixed.shape[1]), (0, _RAMP_SAMPLES), (before, self._volume))
        return np.clip(mixed, -_CEILING, _CEILING)
