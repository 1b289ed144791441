"""Asking about frames of videos, with what was seen and answered kept on disk.

Anything missing or unreadable in the cache is simply made again.
"""

from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass
from functools import lru_cache, partial
from pathlib import Path
from typing import Any
from zipfile import BadZipFile

import numpy as np
from numpy.typing import NDArray

from vidwhen.core.arrays import read_archive
from vidwhen.core.cache import cache_folder, short_key
from vidwhen.core.errors import VidwhenError
from vidwhen.core.files import atomic_write
from vidwhen.core.progress import silent
from vidwhen.core.region import Region
from vidwhen.core.video import Recording
from vidwhen.media.fingerprint import fingerprint_file
from vidwhen.runtime.onnx import worker_count
from vidwhen.verifier.model import Prefix, SmolVlm

_PREFIXES_REMEMBERED = 24  # 6 MB each, which is why the disk holds the frame's tokens instead


@dataclass(frozen=True)
class Frame:
    """The picture that is on screen at `time`, or a region of it."""

    recording: Recording
    time: float
    region: Region | None = None


class Unreadable(VidwhenError):
    """A frame could not be had from its file."""


class Verifier:
    """Safe to call from several threads."""

    def __init__(self, model: SmolVlm) -> None:
        self.model = model
        self._prefix = lru_cache(_PREFIXES_REMEMBERED)(partial(_prefix, model))

    def log_odds(self, frames: Sequence[Frame], sentence: str) -> Iterator[float | Unreadable]:
        """That each frame shows the sentence, in order, as each is ready."""
        question = self.model.prompt.question(sentence)
        paths = [_cache_path(self.model, frame, short_key(repr(question))) for frame in frames]
        pool = ThreadPoolExecutor(worker_count())
        try:
            if not all(path.exists() for path in paths):
                pool.submit(self.model.load_language)  # while another thread sees the first frame
            yield from pool.map(partial(self._ask, question), frames, paths)
        finally:
            pool.shutdown(cancel_futures=True)

    def _ask(self, question: tuple[int, ...], frame: Frame, path: Path) -> float | Unreadable:
        if (answer := _read(path)) is None:
            try:
                answer = np.array(self.model.ask(self._prefix(frame), question))
            except Unreadable as error:
                return error
            _write(path, answer)
        return float(answer)


def _prefix(model: SmolVlm, frame: Frame) -> Prefix:
    path = _cache_path(model, frame, "tokens")
    if (tokens := _read(path)) is None:
        _write(path, tokens := model.see(_pixels(frame, model.side)))
    return model.prefix(tokens)


def _pixels(frame: Frame, side: int) -> NDArray[np.uint8]:
    """Stretched to a square, as the model was trained to see it."""
    from vidwhen.media.picture import Scaler  # a cached frame never loads FFmpeg
    from vidwhen.media.stills import still_at

    path, info = Path(frame.recording.path), frame.recording.info
    try:
        if fingerprint_file(path, silent).digest != frame.recording.digest:
            raise VidwhenError(f"{path}: has changed since it was indexed. Index it again.")
        height = round(side * max(info.height / info.width, 1))
        pixels = still_at(path, info, frame.time, info.height if frame.region else height)
        if frame.region:
            pixels = pixels[frame.region.box(pixels.shape[1], len(pixels))].copy()
        return Scaler(side, side).shrink(pixels)
    except VidwhenError as error:
        raise Unreadable(str(error)) from error


def _cache_path(model: SmolVlm, frame: Frame, what: str) -> Path:
    folder = cache_folder(frame.recording.digest) / f"verifier-{model.id}"
    part = f"-{frame.region}" if frame.region else ""
    return folder / f"{frame.time:.6f}{part}-{what}.npz"


def _read(path: Path) -> NDArray[Any] | None:
    with suppress(OSError, ValueError, KeyError, EOFError, NotImplementedError, BadZipFile):
        return read_archive(path, ["value"])[0]
    return None


def _write(path: Path, value: NDArray[Any]) -> None:
    """As an archive, whose checksum shows any damage."""
    with atomic_write(path, make_folder=True) as file:
        np.savez(file, value=value)
