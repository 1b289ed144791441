"""Finding the prepared form of an encoder, and preparing it on first use."""

import os
from collections.abc import Callable
from functools import lru_cache, partial
from pathlib import Path

from vidwhen.core.progress import Progress, silent
from vidwhen.encoders.base import Encoder
from vidwhen.encoders.siglip.encoder import FORMAT, Manifest, SiglipEncoder
from vidwhen.encoders.siglip.source import ENCODER
from vidwhen.runtime.download import ModelSource, find_source
from vidwhen.runtime.integrity import is_intact
from vidwhen.runtime.prepared import prepare_once, prepared_folder


def encoder_source(choice: str | os.PathLike[str] | None) -> ModelSource:
    return find_source(choice, ENCODER)


def encoder_folder(source: ModelSource) -> Path:
    """Where its prepared form is, or will be."""
    return prepared_folder("encoders", source, FORMAT)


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
