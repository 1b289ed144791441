"""The second model's embeddings of single views of a video. They are cached for any sentence."""

import math
from collections import defaultdict
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from vidwhen.core.arrays import read_cached, write_cached
from vidwhen.core.blocks import BLOCK_SECONDS, TICKS_PER_SECOND
from vidwhen.core.boxes import Box
from vidwhen.core.cache import cache_folder, short_key
from vidwhen.core.errors import VidwhenError
from vidwhen.core.progress import Progress, silent
from vidwhen.core.region import Region
from vidwhen.core.video import Recording
from vidwhen.encoders.base import Embedding
from vidwhen.encoders.gemma.load import load_picture_tower, load_text_tower
from vidwhen.encoders.gemma.picture import TOKEN_PIXELS
from vidwhen.features.cache import VECTOR_TYPE
from vidwhen.media.fingerprint import fingerprint_file
from vidwhen.runtime.onnx import worker_count

Pixels = NDArray[np.uint8]

GRID_SECONDS = 2
"""Views of what moves are this far apart, and start half as far in."""
TOKENS_A_SIDE = 5  # twice the views tell a near miss better than twice the tokens

_VERSION = 1  # raise this when the same view would give another embedding
_SIDE = TOKENS_A_SIDE * TOKEN_PIXELS


@dataclass(frozen=True)
class View:
    """The picture at `time`: all of it, a crop round a thing's `box`, or one round what moves."""

    time: float
    box: Box | None = None
    of_movement: bool = False


class Unreadable(VidwhenError):
    """The views could not be had from their file."""


def embed_views(
    recording: Recording, views: Sequence[View], region: Region | None, progress: Progress = silent
) -> dict[View, Embedding]:
    key = short_key(repr((_VERSION, load_text_tower(progress).id, region)))
    folder = cache_folder(recording.digest) / f"second-{key}"
    paths = {view: folder / f"{short_key(repr(view))}.npz" for view in views}
    cached = ((view, read_cached(path, "vector")) for view, path in paths.items())
    known = {view: arrays[0].astype(np.float32) for view, arrays in cached if arrays}
    if not (missing := [view for view in paths if view not in known]):
        return known
    tower = load_picture_tower(progress)

    def embed(view: View, pixels: Pixels) -> None:
        # Rounded as the cache rounds, so that a cold answer equals a warm one.
        vector = tower.embed(pixels).astype(VECTOR_TYPE)
        write_cached(paths[view], vector=vector)
        known[view] = vector.astype(np.float32)

    pool = ThreadPoolExecutor(worker_count())
    try:
        with progress("Verifying", len(missing)) as advance:
            for job in [pool.submit(embed, *seen) for seen in _decoded(recording, missing, region)]:
                job.result()
                advance(1)
    finally:
        pool.shutdown(cancel_futures=True)
    return known


def _decoded(
    recording: Recording, views: list[View], region: Region | None
) -> Iterator[tuple[View, Pixels]]:
    from vidwhen.media.close_views import view_blocks  # a cached video never loads FFmpeg
    from vidwhen.tracking.crops import crop_at

    path, info, by_block = Path(recording.path), recording.info, defaultdict[int, list[View]](list)
    try:
        if fingerprint_file(path, silent).digest != recording.digest:
            raise VidwhenError(f"{path}: has changed since it was indexed. Index it again.")
        for view in views:
            if view.of_movement:
                by_block[int(view.time // BLOCK_SECONDS)].append(view)
            elif view.box:
                yield view, crop_at(path, info, view.time, view.box, _SIDE)
            else:
                yield view, whole_picture(recording, view.time, region)
        every = GRID_SECONDS * TICKS_PER_SECOND
        for number, wanted in by_block.items():
            for block in view_blocks(path, info, range(number, number + 1), _SIDE, every, region):
                for view in wanted if len(block.times) else ():
                    yield view, block.pictures[block.wide[abs(block.times - view.time).argmin()]]
    except VidwhenError as error:
        raise Unreadable(str(error)) from error


def whole_picture(recording: Recording, time: float, region: Region | None) -> Pixels:
    """In about its own shape, which is how the model was trained to see it."""
    from vidwhen.media.picture import Scaler
    from vidwhen.media.stills import still_at

    info = recording.info
    pixels = still_at(Path(recording.path), info, time, info.height if region else 2 * _SIDE)
    if region:
        pixels = pixels[region.box(pixels.shape[1], len(pixels))].copy()
    stretch = math.sqrt(np.clip(pixels.shape[1] / len(pixels), 1 / 4, 4))
    across, down = round(TOKENS_A_SIDE * stretch), round(TOKENS_A_SIDE / stretch)
    return Scaler(across * TOKEN_PIXELS, down * TOKEN_PIXELS).shrink(pixels)
