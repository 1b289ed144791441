"""Features on disk, keyed by a video's content, the encoder and the quality.

Anything missing or unreadable here is simply made again.
"""

import hashlib
import json
import zipfile
from dataclasses import asdict, dataclass
from pathlib import Path

import numpy as np

from vidwhen.core.arrays import read_archive
from vidwhen.core.files import cache_home, write_aside
from vidwhen.core.video import VideoFeatures, VideoInfo
from vidwhen.encoders.siglip import Manifest
from vidwhen.features.quality import Quality

FORMAT = 1
"""Raise this when the same video and settings would give other features."""

VECTOR_TYPE = np.float16


@dataclass(frozen=True)
class Part:
    features: VideoFeatures
    damage: list[float]


def cache_folder(content: str) -> Path:
    return cache_home() / "features" / f"v{FORMAT}" / content[:32]


def short_key(settings: str) -> str:
    return hashlib.sha256(settings.encode(errors="replace")).hexdigest()[:16]


class FeatureCache:
    def __init__(self, content: str, encoder: Manifest, quality: Quality) -> None:
        video = cache_folder(content)
        settings = repr((encoder.id, encoder.precision, encoder.format, quality))
        self._info = video / "info.json"
        self._parts = video / short_key(settings)

    def read_info(self) -> VideoInfo | None:
        try:
            return VideoInfo(**json.loads(self._info.read_bytes()))
        except (OSError, ValueError, TypeError):
            return None

    def write_info(self, info: VideoInfo) -> None:
        with write_aside(self._info, make_folder=True) as file:
            file.write(json.dumps(asdict(info)).encode())

    def has_part(self, number: int) -> bool:
        return self._path(number).exists()

    def read_part(self, number: int) -> Part | None:
        try:
            names = ("edges", "times", "vectors", "cuts", "damage")
            edges, times, vectors, cuts, damage = read_archive(self._path(number), names)
            features = VideoFeatures(edges, times, vectors.astype(np.float32), cuts)
            return Part(features, damage.tolist())
        except (OSError, ValueError, KeyError, EOFError, NotImplementedError, zipfile.BadZipFile):
            return None

    def write_part(self, number: int, part: Part) -> None:
        features = part.features
        with write_aside(self._path(number), make_folder=True) as file:
            np.savez(
                file,
                edges=features.edges,
                times=features.times,
                vectors=features.vectors.astype(VECTOR_TYPE),
                cuts=features.cuts,
                damage=np.array(part.damage, np.float64),
            )

    def _path(self, number: int) -> Path:
        return self._parts / f"{number:06}.npz"
