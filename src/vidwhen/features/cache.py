"""Features on disk, keyed by a video's content and their `FeatureSpec`.

Anything missing or unreadable here is simply made again.
"""

import json
import shutil
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from vidwhen.core.arrays import read_cached, write_cached
from vidwhen.core.cache import cache_folder, short_key
from vidwhen.core.files import atomic_write
from vidwhen.core.video import VideoFeatures, VideoInfo
from vidwhen.encoders.base import EncoderInfo
from vidwhen.features.quality import Quality
from vidwhen.features.spec import PIPELINE, FeatureSpec

VECTOR_TYPE = np.float16
_INFO = f"info-{PIPELINE}.json"


@dataclass(frozen=True)
class Chunk:
    """A minute's features, and the times at which it could not be decoded."""

    features: VideoFeatures
    damage: list[float]
    still: bool = False
    """Whether it is known that nothing happens in it. A library does not keep this."""


def read_info(digest: str) -> VideoInfo | None:
    try:
        return VideoInfo.from_json(json.loads((cache_folder(digest) / _INFO).read_bytes()))
    except (OSError, ValueError, KeyError, TypeError):
        return None


def write_info(digest: str, info: VideoInfo) -> None:
    with atomic_write(cache_folder(digest) / _INFO, make_folder=True) as file:
        file.write(json.dumps(info.to_json()).encode())


def note_still(digest: str, number: int) -> None:
    with atomic_write(_still_note(digest, number), make_folder=True):
        pass


def still_chunks(digest: str, numbers: Iterable[int]) -> set[int]:
    return {number for number in numbers if _still_note(digest, number).exists()}


def _still_note(digest: str, number: int) -> Path:
    return cache_folder(digest) / "still" / f"{number:06}"


class FeatureCache:
    """One video's chunks, as this release makes them with one encoder at one quality."""

    def __init__(self, digest: str, encoder: EncoderInfo, quality: Quality) -> None:
        # Precisions differ only by rounding, but a cached answer must equal a fresh one.
        key = repr((FeatureSpec.of(encoder, quality).key, encoder.precision, encoder.variant))
        key += str(quality.sampling.region or "")
        self._digest, self._chunks = digest, cache_folder(digest) / short_key(key)

    def has_chunk(self, number: int) -> bool:
        return self._path(number).exists()

    def read_chunk(self, number: int) -> Chunk | None:
        names = ("edges", "times", "vectors", "cuts", "damage")
        if not (arrays := read_cached(self._path(number), *names)):
            return None
        edges, times, vectors, cuts, damage = arrays
        features = VideoFeatures(edges, times, vectors.astype(np.float32), cuts)
        return Chunk(features, damage.tolist(), _still_note(self._digest, number).exists())

    def write_chunk(self, number: int, chunk: Chunk) -> None:
        features = chunk.features
        if chunk.still:
            note_still(self._digest, number)
        write_cached(
            self._path(number),
            edges=features.edges,
            times=features.times,
            vectors=features.vectors.astype(VECTOR_TYPE),
            cuts=features.cuts,
            damage=np.array(chunk.damage, np.float64),
        )

    def move_to(self, other: "FeatureCache") -> None:
        for path in sorted(self._chunks.glob("*.npz")):
            if chunk := self.read_chunk(int(path.stem)):
                other.write_chunk(int(path.stem), chunk)
        shutil.rmtree(_still_note(self._digest, 0).parent, ignore_errors=True)
        self.clear()

    def clear(self) -> None:
        shutil.rmtree(self._chunks, ignore_errors=True)
        with suppress(OSError):  # it holds something else too
            self._chunks.parent.rmdir()

    def _path(self, number: int) -> Path:
        return self._chunks / f"{number:06}.npz"
