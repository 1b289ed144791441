"""The three trades of speed against accuracy."""

from dataclasses import dataclass, replace

from vidwhen.core.errors import VidwhenError
from vidwhen.core.region import Region
from vidwhen.media.segmentation import Sampling


@dataclass(frozen=True)
class Quality:
    """How many frames are embedded, and how thoroughly."""

    name: str
    sampling: Sampling
    merged: float
    """The share of a frame's patches that the encoder merges away."""
    merged_if_steady: float
    """The same for a fixed camera, whose frames are mostly backdrop."""

    def within(self, region: Region | None) -> "Quality":
        return replace(self, sampling=replace(self.sampling, region=region))


DEFAULT_QUALITY = "balanced"
QUALITIES = {
    quality.name: quality
    for quality in (
        Quality("fast", Sampling(1.6, pace=8.0, rough_cuts=True), 0.27, merged_if_steady=0.3),
        Quality("balanced", Sampling(price=0.9, pace=5.0), 0.12, merged_if_steady=0.25),
        Quality("best", Sampling(price=0.15, pace=1.2), 0.0, merged_if_steady=0.0),
    )
}


def quality_named(name: str | None) -> Quality:
    """None is the default."""
    if name and not (isinstance(name, str) and name in QUALITIES):
        raise VidwhenError(f"There is no quality {name!r}. Choose from {', '.join(QUALITIES)}.")
    return QUALITIES[name or DEFAULT_QUALITY]
