"""Query banks: everyday sentences that a user's sentence, and each frame, is measured against.

A bank is a text file in this package. Saved models name theirs, so a released file never changes.
"""

from importlib import resources

import numpy as np
from numpy.typing import NDArray

from vidwhen.core.numeric import Floats
from vidwhen.core.progress import Progress, silent
from vidwhen.encoders.banks import embedded_once
from vidwhen.encoders.base import Encoder

EVERYDAY = "everyday-1"

_SHARPNESS, _SHARE = 50, 0.6


def bank_sentences(name: str = EVERYDAY) -> list[str]:
    text = resources.files(__package__).joinpath(f"{name}.txt").read_text("utf-8")
    return [line for line in text.splitlines() if line and not line.startswith("#")]


def query_bank(
    encoder: Encoder, name: str = EVERYDAY, progress: Progress = silent
) -> NDArray[np.float32]:
    """[sentences, width]. It is embedded once for each encoder, and kept beside it."""
    return embedded_once(encoder, bank_sentences(name), "everyday sentences", progress)


def hubness(frames: NDArray[np.float32], bank: NDArray[np.float32]) -> Floats:
    """What to take off each frame's similarity to a sentence (query-bank normalisation).

    Some frames, called hubs, are close to every sentence. This is a share of each frame's soft
    maximum similarity to the bank.
    """
    to_bank = np.exp(_SHARPNESS * (frames @ bank.T).astype(np.float64))
    return np.asarray(_SHARE * np.log(to_bank.mean(axis=1)) / _SHARPNESS)
