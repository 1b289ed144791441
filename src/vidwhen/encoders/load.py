"""Finding the prepared form of an encoder, and preparing it on first use."""

import hashlib
import os
import platform
import shutil
from collections.abc import Callable
from functools import lru_cache
from pathlib import Path

from vidwhen.core.errors import write_error
from vidwhen.core.files import cache_home
from vidwhen.core.progress import Progress, silent
from vidwhen.encoders.base import Encoder
from vidwhen.encoders.siglip.encoder import FORMAT, Manifest, SiglipEncoder
from vidwhen.encoders.siglip.source import ENCODER
from vidwhen.runtime.download import ModelSource, find_source
from vidwhen.runtime.onnx import gpu_provider


def encoder_source(choice: str | os.PathLike[str] | None) -> ModelSource:
    return find_source(choice, ENCODER)


def load_encoder(
    choice: str | os.PathLike[str] | None = None,
    progress: Progress = silent,
    before: Callable[[], None] = lambda: None,
) -> Encoder:
    """`before` is called only if the encoder has yet to be prepared, and may refuse the job."""
    source = encoder_source(choice)
    # The integer graph is checked on one kind of processor, and GPUs run the float one.
    key = repr((FORMAT, source.fingerprint(), platform.machine(), gpu_provider() is None))
    folder = cache_home() / "encoders" / hashlib.sha256(key.encode()).hexdigest()[:16]
    manifest = Manifest.read(folder)
    if manifest is None:
        before()
        manifest = _prepare_once(source, folder, progress)
    return _open(folder, manifest)


@lru_cache(maxsize=1)
def _open(folder: Path, manifest: Manifest) -> Encoder:
    return SiglipEncoder(folder, manifest)


def _prepare_once(source: ModelSource, folder: Path, progress: Progress) -> Manifest:
    # Imported here: a search with a prepared encoder should not wait for these.
    from filelock import FileLock

    from vidwhen.encoders.siglip.prepare import prepare

    aside = folder.with_suffix(".part")
    try:
        folder.parent.mkdir(parents=True, exist_ok=True)
        with FileLock(folder.with_suffix(".lock")):
            if manifest := Manifest.read(folder):
                return manifest  # another process prepared it while this one waited
            checkpoint = source.fetch()
            for leftover in (aside, folder):
                shutil.rmtree(leftover, ignore_errors=True)
            try:
                aside.mkdir()
                manifest = prepare(source.name, checkpoint, aside, progress)
                aside.rename(folder)
            finally:
                shutil.rmtree(aside, ignore_errors=True)
            return manifest
    except OSError as error:
        raise write_error(folder.parent, error) from error
