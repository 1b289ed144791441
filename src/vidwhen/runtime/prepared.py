"""The form of a model that runs here: made once from its checkpoint, and again if damaged."""

import hashlib
import platform
import shutil
from collections.abc import Callable
from pathlib import Path

from vidwhen.core.errors import write_error
from vidwhen.core.files import cache_home
from vidwhen.core.progress import Progress
from vidwhen.runtime.download import ModelSource
from vidwhen.runtime.integrity import is_intact, seal
from vidwhen.runtime.onnx import gpu_provider

Prepare = Callable[[Path, Path], object]
"""Fills an empty folder, its second argument, from a checkpoint's folder.

It must close every session that it opens: Windows will not move a file that is in use.
"""


def prepared_folder(shelf: str, source: ModelSource, version: int) -> Path:
    """Where the model is, or will be, under the cache's folder `shelf`."""
    # The integer graph is checked on one kind of processor, and GPUs run the float one.
    key = repr((version, source.fingerprint(), platform.machine(), gpu_provider() is None))
    return cache_home() / shelf / hashlib.sha256(key.encode()).hexdigest()[:16]


def prepare_once(folder: Path, source: ModelSource, prepare: Prepare, progress: Progress) -> None:
    """Call it unless `is_intact(folder)`. Of several processes, one works and the rest wait."""
    from filelock import FileLock  # a search with a prepared model should not wait for this

    aside = folder.with_suffix(".part")
    try:
        folder.parent.mkdir(parents=True, exist_ok=True)
        with FileLock(folder.with_suffix(".lock")):
            if is_intact(folder):
                return
            checkpoint = source.fetch(progress)
            for leftover in (aside, folder):
                shutil.rmtree(leftover, ignore_errors=True)
            try:
                aside.mkdir()
                prepare(checkpoint, aside)
                seal(aside)
                aside.rename(folder)
            finally:
                shutil.rmtree(aside, ignore_errors=True)
    except OSError as error:
        raise write_error(folder.parent, error) from error
