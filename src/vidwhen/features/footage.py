"""A video's features: from the cache where it has them, from the encoder where it does not."""

import math
import os
from dataclasses import dataclass
from pathlib import Path

from vidwhen.core.clock import format_time
from vidwhen.core.errors import VidwhenError
from vidwhen.core.files import require_file
from vidwhen.core.progress import Progress, silent
from vidwhen.core.video import PART_SECONDS, VideoFeatures, VideoInfo, part_numbers
from vidwhen.encoders.load import load_encoder
from vidwhen.encoders.siglip import Encoder
from vidwhen.features.cache import FeatureCache, Part
from vidwhen.features.identity import Identity, identify
from vidwhen.features.quality import Quality
from vidwhen.media.damage import warn_of_damage


@dataclass(frozen=True)
class Footage:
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
    numbers = part_numbers(start, min(end, info.duration)) if start < info.duration else ()
    return info, PART_SECONDS * sum(not cache.has_part(number) for number in numbers)


def _open(
    path: Path, encoder: Encoder, quality: Quality, progress: Progress
) -> tuple[Identity, FeatureCache, VideoInfo]:
    identity = identify(path, progress)
    cache = FeatureCache(identity.digest, encoder.manifest, quality)
    info = cache.read_info()
    if info is None:
        from vidwhen.media.probe import probe  # a cached video never loads FFmpeg

        info = probe(path)
        identity.check_unchanged()
        cache.write_info(info)
    return identity, cache, info


def load_footage(
    path: Path,
    encoder: Encoder,
    quality: Quality,
    start: float = 0,
    end: float = math.inf,
    progress: Progress = silent,
) -> Footage:
    """Features of [start, end). Only the parts that overlap it are encoded."""
    identity, cache, info = _open(path, encoder, quality, progress)
    if start >= info.duration:
        raise VidwhenError(
            f"{path}: ends at {format_time(info.duration)}, before the search would start at "
            f"{format_time(start)}. Choose an earlier start."
        )
    end = min(end, info.duration)
    numbers = part_numbers(start, end)
    parts = {number: part for number in numbers if (part := cache.read_part(number))}
    missing = [number for number in numbers if number not in parts]

    def keep(number: int, part: Part) -> None:
        identity.check_unchanged()
        cache.write_part(number, part)
        parts[number] = part

    if missing:
        from vidwhen.features.encode import encode_parts

        seconds = sum(min(PART_SECONDS, info.duration - n * PART_SECONDS) for n in missing)
        with progress(f"Watching {path.name}", seconds) as advance:
            encode_parts(path, info, missing, encoder, quality, keep, advance)

    readable = [parts[n].features for n in numbers if len(parts[n].features.times)]
    if not readable or readable[-1].edges[-1] <= start:
        raise VidwhenError(
            f"{path}: is damaged, and nothing from {format_time(start)} on can be decoded. "
            "Search an earlier stretch, or copy the file again."
        )
    damage = [time for n in numbers for time in parts[n].damage if start <= time <= end]
    warn_of_damage(path, info, damage)
    encoded = sum(len(parts[number].features.times) for number in missing)
    features = VideoFeatures.join(readable).between(start, end)
    return Footage(path, info, features, encoded, identity.digest)
