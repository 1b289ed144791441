"""Finding the prepared form of an encoder, and preparing it on first use."""

import json
import os
from collections.abc import Callable
from contextlib import suppress
from functools import lru_cache, partial
from pathlib import Path

from vidwhen.core.progress import Progress, silent
from vidwhen.encoders.base import Encoder
from vidwhen.encoders.siglip.encoder import FORMAT, MANIFEST, Manifest, SiglipEncoder
from vidwhen.encoders.siglip.source import ENCODER
from vidwhen.runtime.download import ModelSource, find_source
from vidwhen.runtime.integrity import CHECKSUMS, is_intact, seal
from vidwhen.runtime.prepared import prepare_once, prepared_folder


def encoder_source(choice: str | os.PathLike[str] | None) -> ModelSource:
    return find_source(choice, ENCODER)


def encoder_folder(source: ModelSource) -> Path:
    """Where its prepared form is, or will be."""
    folder = prepared_folder("encoders", source, FORMAT)
    if not (folder / CHECKSUMS).exists():
        _seal_if_untouched(folder)
    return folder


def load_encoder(
    choice: str | os.PathLike[str] | None = None,
    progress: Progress = silent,
    before: Callable[[], None] = lambda: None,
) -> Encoder:
    """`before` is called only if the encoder has yet to be prepared, and may refuse the job."""
    source = encoder_source(choice)
    folder = encoder_folder(source)
    if not is_intact(folder):
        before()
        # Imported here: a search with a prepared encoder should not wait for it.
        from vidwhen.encoders.siglip.prepare import prepare

        _open.cache_clear()  # lets go of the damaged files
        prepare_once(folder, source, partial(prepare, source.name, progress=progress), progress)
    return _open(folder, Manifest.read(folder))


@lru_cache(maxsize=1)
def _open(folder: Path, manifest: Manifest) -> Encoder:
    return SiglipEncoder(folder, manifest)


def _seal_if_untouched(folder: Path) -> None:
    """Release 0.1 recorded only sizes, last of all. Its work is kept, as users may be offline."""
    with suppress(OSError, ValueError, KeyError, TypeError, AttributeError):
        finished = (folder / MANIFEST).stat().st_mtime_ns
        sizes = json.loads((folder / MANIFEST).read_bytes())["sizes"]
        files = [((folder / name).stat(), size) for name, size in sizes.items()]
        if all(file.st_size == size and file.st_mtime_ns <= finished for file, size in files):
            seal(folder)
