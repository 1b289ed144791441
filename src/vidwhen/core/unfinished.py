"""Files and folders that are still being made, and clearing those that a killed run left.

Each has a lock file beside it. The system lets go of a lock when its process dies, so what has no
held lock has no maker.
"""

import os
import re
import secrets
import shutil
import tempfile
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from functools import lru_cache
from pathlib import Path

_NAME = re.compile(r"(\.vidwhen-[0-9a-f]{16})\.(part|lock)")
_SWEEP_EVERY_SECONDS = 60
_TRIES = 3


@contextmanager
def unfinished(folder: Path) -> Iterator[Path]:
    """A new name in `folder`. Whatever has that name when the block ends is removed."""
    _sweep(folder, time.monotonic() // _SWEEP_EVERY_SECONDS)
    with ExitStack() as stack:
        # Without locks, nothing there is ever swept. Any other fault shows on writing.
        with suppress(OSError, NotImplementedError):
            for _ in range(_TRIES):
                path = folder / f".vidwhen-{secrets.token_hex(8)}.part"
                with suppress(TimeoutError):  # a sweep saw the new lock before it was held
                    stack.enter_context(_claim(path))
                    break
        try:
            yield path
        finally:
            _remove(path)


@contextmanager
def scratch_folder() -> Iterator[Path]:
    """A private, temporary folder."""
    with unfinished(Path(tempfile.gettempdir())) as folder:
        folder.mkdir(0o700)
        yield folder


@contextmanager
def _claim(path: Path) -> Iterator[None]:
    from filelock import FileLock  # a search that writes nothing should not wait for this

    os.stat(path.parent)  # filelock would make a missing folder
    lock = FileLock(path.with_suffix(".lock"), thread_local=False)
    lock.acquire(timeout=0)
    try:
        yield
    finally:
        lock.release()
        _remove(Path(lock.lock_file))


@lru_cache(maxsize=256)
def _sweep(folder: Path, period: float) -> None:
    """Once a period, so that writing many files does not list their folder for each."""
    with suppress(OSError):
        for stem in {own[1] for own in map(_NAME.fullmatch, os.listdir(folder)) if own}:
            with suppress(OSError, NotImplementedError), _claim(path := folder / f"{stem}.part"):
                _remove(path)


def _remove(path: Path) -> None:
    with suppress(OSError):
        if path.is_dir() and not path.is_symlink():
            shutil.rmtree(path, ignore_errors=True)
        else:
            path.unlink()
