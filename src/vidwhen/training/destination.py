"""The folder that a model is trained into. What it held stays until the new model is whole."""

import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from filelock import FileLock, Timeout

from vidwhen.core.errors import VidwhenError, warn, write_error
from vidwhen.core.files import atomic_write
from vidwhen.localize.trained.manifest import (
    CURVES,
    HISTORY,
    MANIFEST,
    REPORT,
    SENTENCES,
    UNFINISHED,
    WORD_LIST,
    WORD_TABLE,
)
from vidwhen.localize.trained.private import beside
from vidwhen.localize.trained.taught import TAUGHT

CHECKPOINT = "checkpoint.pt"
TRIALS = "trials"
_LOCK, _STAGED = "training.lock", "staged"


def check_destination(out: Path) -> None:
    try:
        if not out.exists() or (out.is_dir() and not any(out.iterdir())):
            return
        is_model = (out / MANIFEST).is_file() and b"vidwhen_model" in (out / MANIFEST).read_bytes()
    except OSError as error:
        raise write_error(out, error) from error
    if not (is_model or any((out / UNFINISHED / n).exists() for n in (_LOCK, CHECKPOINT, TRIALS))):
        raise VidwhenError(f"{out}: holds something other than a model. Name a new folder.")


def write_beside(out: Path, name: str, text: str) -> None:
    """What must not be shared with the model. The model is whole without it."""
    try:
        with atomic_write(beside(out, name)) as file:
            file.write(text.encode(errors="replace"))
    except VidwhenError as error:
        warn(str(error))


@contextmanager
def staged_output(out: Path) -> Iterator[tuple[Path, Path]]:
    """The checkpoint's path, and a folder whose files replace the model's when the block ends."""
    check_destination(out)
    work, was_there = out / UNFINISHED, out.exists()
    staged, ours = work / _STAGED, False
    try:
        work.mkdir(parents=True, exist_ok=True)
        with FileLock(work / _LOCK, timeout=0):
            ours = True
            shutil.rmtree(staged, ignore_errors=True)
            staged.mkdir()
            yield work / CHECKPOINT, staged
            names = sorted(os.listdir(staged), key=lambda name: name == MANIFEST)
            for name in names:
                (staged / name).replace(out / name)
            for stale in {WORD_LIST, WORD_TABLE, TAUGHT, HISTORY, CURVES, REPORT, SENTENCES} - set(
                names
            ):
                (out / stale).unlink(missing_ok=True)
            (work / CHECKPOINT).unlink(missing_ok=True)
            shutil.rmtree(work / TRIALS, ignore_errors=True)
    except Timeout:
        raise VidwhenError(
            f"{out}: is being trained into already. Wait, or name another."
        ) from None
    except OSError as error:
        raise write_error(out, error) from error
    finally:
        if ours:
            resumable = (work / CHECKPOINT).exists() or (work / TRIALS).exists()
            shutil.rmtree(staged if resumable else work, ignore_errors=True)
            if not was_there:
                with suppress(OSError):
                    out.rmdir()
