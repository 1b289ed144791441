"""A recording's sounds with their embeddings, cached by its content a minute at a time."""

import zipfile
from collections.abc import Iterator, Mapping
from concurrent.futures import Executor, ThreadPoolExecutor
from contextlib import closing
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
from numpy.typing import NDArray

from vidwhen.core.arrays import read_archive
from vidwhen.core.cache import cache_folder, short_key
from vidwhen.core.files import atomic_write
from vidwhen.core.progress import Advance, Progress, silent
from vidwhen.core.spans import Span
from vidwhen.core.video import CHUNK_SECONDS, Recording, VideoInfo, chunk_numbers
from vidwhen.encoders.gemma.cached import Vectors
from vidwhen.encoders.gemma.source import GEMMA
from vidwhen.runtime.download import find_source
from vidwhen.sounds.activity import RATE, Samples, activity
from vidwhen.speech.voices import STEP, distinct_voices

if TYPE_CHECKING:
    from vidwhen.encoders.gemma.sound import SoundTower

VERSION = 1
"""Raise this when a change would give other sounds. `index --sounds` then listens again."""

_SAMPLE_SECONDS = 3.0  # of a background
_SAME_BACKGROUND = 3.0  # dB, in every band


class Sounds(NamedTuple):
    """In order, and none overlapping."""

    spans: NDArray[np.float64]
    """[sounds, 2] seconds."""
    vectors: Vectors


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
        try:
            spans, vectors = read_archive(folder / f"{number:06}.npz", ["spans", "vectors"])
        except (OSError, ValueError, KeyError, EOFError, NotImplementedError, zipfile.BadZipFile):
            continue
        chunks[number] = Sounds(spans, vectors.astype(np.float32))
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
            for number, samples in _chunks(path, info, missing):
                spans, vectors = listener.hear(samples)
                spans = np.minimum(spans + number * CHUNK_SECONDS, info.duration).round(3)
                with atomic_write(_folder(digest) / f"{number:06}.npz", make_folder=True) as file:
                    np.savez(file, spans=spans, vectors=vectors.astype(np.float16))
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


class Listener:
    """A background is sampled once, and again only when it has changed."""

    def __init__(self, tower: "SoundTower", pool: Executor) -> None:
        self._tower, self._pool = tower, pool
        self._backgrounds: list[tuple[NDArray[np.float64], Vectors]] = []

    def hear(self, samples: Samples) -> Sounds:
        def embed(span: Span) -> Vectors:
            return self._tower.embed(samples[round(span[0] * RATE) : round(span[1] * RATE)])

        found = activity(samples)
        heard = dict(zip(found.events, self._pool.map(embed, found.events), strict=True))
        if found.background:
            alike = (v for floor, v in self._backgrounds if _is_like(floor, found.floor))
            if (vector := next(alike, None)) is None:
                start, end = max(found.background, key=lambda span: span[1] - span[0])
                vector = embed((start, min(start + _SAMPLE_SECONDS, end)))
                self._backgrounds.append((found.floor, vector))
            heard |= dict.fromkeys(found.background, vector)
        spans = sorted(heard)
        return Sounds(np.array(spans).reshape(-1, 2), np.array([heard[s] for s in spans], "f4"))


def _is_like(floor: NDArray[np.float64], other: NDArray[np.float64]) -> bool:
    return bool(np.abs(floor - other).max() < _SAME_BACKGROUND)


def _chunks(path: Path, info: VideoInfo, numbers: list[int]) -> Iterator[tuple[int, Samples]]:
    from vidwhen.media.sound import read_sound

    size, held, count = CHUNK_SECONDS * RATE, list[Samples](), 0
    with closing(read_sound(path, info.origin, numbers[0] * CHUNK_SECONDS, RATE)) as sound:
        for number in range(numbers[0], numbers[-1] + 1):
            while count < size and (more := next(sound, None)) is not None:
                held.append(more)
                count += more.shape[1]
            channels = np.hstack(held) if held else np.zeros((1, 0), np.float32)
            held, count = [channels[:, size:]], max(count - size, 0)
            if number in numbers:
                yield number, one_channel(channels[:, :size])


def one_channel(channels: Samples) -> Samples:
    """Every channel is heard, even one that a plain mix would cancel."""
    voices = distinct_voices(channels) if channels.shape[1] >= STEP else []
    return np.sum(voices, axis=0) if voices else np.zeros(STEP, np.float32)


def _folder(digest: str) -> Path:
    return cache_folder(digest) / f"sounds-{listener_name()}"
