"""Features on disk, keyed by a video's content, the encoder and the quality.

Anything missing or unreadable here is simply made again.
"""

import json
import zipfile
from dataclasses import asdict, dataclass
from pathlib import Path

import numpy as np

from vidwhen.core.arrays import read_archive
from vidwhen.core.cache import cache_folder, short_key
from vidwhen.core.files import atomic_write
from vidwhen.core.video import VideoFeatures, VideoInfo
from vidwhen.encoders.base import EncoderInfo
from vidwhen.features.quality import Quality

VECTOR_TYPE = np.float16


@dataclass(frozen=True)
class Chunk:
    features: VideoFeatures
    damage: list[float]


class FeatureCache:
    def __init__(self, content: str, encoder: EncoderInfo, quality: Quality) -> None:
        video = cache_folder(content)
        settings = repr((encoder.id, encoder.precision, 1, quality))
        self._info = video / "info.json"
        self._chunks = video / short_key(settings)

    def read_info(self) -> VideoInfo | None:
        try:
            return VideoInfo(**json.loads(self._info.read_bytes()))
        except (OSError, ValueError, TypeError):
            return None

    def write_info(self, info: VideoInfo) -> None:
        with atomic_write(self._info, make_folder=True) as file:
            file.write(json.dumps(asdict(info)).encode())

    def has_chunk(self, number: int) -> bool:
        return self._path(number).exists()

    def read_chunk(self, number: int) -> Chunk | None:
        try:
            names = ("edges", "times", "vectors", "cuts", "damage")
            edges, times, vectors, cuts, damage = read_archive(self._path(number), names)
            features = VideoFeatures(edges, times, vectors.astype(np.float32), cuts)
            return Chunk(features, damage.tolist())
        except (OSError, ValueError, KeyError, EOFError, NotImplementedError, zipfile.BadZipFile):
            return None

    def write_chunk(self, number: int, chunk: Chunk) -> None:
        features = chunk.features
        with atomic_write(self._path(number), make_folder=True) as file:
            np.savez(
                file,
                edges=features.edges,
                times=features.times,
                vectors=features.vectors.astype(VECTOR_TYPE),
                cuts=features.cuts,
                damage=np.array(chunk.damage, np.float64),
            )

    def _path(self, number: int) -> Path:
        return self._chunks / f"{number:06}.npz"
