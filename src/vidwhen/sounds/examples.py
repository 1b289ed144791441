"""Sounds to search by: a short file, a moment of a recording, or a folder of short files."""

import math
from contextlib import closing
from pathlib import Path

import numpy as np

from vidwhen.core.arrays import offer_to_cache, read_cached
from vidwhen.core.cache import cache_folder, short_key
from vidwhen.core.errors import VidwhenError, read_error
from vidwhen.core.progress import Progress, silent
from vidwhen.core.spans import Span
from vidwhen.encoders.gemma.cached import Vectors, unit
from vidwhen.media.fingerprint import fingerprint_file
from vidwhen.media.kinds import is_recording
from vidwhen.sounds.activity import RATE, Samples
from vidwhen.sounds.listener import describe, hear_evenly
from vidwhen.sounds.listening import listener_name, one_channel, prepare_listener
from vidwhen.speech.voices import STEP, step_levels

MOST_EXAMPLES, MOST_EXAMPLE_SECONDS = 50, 60

_PIECE_SECONDS = 8
_PADDING = 30  # times quieter than the loudest of an example


def embed_examples(path: Path, span: Span | None, progress: Progress) -> Vectors:
    """A vector for each."""
    files = _files(path) if path.is_dir() else [path]
    return np.array([_embedded(file, span, progress) for file in files])


def _embedded(file: Path, span: Span | None, progress: Progress) -> Vectors:
    """Through the cache, since a page asks again for each page of results."""
    name = f"sound-example-{listener_name()}-{short_key(repr(span))}.npz"
    path = cache_folder(fingerprint_file(file, silent).digest) / name
    if cached := read_cached(path, "vector"):
        return cached[0].astype(np.float32)
    samples, tower = _samples(file, span), prepare_listener(progress)
    pieces = np.array_split(samples, math.ceil(len(samples) / (_PIECE_SECONDS * RATE)))
    vector = unit(
        np.mean([describe(tower, *hear_evenly(tower, piece)) for piece in pieces], axis=0)
    )
    offer_to_cache(path, vector=vector)
    return vector


def _files(folder: Path) -> list[Path]:
    try:
        files = sorted(p for p in folder.iterdir() if is_recording(p.name) and p.name[0] != ".")
    except OSError as error:
        raise read_error(folder, error) from error
    if not 0 < len(files) <= MOST_EXAMPLES:
        raise VidwhenError(
            f"{folder}: holds {len(files):,} recordings. A folder to search by needs from 1 to "
            f"{MOST_EXAMPLES} short examples of one sound."
        )
    # Whoever was given this folder, such as an MCP client, was given no more.
    if link := next((file for file in files if file.is_symlink()), None):
        raise VidwhenError(f"{link}: is a link. Put the example itself in the folder.")
    return files


def _samples(path: Path, span: Span | None) -> Samples:
    """Without the quiet at its ends."""
    from vidwhen.media.probe import probe_recording
    from vidwhen.media.sound import read_sound

    info = probe_recording(path)
    start, end = (span[0], min(span[1], info.duration)) if span else (0, info.duration)
    if end - start > MOST_EXAMPLE_SECONDS:
        raise VidwhenError(
            f"{path}: a sound to search by lasts at most {MOST_EXAMPLE_SECONDS} s. "
            "Choose a moment of it with --like-from and --like-to."
        )
    size, blocks, count = round((end - start) * RATE), list[Samples](), 0
    with closing(read_sound(path, info.origin, start, RATE)) as sound:
        while count < size and (block := next(sound, None)) is not None:
            blocks.append(block)
            count += block.shape[1]
    samples = one_channel(np.hstack(blocks)[:, :size]) if blocks else np.zeros(STEP, np.float32)
    if not (levels := step_levels(samples)).any():
        raise VidwhenError(f"{path}: is silent there, or too short. Give another example.")
    first, last = np.flatnonzero(levels > levels.max() / _PADDING)[[0, -1]]
    return samples[first * STEP : (last + 1) * STEP]
