"""The work of indexing that reads media. It runs in other processes, and never opens the library.

Each task takes `emit`, to which it hands its results and its progress as they come.
"""

import warnings
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from vidwhen.core.errors import VidwhenError, VidwhenWarning
from vidwhen.core.lines import Line
from vidwhen.core.progress import silent
from vidwhen.core.video import VideoInfo
from vidwhen.features.cache import FeatureCache, Part
from vidwhen.features.identity import Identity, identify
from vidwhen.features.quality import quality_named
from vidwhen.library.store import LibraryError

Emit = Callable[[Any], None]
Task = Callable[..., None]


@dataclass(frozen=True)
class Examined:
    digest: str
    info: VideoInfo
    recorded: float | None
    subtitles: list[Line]


@dataclass(frozen=True)
class Encoded:
    number: int
    part: Part
    fresh: bool
    """False if `find` had cached it."""


def examine(emit: Emit, path: Path, stamp: tuple[int, int]) -> None:
    from vidwhen.media.embedded import embedded_subtitles, recorded_at
    from vidwhen.media.probe import probe_recording

    info = probe_recording(path)  # first, so that a bad file is refused without reading it all
    digest = identify(path, silent).digest
    emit(Examined(digest, info, recorded_at(path), embedded_subtitles(path, info.origin)))
    Identity(path, digest, stamp).check_unchanged()


def encode(
    emit: Emit,
    identity: Identity,
    info: VideoInfo,
    numbers: Sequence[int],
    made_by: tuple[str, str],
    quality: str,
) -> None:
    """`made_by` is the encoder's name and id. Emits `Encoded`, and seconds of progress."""
    from vidwhen.encoders.load import load_encoder
    from vidwhen.features.encode import encode_parts

    try:
        encoder = load_encoder(made_by[0])
    except VidwhenError as error:
        raise LibraryError(str(error)) from error
    if encoder.manifest.id != made_by[1]:
        raise LibraryError(
            f"{made_by[0]}: has other weights on a worker. Give every node the same."
        )

    def keep(number: int, part: Part) -> None:
        identity.check_unchanged()
        emit(Encoded(number, part, fresh=True))

    cache, missing = FeatureCache(identity.digest, encoder.manifest, quality_named(quality)), []
    for number in numbers:
        if part := cache.read_part(number):
            emit(Encoded(number, part, fresh=False))
        else:
            missing.append(number)
    encode_parts(identity.path, info, missing, encoder, quality_named(quality), keep, emit)


def listen(emit: Emit, identity: Identity, info: VideoInfo) -> None:
    """Emits seconds of progress, and then the list of lines."""
    from vidwhen.features.speech import transcribe

    lines = transcribe(identity.path, identity.digest, info, emit)
    identity.check_unchanged()
    emit(lines)


def perform(task: Task, arguments: tuple[Any, ...], emit: Emit) -> None:
    """Warnings and errors are emitted too, for the indexer to give."""
    with warnings.catch_warnings(record=True, action="always") as caught:
        try:
            task(emit, *arguments)
        except VidwhenError as error:
            emit(error)
        except Exception as error:  # a fault on one strange file must not stop the rest
            emit(Unexpected(f"{type(error).__name__}: {error}"))
    for warning in caught or []:
        if warning.category is VidwhenWarning:
            emit(warning.message)


class Unexpected(Exception):
    """Stands for an error that might not survive pickling."""
