"""NumPy's files, read from several threads and never through pickle, and arrays in the cache."""

import threading
import zipfile
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np
from numpy.lib.npyio import NpzFile
from numpy.typing import NDArray

from vidwhen.core.errors import VidwhenError
from vidwhen.core.files import atomic_write

# NumPy parses an array's header with `ast`, which in Python 3.11 now and then raises SystemError
# when two threads are in it at once.
_PARSING = threading.Lock()


def open_numpy(path: Path) -> Any:
    """An npy file as a memory map, or an npz archive to give to `unpack`."""
    with _PARSING:
        return np.load(path, mmap_mode="r", allow_pickle=False)


def unpack(archive: NpzFile, name: str) -> NDArray[Any]:
    with _PARSING:
        return archive[name]


def read_archive(path: Path, names: Iterable[str]) -> list[NDArray[Any]]:
    with path.open("rb") as file, NpzFile(file, allow_pickle=False) as archive:
        return [unpack(archive, name) for name in names]


def read_cached(path: Path, *names: str) -> list[NDArray[Any]] | None:
    """None if the archive is missing or damaged, so that it is made again."""
    with suppress(OSError, ValueError, KeyError, EOFError, NotImplementedError, zipfile.BadZipFile):
        return read_archive(path, names)
    return None


def write_cached(path: Path, **arrays: Any) -> None:
    with atomic_write(path, make_folder=True) as file:
        np.savez(file, **arrays)


def offer_to_cache(path: Path, **arrays: Any) -> None:
    """For what is soon made again, so that a cache that cannot be written costs only time."""
    with suppress(VidwhenError):
        write_cached(path, **arrays)
