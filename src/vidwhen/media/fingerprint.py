"""Knowing a file by its content, without reading a large one twice."""

import hashlib
import os
import re
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from vidwhen.core.errors import VidwhenError, read_error
from vidwhen.core.files import atomic_write, cache_home, require_file
from vidwhen.core.progress import Progress

_ALWAYS_READ_BYTES = 32 << 20  # hashing this much is about as quick as looking it up
_BLOCK_BYTES = 1 << 22


@dataclass(frozen=True)
class FileFingerprint:
    """A file's content hash, and the stamp that it had when it was hashed."""

    path: Path
    digest: str
    """SHA-256 of the whole file. Samples would miss an edit to constant-size frames."""
    stamp: tuple[int, ...]

    def check_unchanged(self) -> None:
        # Size and modification time only: a change of owner or tags is harmless.
        if file_stamp(require_file(self.path))[:2] != self.stamp[:2]:
            raise VidwhenError(
                f"{self.path}: changed while it was being read. Wait until it is fully written."
            )


def fingerprint_file(path: Path, progress: Progress) -> FileFingerprint:
    status = require_file(path)
    stamp = file_stamp(status)
    key = hashlib.sha256(repr((os.fsencode(path.resolve()), stamp)).encode()).hexdigest()
    note = cache_home() / "hashes" / key[:32]
    worth_noting = status.st_size > _ALWAYS_READ_BYTES
    if worth_noting:
        with suppress(OSError, ValueError):
            if re.fullmatch("[0-9a-f]{64}", digest := note.read_text("ascii")):
                return FileFingerprint(path, digest, stamp)

    fingerprint = FileFingerprint(path, _hash(path, status.st_size, progress), stamp)
    fingerprint.check_unchanged()
    if worth_noting:
        with atomic_write(note, make_folder=True) as file:
            file.write(fingerprint.digest.encode())
    return fingerprint


def file_stamp(status: os.stat_result) -> tuple[int, ...]:
    return status.st_size, status.st_mtime_ns, status.st_ctime_ns, status.st_ino


def _hash(path: Path, size: int, progress: Progress) -> str:
    digest = hashlib.sha256()
    try:
        with path.open("rb") as file, progress(f"Reading {path.name}", size) as advance:
            while block := file.read(_BLOCK_BYTES):
                digest.update(block)
                advance(len(block))
    except OSError as error:
        raise read_error(path, error) from error
    return digest.hexdigest()
