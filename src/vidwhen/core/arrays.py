"""Reading NumPy's files from several threads, and never through pickle."""

import threading
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import numpy as np
from numpy.lib.npyio import NpzFile
from numpy.typing import NDArray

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
