"""A recording's sounds with their embeddings, cached by its content a minute at a time."""

from collections.abc import Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
from numpy.typing import NDArray

from vidwhen.core.arrays import read_cached, write_cached
from vidwhen.core.cache import cache_folder, short_key
from vidwhen.core.progress import Advance, Progress, silent
from vidwhen.core.spans import Span
from vidwhen.core.video import CHUNK_SECONDS, Recording, VideoInfo, chunk_numbers
from vidwhen.encoders.gemma.cached import Vectors
from vidwhen.encoders.gemma.source import GEMMA
from vidwhen.runtime.download import find_source
from vidwhen.sounds.activity import RATE, Samples
from vidwhen.sounds.listener import LEAD, Listener
from vidwhen.speech.voices import STEP, distinct_voices

if TYPE_CHECKING:
    from vidwhen.encoders.gemma.sound import SoundTower

VERSION = 3
"""Raise this when a change would give other sounds. `index --sounds` then listens again."""


class Sounds(NamedTuple):
    """In order, and none overlapping."""

    spans: NDArray[np.float64]
    """[sounds, 2] seconds."""
    vectors: Vectors
    """As `describe` gives them."""


def listener_name() -> str:
    """What a cache and a library record of the sounds' maker."""
    return f"{VERSION}-{short_key(find_source(None, GEMMA).fingerprint())}"


def prepare_listener(progress: Progress = silent) -> "SoundTower":
    from vidwhen.encoders.gemma.load import load_sound_tower  # loads ONNX Runtime

    return load_sound_tower(progress)


def cached_sounds(digest: str, numbers: range) -> dict[int, Sounds]:
    """Of those of the chunks that were listened to."""
    chunks, folder = {}, _folder(digest)
    for number in numbers if folder.is_dir() else ():
        if cached := read_cached(folder / f"{number:06}.npz", "spans", "vectors"):
            chunks[number] = Sounds(cached[0], cached[1].astype(np.float32))
    return chunks


def listen(
    path: Path, digest: str, info: VideoInfo, advance: Advance, span: Span | None = None
) -> dict[int, Sounds]:
    """By chunk, for those that the span touches. `advance` counts seconds."""
    from vidwhen.runtime.onnx import worker_count

    start, end = span or (0, info.duration)
    numbers = chunk_numbers(start, end := min(end, info.duration)) if info.has_audio else range(0)
    chunks, share = cached_sounds(digest, numbers), (end - start) / max(len(numbers), 1)
    advance(share * len(chunks) if numbers else share)
    if missing := [number for number in numbers if number not in chunks]:
        with ThreadPoolExecutor(worker_count()) as pool:
            listener = Listener(prepare_listener(), pool)
            for number, block in _chunks(path, info, missing):
                spans, vectors = listener.hear(block, LEAD if number else 0)
                spans = np.minimum(spans + number * CHUNK_SECONDS, info.duration).round(3)
                stored = _folder(digest) / f"{number:06}.npz"
                write_cached(stored, spans=spans, vectors=vectors.astype(np.float16))
                advance(share)
    return cached_sounds(digest, numbers) if missing else chunks


def was_listened_to(digest: str) -> bool:
    return _folder(digest).is_dir()


def sounds_in(
    recording: Recording, span: Span, *, listen_now: bool, progress: Progress
) -> Sounds | None:
    """None if it has no sound, or was not listened to throughout the span and is not to be now."""
    path, info = Path(recording.path), recording.info
    start, end = span[0], min(span[1], info.duration)
    if not info.has_audio or start >= end:
        return None
    chunks = cached_sounds(recording.digest, numbers := chunk_numbers(start, end))
    if len(chunks) < len(numbers):
        if not listen_now:
            return None
        with progress(f"Listening for sounds in {path.name}", end - start) as advance:
            chunks = listen(path, recording.digest, info, advance, (start, end))
    spans, vectors = joined(chunks)
    inside = (spans[:, 0] < end) & (spans[:, 1] > start)
    return Sounds(np.clip(spans[inside], start, end), vectors[inside])


def joined(chunks: Mapping[int, Sounds]) -> Sounds:
    heard = [sounds for _, sounds in sorted(chunks.items()) if len(sounds.spans)]
    if not heard:
        return Sounds(np.empty((0, 2)), np.empty((0, 0), np.float32))
    return Sounds(*map(np.concatenate, zip(*heard, strict=True)))


def _chunks(path: Path, info: VideoInfo, numbers: list[int]) -> Iterator[tuple[int, Samples]]:
    """Each but a recording's first begins `LEAD` samples early."""
    from vidwhen.media.sound import read_sound

    start, held, count = max(numbers[0] * CHUNK_SECONDS - LEAD / RATE, 0), list[Samples](), 0
    with closing(read_sound(path, info.origin, start, RATE)) as sound:
        for number in range(numbers[0], numbers[-1] + 1):
            size = CHUNK_SECONDS * RATE + (lead := LEAD if number else 0)
            while count < size and (more := next(sound, None)) is not None:
                held.append(more)
                count += more.shape[1]
            channels = np.hstack(held) if held else np.zeros((1, 0), np.float32)
            held, count = [channels[:, size - LEAD :]], max(count - size + LEAD, 0)
            if number in numbers:
                block = one_channel(channels[:, :size])
                yield number, np.pad(block, (0, max(lead + STEP - len(block), 0)))


def one_channel(channels: Samples) -> Samples:
    """Every channel is heard, even one that a plain mix would cancel."""
    voices = distinct_voices(channels) if channels.shape[1] >= STEP else []
    return np.sum(voices, axis=0) if voices else np.zeros(STEP, np.float32)


def _folder(digest: str) -> Path:
    return cache_folder(digest) / f"sounds-{listener_name()}"
