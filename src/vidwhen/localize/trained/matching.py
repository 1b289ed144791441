"""Refusing features other than those that a model was trained on."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from vidwhen.core.errors import VidwhenError, warn
from vidwhen.datasets.labels import Example
from vidwhen.features.sources import PublishedFeatures
from vidwhen.localize.trained.manifest import FeatureRecord

SIGNED_VIDEOS = 8
_SIGNED_CHANNELS = 16


def feature_signature(rows: NDArray[np.float32]) -> list[float]:
    """The size of the values, then the means of some channels. Neither depends on the stride."""
    some = rows[:, :: max(1, rows.shape[1] // _SIGNED_CHANNELS)][:, :_SIGNED_CHANNELS].astype("f8")
    return [float(f"{value:.3g}") for value in (np.sqrt(np.mean(some**2)), *some.mean(axis=0))]


def check_features(
    model: Path, trained: FeatureRecord, given: PublishedFeatures, examples: Sequence[Example]
) -> None:
    def refuse(cause: str) -> VidwhenError:
        return VidwhenError(
            f"{given.path}: these are not the features that {model} was trained on "
            f"({trained.spec.name}): {cause}. Name those, or train on these."
        )

    if (width := given.rows(given.key(examples[0])).shape[1]) != trained.width:
        raise refuse(f"they are {width} wide, not {trained.width}")
    if trained.spec.encoder_id and given.spec.encoder_id:
        if trained.spec.encoder_id != given.spec.encoder_id:
            raise refuse(f"they come from {given.spec.name}")
        return
    alike = []
    for video, (size, *means) in trained.signatures.items():
        if name := given.find(video):
            found = feature_signature(given.rows(name))[1:]
            gap = (
                np.sqrt(np.mean(np.subtract(found, means) ** 2)) if len(found) == len(means) else 0
            )
            alike.append(gap <= 0.5 * size)
    if alike and np.mean(alike) < 0.5:
        raise refuse("the same videos have other values")
    if not alike and given.spec.name != trained.spec.name:
        warn(
            f"{given.path}: has none of the videos by which {model} knows its features "
            f"({trained.spec.name}). Only their width could be checked."
        )
