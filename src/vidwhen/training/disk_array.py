"""Arrays of one shape, kept on disk, so that a dataset need not fit in memory."""

import math
import tempfile
import threading
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from vidwhen.core.errors import write_error
from vidwhen.core.files import cache_home


class DiskArray:
    """Its file has no name, and goes when the shelf is closed or the process dies."""

    def __init__(self) -> None:
        self._shape: tuple[int, ...] = ()
        self._count, self._busy = 0, threading.Lock()
        try:
            cache_home().mkdir(parents=True, exist_ok=True)
            # Not the system's temporary folder, which is often memory.
            self._file = tempfile.TemporaryFile(dir=cache_home(), buffering=0)  # noqa: SIM115
        except OSError as error:
            raise write_error(cache_home(), error) from error

    def add(self, array: NDArray[np.float32]) -> int:
        """Returns the array's place."""
        with self._busy:
            self._shape, rest = array.shape, memoryview(array.tobytes())
            try:
                self._file.seek(self._count * array.nbytes)
                while rest:
                    rest = rest[self._file.write(rest) :]
            except OSError as error:
                raise write_error(cache_home(), error) from error
            self._count += 1
            return self._count - 1

    def take(self, places: Sequence[int]) -> NDArray[np.float32]:
        arrays = np.empty((len(places), *self._shape), np.float32)
        size = math.prod(self._shape) * arrays.itemsize
        with self._busy:
            for array, place in zip(arrays, places, strict=True):
                self._file.seek(place * size)
                self._file.readinto(array.data)
        return arrays

    def close(self) -> None:
        self._file.close()
