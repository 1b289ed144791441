"""A minute's tracks, and the form in which they are cached, stored and sent."""

import io
import json
import zipfile
import zlib
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.lib.npyio import NpzFile

from vidwhen.core.arrays import unpack
from vidwhen.core.cache import short_key
from vidwhen.core.spans import Span
from vidwhen.core.track import Track
from vidwhen.encoders.base import EncoderInfo
from vidwhen.encoders.detr.source import DETECTOR
from vidwhen.runtime.download import find_source

FORMAT = 1
"""Of the bytes. Libraries hold them, so every later release must read this one."""
PIPELINE = 4
"""Raise this when the same video would give other tracks."""

_ARRAYS = ("times", "boxes", "crop_times", "crop_boxes", "embeddings", "backgrounds", "colours")
_SPANS = ("camera_moving", "crowded", "unreadable")
_DAMAGE = (OSError, KeyError, TypeError, EOFError, RuntimeError, zipfile.BadZipFile, zlib.error)


def tracks_key(encoder: EncoderInfo) -> str:
    """The same for two set-ups that give the same tracks, apart from rounding."""
    detector = find_source(None, DETECTOR).fingerprint()
    return short_key(json.dumps([PIPELINE, encoder.id, encoder.variant, detector]))


@dataclass(frozen=True, eq=False)
class TrackedChunk:
    """The pieces of tracks in [start, end]. One that goes on has a box at exactly the seam."""

    number: int
    start: float
    end: float
    tracks: tuple[Track, ...] = ()
    cuts: tuple[float, ...] = ()
    camera_moving: tuple[Span, ...] = ()
    crowded: tuple[Span, ...] = ()
    unreadable: tuple[Span, ...] = ()

    def to_bytes(self) -> bytes:
        """An npz archive: a JSON header, and each of the tracks' arrays end to end."""
        header = {
            "vidwhen_tracks": FORMAT,
            "number": self.number,
            "start": self.start,
            "end": self.end,
            "cuts": self.cuts,
            **{name: getattr(self, name) for name in _SPANS},
            "tracks": [
                {"name": track.name, "score": track.score, "moves": track.moves}
                | {name: len(getattr(track, name)) for name in _ARRAYS}
                for track in self.tracks
            ],
        }
        arrays: dict[str, Any] = {
            name: np.concatenate([getattr(track, name) for track in self.tracks] or [[]])
            for name in _ARRAYS
        }
        arrays["header"] = np.frombuffer(json.dumps(header).encode(), np.uint8)
        np.savez_compressed(file := io.BytesIO(), **arrays)
        return file.getvalue()

    @classmethod
    def from_bytes(cls, stored: bytes) -> "TrackedChunk":
        """Raises ValueError for anything else than what `to_bytes` gives."""
        try:
            with NpzFile(io.BytesIO(stored), allow_pickle=False) as archive:
                return cls._read(archive)
        except _DAMAGE as error:
            raise ValueError(f"the tracks are damaged ({error})") from error

    @classmethod
    def _read(cls, archive: NpzFile) -> "TrackedChunk":
        header = json.loads(unpack(archive, "header").tobytes())
        if header["vidwhen_tracks"] != FORMAT:
            raise ValueError("the tracks are from a later release")
        rows = header["tracks"]
        parts = {
            name: np.split(unpack(archive, name), np.cumsum([row[name] for row in rows], dtype=int))
            for name in _ARRAYS
        }
        tracks = tuple(
            Track(
                id=index + 1,
                individual=index + 1,
                name=row["name"],
                score=row["score"],
                moves=row["moves"],
                **{name: parts[name][index] for name in _ARRAYS},
            )
            for index, row in enumerate(rows)
        )
        spans = (tuple((start, end) for start, end in header[name]) for name in _SPANS)
        bounds = header["number"], header["start"], header["end"]
        return cls(*bounds, tracks, tuple(header["cuts"]), *spans)
