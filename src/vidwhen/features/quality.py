"""The three trades of speed against accuracy."""

from dataclasses import dataclass

from vidwhen.core.errors import VidwhenError
from vidwhen.media.segmentation import Sampling


@dataclass(frozen=True)
class Quality:
    sampling: Sampling
    merged: float
    """The share of a frame's patches that the encoder merges away."""
    merged_if_steady: float
    """The same for a fixed camera, whose frames are mostly backdrop."""


DEFAULT_QUALITY = "balanced"
QUALITIES = {
    "fast": Quality(Sampling(price=1.6, pace=8.0, skims=True), merged=0.27, merged_if_steady=0.3),
    "balanced": Quality(Sampling(price=0.9, pace=5.0), merged=0.12, merged_if_steady=0.25),
    "best": Quality(Sampling(price=0.15, pace=1.2), merged=0.0, merged_if_steady=0.0),
}


def quality_named(name: str) -> Quality:
    if name not in QUALITIES:
        raise VidwhenError(f"There is no quality {name!r}. Choose from {', '.join(QUALITIES)}.")
    return QUALITIES[name]
