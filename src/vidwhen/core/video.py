"""What is known about a video: its description, and its features over time."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray

from vidwhen.core.start import Start

CHUNK_SECONDS = 60
"""Footage is encoded and cached in chunks of this length."""

QUIET_SECONDS = 15
"""A segment this long shows no change. Where anything moves, segments are far shorter."""

_SLACK_SECONDS = 1e-3  # a duration rounded just past a whole minute starts no new chunk


def chunk_numbers(start: float, end: float) -> range:
    """The chunks that [start, end) overlaps."""
    first = int(min(start, max(end - 2 * _SLACK_SECONDS, 0)) // CHUNK_SECONDS)
    return range(first, max(math.ceil((end - _SLACK_SECONDS) / CHUNK_SECONDS), first + 1))


@dataclass(frozen=True)
class VideoInfo:
    """Width and height are as displayed: upright, with square pixels."""

    duration: float
    """To the end of its longest stream. The last frame stays on screen until then."""
    width: int
    height: int
    frame_rate: float
    codec: str
    has_audio: bool
    hdr: bool
    origin: float
    """When the first frame is shown, on the stream's own clock. Our times count from there."""
    promised_duration: float | None
    """The header's duration, if the frames stop well short of it."""

    @property
    def has_picture(self) -> bool:
        return self.width > 0

    def to_json(self) -> dict[str, Any]:
        """These keys are part of the library's format."""
        return {
            "duration": self.duration,
            "width": self.width,
            "height": self.height,
            "frame_rate": self.frame_rate,
            "codec": self.codec,
            "has_audio": self.has_audio,
            "hdr": self.hdr,
            "origin": self.origin,
            "promised_duration": self.promised_duration,
        }

    @classmethod
    def from_json(cls, fields: Mapping[str, Any]) -> "VideoInfo":
        return cls(
            duration=fields["duration"],
            width=fields["width"],
            height=fields["height"],
            frame_rate=fields["frame_rate"],
            codec=fields["codec"],
            has_audio=fields["has_audio"],
            hdr=fields["hdr"],
            origin=fields["origin"],
            promised_duration=fields["promised_duration"],
        )


@dataclass(frozen=True)
class Recording:
    """A video or a sound file, known by its content.

    Attributes:
        digest: The SHA-256 of the file. It is the `id` of its moments and labels.
        path: Where it is. In a library, a copy that is there now, if any is.
        missing: Whether the file has gone since it was indexed, or its drive is unplugged.
        info: Its `duration` in seconds, `width`, `height`, `frame_rate` and `codec`.
        start: When it began, as far as is known. See `recorded_at` and `recorded_source`.
    """

    digest: str
    path: str
    missing: bool
    info: VideoInfo
    start: Start | None = field(default=None, compare=False)

    @property
    def recorded_at(self) -> str | None:
        """The date and time of day of its first frame, in ISO 8601, if both are known."""
        return self.start.recorded_at if self.start else None

    @property
    def recorded_source(self) -> str | None:
        """Where that is from: "given", "screen", "metadata", "name" or "folder"."""
        return self.start.source if self.start and self.start.has_time else None


@dataclass(frozen=True)
class VideoFeatures:
    """A video as n consecutive segments of similar frames, each with the embedding of one."""

    edges: NDArray[np.float64]
    """[n + 1] seconds: segment i covers [edges[i], edges[i + 1])."""
    times: NDArray[np.float64]
    """[n] seconds at which the encoded frames are shown."""
    vectors: NDArray[np.float32]
    """[n, width], of unit length."""
    cuts: NDArray[np.float32]
    """[n] how abruptly the picture changes as each segment begins, from 0 to 1. A change of light,
    or a switch to infrared, is 0."""

    @classmethod
    def join(cls, chunks: Sequence["VideoFeatures"]) -> "VideoFeatures":
        """Consecutive chunks as one. A chunk's last segment lasts until the next one's first."""
        return cls(
            edges=np.concatenate([*(chunk.edges[:-1] for chunk in chunks), chunks[-1].edges[-1:]]),
            times=np.concatenate([chunk.times for chunk in chunks]),
            vectors=np.concatenate([chunk.vectors for chunk in chunks]),
            cuts=np.concatenate([chunk.cuts for chunk in chunks]),
        )

    def pooled(self) -> NDArray[np.float32]:
        """The mean embedding over time, at unit length."""
        mean: NDArray[np.float32] = np.diff(self.edges).astype(np.float32) @ self.vectors
        return mean / np.linalg.norm(mean)

    def between(self, start: float, end: float) -> "VideoFeatures":
        """The segments that overlap [start, end), trimmed to it."""
        first = max(int(np.searchsorted(self.edges, start, side="right")) - 1, 0)
        segments = slice(first, min(int(np.searchsorted(self.edges, end)), len(self.times)))
        edges = np.clip(self.edges[segments.start : segments.stop + 1], start, end)
        return VideoFeatures(
            edges, self.times[segments], self.vectors[segments], self.cuts[segments]
        )
