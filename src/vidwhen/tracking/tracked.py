"""A video's tracks: from the cache where it has them, from the tracker where it does not."""

import json
import math
from collections.abc import Iterator, Sequence
from contextlib import closing, suppress
from pathlib import Path

from vidwhen.core.cache import cache_folder
from vidwhen.core.errors import VidwhenError
from vidwhen.core.files import atomic_write
from vidwhen.core.progress import Progress, silent
from vidwhen.core.timeparse import format_time
from vidwhen.core.track import Tracks
from vidwhen.core.video import CHUNK_SECONDS, VideoInfo, chunk_numbers
from vidwhen.encoders.base import Encoder
from vidwhen.features.cache import still_chunks
from vidwhen.features.encoded import open_recording
from vidwhen.media.fingerprint import FileFingerprint
from vidwhen.tracking.chunk import PIPELINE, TrackedChunk, tracks_key
from vidwhen.tracking.join import join_chunks


class TrackCache:
    """One video's chunks. Anything missing or unreadable here is simply made again."""

    def __init__(self, digest: str, encoder: Encoder) -> None:
        self._folder = cache_folder(digest) / f"tracks-{tracks_key(encoder.info)}"

    def has(self, number: int) -> bool:
        return self._path(number).exists()

    def read(self, number: int) -> TrackedChunk | None:
        try:
            return TrackedChunk.from_bytes(self._path(number).read_bytes())
        except (OSError, ValueError):
            return None

    def write(self, chunk: TrackedChunk) -> None:
        with atomic_write(self._path(chunk.number), make_folder=True) as file:
            file.write(chunk.to_bytes())

    def _path(self, number: int) -> Path:
        return self._folder / f"{number:06}.npz"


def track_video(
    path: Path,
    encoder: Encoder,
    start: float = 0,
    end: float = math.inf,
    progress: Progress = silent,
) -> Tracks:
    """The tracks in [start, end). Only the chunks that overlap it are looked at."""
    fingerprint, info = open_recording(path, progress)
    if start >= info.duration:
        raise VidwhenError(
            f"{path}: ends at {format_time(info.duration)}, before {format_time(start)}. "
            "Choose an earlier start."
        )
    end = min(end, info.duration)
    cache, numbers = TrackCache(fingerprint.digest, encoder), chunk_numbers(start, end)

    def fill(missing: Sequence[int]) -> Iterator[TrackedChunk]:
        return _tracked(path, fingerprint, info, missing, encoder, cache, progress)

    for _ in fill([number for number in numbers if not cache.has(number)]):
        pass  # each is read back in its turn, so that they are not held while the models work
    chunks = (chunk for n in numbers for chunk in filter(None, [cache.read(n) or next(fill([n]))]))
    return join_chunks(chunks).between(start, end)


def untracked_seconds(
    path: Path, encoder: Encoder, start: float = 0, end: float = math.inf
) -> float:
    """How much footage `track_video` would have to look at."""
    fingerprint, info = open_recording(path, silent)
    cache = TrackCache(fingerprint.digest, encoder)
    numbers = chunk_numbers(start, min(end, info.duration)) if start < info.duration else ()
    return _seconds(info, [number for number in numbers if not cache.has(number)])


def is_fixed_camera(path: Path) -> bool:
    """Whether most of a video is one view from a camera that stays put. It needs no model."""
    fingerprint, info = open_recording(path, silent)
    noted = cache_folder(fingerprint.digest) / f"fixed-camera-{PIPELINE}.json"
    with suppress(OSError, ValueError):
        return bool(json.loads(noted.read_bytes()))
    from vidwhen.tracking.reading import stays_put  # a cached video never loads FFmpeg

    fixed = stays_put(path, info)
    with atomic_write(noted, make_folder=True) as file:
        file.write(json.dumps(fixed).encode())
    return fixed


def _tracked(
    path: Path,
    fingerprint: FileFingerprint,
    info: VideoInfo,
    numbers: Sequence[int],
    encoder: Encoder,
    cache: TrackCache,
    progress: Progress,
) -> Iterator[TrackedChunk]:
    if not numbers:
        return
    from vidwhen.encoders.detr.load import load_detector
    from vidwhen.tracking.extract import track_chunks

    detector, still = load_detector(progress), still_chunks(fingerprint.digest, numbers)
    with (
        progress(f"Following things in {path.name}", _seconds(info, numbers)) as advance,
        closing(track_chunks(path, info, numbers, encoder, advance, detector, still)) as chunks,
    ):
        for chunk in chunks:
            fingerprint.check_unchanged()
            cache.write(chunk)
            yield chunk


def _seconds(info: VideoInfo, numbers: Sequence[int]) -> float:
    return sum(min(CHUNK_SECONDS, info.duration - number * CHUNK_SECONDS) for number in numbers)
