"""Whether a path still holds the recording that was indexed there."""

import hashlib
import os
from functools import lru_cache
from typing import NamedTuple

COLUMNS = "path, digest, size, modified, changed, sample"
"""Of `files`, in the order of `StoredFile`."""

_READ_WHOLE_BYTES = 8 << 20
_BLOCKS, _BLOCK_BYTES = 16, 1 << 16


class StoredFile(NamedTuple):
    """What the library knows of a file. Release 0.1 did not record the last two."""

    path: bytes
    digest: str
    size: int
    modified: int
    changed: int | None
    sample: str | None


def is_there(file: StoredFile) -> bool:
    """A file with other dates may only have been copied or touched, so its content decides."""
    try:
        status = os.stat(file.path)
    except OSError:
        return False
    if status.st_size != file.size:
        return False
    if status.st_mtime_ns == file.modified and file.changed in (None, status.st_ctime_ns):
        return True
    known = file.digest if file.size <= _READ_WHOLE_BYTES else file.sample
    dates = (status.st_mtime_ns, status.st_ctime_ns)
    return known is not None and known == _remembered_hash(file.path, file.size, dates)


def sample_of(path: bytes, size: int) -> str | None:
    """What tells a large file from another of its size, without reading it all."""
    return _hash(path, size) if size > _READ_WHOLE_BYTES else None


@lru_cache(maxsize=4096)
def _remembered_hash(path: bytes, size: int, dates: tuple[int, int]) -> str | None:
    return _hash(path, size)


def _hash(path: bytes, size: int) -> str | None:
    try:
        with open(path, "rb") as file:
            if size <= _READ_WHOLE_BYTES:
                return hashlib.file_digest(file, "sha256").hexdigest()
            digest = hashlib.sha256()
            for block in range(_BLOCKS):
                file.seek((size - _BLOCK_BYTES) * block // (_BLOCKS - 1))
                digest.update(file.read(_BLOCK_BYTES))
            return digest.hexdigest()
    except OSError:
        return None
