"""Noticing that a folder's files are no longer what was written."""

import json
import os
import time
import zlib
from contextlib import suppress
from pathlib import Path

CHECKSUMS = "checksums.json"
_LAST_CHECK = "last-check.txt"
_DAY_SECONDS = 86_400
_BLOCK_BYTES = 1 << 20


def seal(folder: Path) -> None:
    """Put the folder's files safely on the disk, and record their checksums."""
    files = _files(folder)
    for path in files:
        with path.open("ab") as file:  # Windows flushes only what is open for writing
            os.fsync(file.fileno())
    state = _state(files)
    (folder / CHECKSUMS).write_text(json.dumps({path.name: _crc(path) for path in files}))
    (folder / _LAST_CHECK).write_text(state)


def is_intact(folder: Path, *, thorough: bool = False) -> bool:
    """Whether a sealed folder is unchanged.

    Reading it all takes longer than a search, so that is done only when a file has been touched,
    and once a day for damage that the file system knows nothing of.
    """
    try:
        checksums = json.loads((folder / CHECKSUMS).read_bytes())
        files = [folder / name for name in checksums]
        state = _state(files)
        with suppress(OSError):
            if not thorough and (folder / _LAST_CHECK).read_bytes() == state.encode():
                return True
        intact = bool(files) and all(_crc(path) == checksums[path.name] for path in files)
    except (OSError, ValueError, TypeError):
        return False
    with suppress(OSError):  # on a read-only disk, it is read in full each time
        (folder / _LAST_CHECK).write_text(state if intact else "")
    return intact


def _files(folder: Path) -> list[Path]:
    return sorted(path for path in folder.iterdir() if path.name not in (CHECKSUMS, _LAST_CHECK))


def _state(files: list[Path]) -> str:
    marks = [(own.st_size, own.st_mtime_ns, own.st_ctime_ns) for own in map(os.stat, files)]
    return repr((int(time.time() // _DAY_SECONDS), marks))


def _crc(path: Path) -> int:
    crc = 0
    with path.open("rb", buffering=0) as file:
        while block := file.read(_BLOCK_BYTES):
            crc = zlib.crc32(block, crc)
    return crc
