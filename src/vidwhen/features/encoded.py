"""A video's features: from the cache where it has them, from the encoder where it does not."""

import math
import os
from dataclasses import dataclass
from pathlib import Path

from vidwhen.core.errors import VidwhenError
from vidwhen.core.files import require_file
from vidwhen.core.progress import Progress, silent
from vidwhen.core.timeparse import format_time
from vidwhen.core.video import CHUNK_SECONDS, VideoFeatures, VideoInfo, chunk_numbers
from vidwhen.encoders.base import Encoder
from vidwhen.encoders.load import load_encoder
from vidwhen.features.cache import Chunk, FeatureCache
from vidwhen.features.quality import Quality
from vidwhen.media.damage import warn_of_damage
from vidwhen.media.fingerprint import FileFingerprint, fingerprint_file


@dataclass(frozen=True)
class EncodedVideo:
    path: Path
    info: VideoInfo
    features: VideoFeatures
    frames_encoded: int
    """How many frames were not in the cache."""
    digest: str


def open_encoder(choice: str | os.PathLike[str] | None, video: Path, progress: Progress) -> Encoder:
    """Refuses a wrong `video` at once, and not after a download of gigabytes."""

    def check_video() -> None:
        from vidwhen.media.container import open_video

        with open_video(video):
            pass

    require_file(video)
    return load_encoder(choice, progress, before=check_video)


def uncached_seconds(
    path: Path, encoder: Encoder, quality: Quality, start: float, end: float, progress: Progress
) -> tuple[VideoInfo, float]:
    """The video's description, and about how much of [start, end) is still to be encoded."""
    _, cache, info = _open(path, encoder, quality, progress)
    numbers = chunk_numbers(start, min(end, info.duration)) if start < info.duration else ()
    return info, CHUNK_SECONDS * sum(not cache.has_chunk(number) for number in numbers)


def _open(
    path: Path, encoder: Encoder, quality: Quality, progress: Progress
) -> tuple[FileFingerprint, FeatureCache, VideoInfo]:
    fingerprint = fingerprint_file(path, progress)
    cache = FeatureCache(fingerprint.digest, encoder.info, quality)
    info = cache.read_info()
    if info is None:
        from vidwhen.media.probe import probe  # a cached video never loads FFmpeg

        info = probe(path)
        fingerprint.check_unchanged()
        cache.write_info(info)
    return fingerprint, cache, info


def encode_video(
    path: Path,
    encoder: Encoder,
    quality: Quality,
    start: float = 0,
    end: float = math.inf,
    progress: Progress = silent,
) -> EncodedVideo:
    """Features of [start, end). Only the chunks that overlap it are encoded."""
    fingerprint, cache, info = _open(path, encoder, quality, progress)
    if start >= info.duration:
        raise VidwhenError(
            f"{path}: ends at {format_time(info.duration)}, before the search would start at "
            f"{format_time(start)}. Choose an earlier start."
        )
    end = min(end, info.duration)
    numbers = chunk_numbers(start, end)
    chunks = {number: chunk for number in numbers if (chunk := cache.read_chunk(number))}
    missing = [number for number in numbers if number not in chunks]

    def keep(number: int, chunk: Chunk) -> None:
        fingerprint.check_unchanged()
        cache.write_chunk(number, chunk)
        chunks[number] = chunk

    if missing:
        from vidwhen.features.extract import encode_chunks

        seconds = sum(min(CHUNK_SECONDS, info.duration - n * CHUNK_SECONDS) for n in missing)
        with progress(f"Watching {path.name}", seconds) as advance:
            encode_chunks(path, info, missing, encoder, quality, keep, advance)

    readable = [chunks[n].features for n in numbers if len(chunks[n].features.times)]
    if not readable or readable[-1].edges[-1] <= start:
        raise VidwhenError(
            f"{path}: is damaged, and nothing from {format_time(start)} on can be decoded. "
            "Search an earlier stretch, or copy the file again."
        )
    damage = [time for n in numbers for time in chunks[n].damage if start <= time <= end]
    warn_of_damage(path, info, damage)
    encoded = sum(len(chunks[number].features.times) for number in missing)
    features = VideoFeatures.join(readable).between(start, end)
    return EncodedVideo(path, info, features, encoded, fingerprint.digest)
