"""A video's features: from the cache where it has them, from the encoder where it does not."""

import math
import os
from dataclasses import dataclass
from pathlib import Path

from vidwhen.core.errors import VidwhenError
from vidwhen.core.files import require_file
from vidwhen.core.progress import Progress, silent
from vidwhen.core.timeparse import format_time
from vidwhen.core.video import CHUNK_SECONDS, Recording, VideoFeatures, VideoInfo, chunk_numbers
from vidwhen.encoders.base import Encoder
from vidwhen.encoders.load import load_encoder
from vidwhen.features.cache import Chunk, FeatureCache, read_info, write_info
from vidwhen.features.quality import Quality
from vidwhen.features.spec import FeatureSpec
from vidwhen.media.damage import warn_of_damage
from vidwhen.media.fingerprint import FileFingerprint, fingerprint_file, is_large_and_new
from vidwhen.media.unsearched import warn_of_unsearched


@dataclass(frozen=True)
class EncodedVideo:
    """A recording with its features."""

    recording: Recording
    features: VideoFeatures
    frames_encoded: int = 0
    """How many frames were not in the cache."""


class OtherEncoder(VidwhenError):
    """An encoder is not the one that made some stored features."""


def open_encoder(choice: str | os.PathLike[str] | None, video: Path, progress: Progress) -> Encoder:
    """Refuses a wrong `video` at once, and not after a download of gigabytes."""
    require_file(video)

    def check_video() -> None:
        _probe(video)

    return load_encoder(choice, progress, before=check_video)


def require_encoder(
    spec: FeatureSpec, choice: str | os.PathLike[str] | None, owner: object, progress: Progress
) -> Encoder:
    """The encoder that made `owner`'s features. `choice` says where it is, if it has moved."""
    encoder = load_encoder(choice or spec.name, progress)
    if encoder.info.id != spec.encoder_id:
        raise OtherEncoder(
            f"{owner}: was made with other weights than {encoder.info.name} has. "
            f"Name its encoder, {spec.name}, with --encoder."
        )
    return encoder


def uncached_seconds(
    path: Path, encoder: Encoder, quality: Quality, start: float, end: float, progress: Progress
) -> tuple[VideoInfo, float]:
    """The video's description, and about how much of [start, end) is still to be encoded."""
    fingerprint, info = open_recording(path, progress)
    cache = FeatureCache(fingerprint.digest, encoder.info, quality)
    numbers = chunk_numbers(start, min(end, info.duration)) if start < info.duration else ()
    return info, CHUNK_SECONDS * sum(not cache.has_chunk(number) for number in numbers)


def open_recording(path: Path, progress: Progress) -> tuple[FileFingerprint, VideoInfo]:
    fingerprint = fingerprint_file(path, progress)
    if (info := read_info(fingerprint.digest)) is None:
        info = _probe(path)
        fingerprint.check_unchanged()
        write_info(fingerprint.digest, info)
    return fingerprint, info


def _probe(path: Path) -> VideoInfo:
    from vidwhen.media.probe import probe  # a cached video never loads FFmpeg

    return probe(path)


def _read_once(path: Path, encoder: Encoder, quality: Quality, progress: Progress) -> int:
    """Fills the cache for a large new video. Returns how many frames that encoded."""
    if not is_large_and_new(path):
        return 0
    from vidwhen.features.one_pass import is_worth_one_pass, read_once

    if not is_worth_one_pass(path):
        return 0
    with progress(f"Watching {path.name}", 1) as advance:
        read = read_once(path, encoder, quality, advance)
    write_info(read.fingerprint.digest, read.info)
    return read.frames_encoded


def encode_video(
    path: Path,
    encoder: Encoder,
    quality: Quality,
    start: float = 0,
    end: float = math.inf,
    progress: Progress = silent,
) -> EncodedVideo:
    """Features of [start, end). Only the chunks that overlap it are encoded."""
    whole = start == 0 and end == math.inf
    encoded = _read_once(path, encoder, quality, progress) if whole else 0
    fingerprint, info = open_recording(path, progress)
    cache = FeatureCache(fingerprint.digest, encoder.info, quality)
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
    warn_of_unsearched(path, fingerprint.digest)
    encoded += sum(len(chunks[number].features.times) for number in missing)
    features = VideoFeatures.join(readable).between(start, end)
    recording = Recording(fingerprint.digest, os.path.abspath(path), False, info)
    return EncodedVideo(recording, features, encoded)
