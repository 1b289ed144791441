"""Blocks of a video, from the cache where it has them and from its file where it does not."""

import itertools
from collections import deque
from collections.abc import Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from vidwhen.core.arrays import read_cached, write_cached
from vidwhen.core.blocks import Block, Signals
from vidwhen.core.cache import cache_folder, short_key
from vidwhen.core.errors import VidwhenError
from vidwhen.core.progress import Progress, silent
from vidwhen.core.region import Region
from vidwhen.core.video import Recording
from vidwhen.encoders.base import Embedding, Encoder
from vidwhen.features.cache import VECTOR_TYPE
from vidwhen.media.fingerprint import fingerprint_file
from vidwhen.runtime.onnx import worker_count

if TYPE_CHECKING:
    from vidwhen.media.close_views import Views

_VERSION = 2  # raise this when the same video would give other blocks
_SETTINGS = {"fast": (8, 0.3), "balanced": (4, 0.25), "best": (2, 0.0)}
"""For each quality: the ticks between keyframes, and the share of patches that is merged."""


class CloseLook:
    """Safe to call from several threads."""

    def __init__(self, encoder: Encoder, quality: str, progress: Progress = silent) -> None:
        self._encoder, self._progress, self.quality = encoder, progress, quality
        self._every, self._merged = _SETTINGS[quality]

    def blocks(
        self, recording: Recording, numbers: Iterable[int], region: Region | None = None
    ) -> list[Block]:
        """In time order, less any that cannot be decoded. Raises if the file is not as it was."""
        info = self._encoder.info
        key = (_VERSION, info.id, info.precision, info.variant, self._every, self._merged, region)
        folder = cache_folder(recording.digest) / f"close-{short_key(repr(key))}"
        numbers = sorted(set(numbers))
        blocks = {number: block for number in numbers if (block := _read(folder, number))}
        if missing := [number for number in numbers if number not in blocks]:
            path = Path(recording.path)
            fingerprint = fingerprint_file(path, silent)
            if fingerprint.digest != recording.digest:
                raise VidwhenError(f"{path}: has changed since it was indexed. Index it again.")
            with self._progress(f"Looking closely at {path.name}", len(missing)) as advance:
                for block in self._embedded(self._views(recording, missing, region)):
                    fingerprint.check_unchanged()
                    _write(folder, block)
                    blocks[block.number] = block
                    advance(1)
        return [blocks[number] for number in numbers if number in blocks]

    def _views(
        self, recording: Recording, numbers: list[int], region: Region | None
    ) -> Iterator["Views"]:
        from vidwhen.media.close_views import view_blocks  # a cached video never loads FFmpeg

        path, side = Path(recording.path), self._encoder.info.side
        for _, group in itertools.groupby(enumerate(numbers), lambda pair: pair[1] - pair[0]):
            run = [number for _, number in group]
            consecutive = range(run[0], run[-1] + 1)
            yield from view_blocks(path, recording.info, consecutive, side, self._every, region)

    def _embedded(self, blocks: Iterator["Views"]) -> Iterator[Block]:
        """One block is embedded while the next is decoded."""
        pool, embed = ThreadPoolExecutor(worker_count()), self._encoder.embed_frame
        unfinished = deque[tuple["Views", list[Future[Embedding]]]]()
        try:
            for views in blocks:
                jobs = [pool.submit(embed, picture, self._merged) for picture in views.pictures]
                unfinished.append((views, jobs))
                if len(unfinished) > 1:
                    yield _block(*unfinished.popleft())
            yield from itertools.starmap(_block, unfinished)
        finally:
            pool.shutdown(cancel_futures=True)


def _block(views: "Views", jobs: list[Future[Embedding]]) -> Block:
    # Rounded as the cache rounds, so that a cold answer equals a warm one.
    vectors = np.array([job.result() for job in jobs], VECTOR_TYPE).astype(np.float32)
    signals = Signals(*np.array(views.signals, np.float32))
    return Block(views.number, signals, views.times, vectors[views.wide], vectors[views.detail])


def _read(folder: Path, number: int) -> Block | None:
    if not (arrays := read_cached(folder / f"{number:07}.npz", "signals", "times", "vectors")):
        return None
    signals, times, vectors = arrays
    return Block(number, Signals(*signals), times, *vectors.astype(np.float32))


def _write(folder: Path, block: Block) -> None:
    signals, vectors = np.array(block.signals), np.array([block.wide, block.detail], VECTOR_TYPE)
    path = folder / f"{block.number:07}.npz"
    write_cached(path, signals=signals, times=block.times, vectors=vectors)
