"""Knowing a file by its content, without reading a large one twice."""

import hashlib
import os
import re
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Self

from vidwhen.core.errors import VidwhenError, read_error
from vidwhen.core.files import atomic_write, cache_home, require_file
from vidwhen.core.progress import Advance, Progress

_ALWAYS_READ_BYTES = 8 << 20  # hashing this much takes a hundredth of a second
_BLOCK_BYTES, _LIKENESS_BYTES = 1 << 22, 1 << 16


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
    stamp = file_stamp(require_file(path))
    if is_large(stamp[0]):
        with suppress(OSError, ValueError):
            if re.fullmatch("[0-9a-f]{64}", digest := _note(path, stamp).read_text("ascii")):
                return FileFingerprint(path, digest, stamp)
    with HashingFile(path) as file, progress(f"Reading {path.name}", stamp[0]) as advance:
        return file.finish(advance)


def file_stamp(status: os.stat_result) -> tuple[int, ...]:
    return status.st_size, status.st_mtime_ns, status.st_ctime_ns, status.st_ino


def is_large(size: int) -> bool:
    """Only such a file's digest is remembered, and only such a file is worth reading just once."""
    return size > _ALWAYS_READ_BYTES


def is_large_and_new(path: Path) -> bool:
    """False if it may have been hashed before, here or under another name."""
    stamp = file_stamp(require_file(path))
    if not is_large(stamp[0]) or _note(path, stamp).exists():
        return False
    return not _likeness_note(path, stamp[0]).exists()


class HashingFile:
    """A file for FFmpeg to read, which hashes the bytes as they pass."""

    def __init__(self, path: Path) -> None:
        self.path, self.stamp = path, file_stamp(require_file(path))
        self.name = str(path)  # FFmpeg takes its ending for a hint
        self._digest, self.hashed, self._following = hashlib.sha256(), 0, False
        with _reading(path):
            self._file = path.open("rb", buffering=0)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._file.close()

    @property
    def key(self) -> str:
        """Stands for the digest until that is known."""
        return _note(self.path, self.stamp).name

    def from_start(self) -> Self:
        """While a header is read, a jump may be to an index at the far end, and not for good."""
        self._following = False
        self._file.seek(0)
        return self

    def follow(self) -> None:
        """From now on, what FFmpeg jumps over is read and hashed on the way."""
        self._following = True

    def seek(self, offset: int, whence: int = os.SEEK_SET) -> int:
        return self._file.seek(offset, whence)

    def tell(self) -> int:
        return self._file.tell()

    def read(self, size: int) -> bytes:
        with _reading(self.path):
            place = self._file.tell()
            if self._following and place > self.hashed:
                self._hash_to(place, lambda _: None)
                self._file.seek(place)
            block = self._file.read(size)
        if place <= self.hashed < place + len(block):
            self._digest.update(memoryview(block)[self.hashed - place :])
            self.hashed = place + len(block)
        return block

    def check_unchanged(self) -> None:
        FileFingerprint(self.path, "", self.stamp).check_unchanged()

    def finish(self, advance: Advance) -> FileFingerprint:
        """Reads whatever is left. `advance` counts those bytes."""
        with _reading(self.path):
            self._hash_to(self.stamp[0], advance)
        self.check_unchanged()
        digest, size = self._digest.hexdigest(), self.stamp[0]
        if is_large(size):
            for note in (_note(self.path, self.stamp), _likeness_note(self.path, size)):
                with atomic_write(note, make_folder=True) as file:
                    file.write(digest.encode())
        return FileFingerprint(self.path, digest, self.stamp)

    def _hash_to(self, place: int, advance: Advance) -> None:
        self._file.seek(self.hashed)
        while block := self._file.read(min(_BLOCK_BYTES, max(place - self.hashed, 0))):
            self._digest.update(block)
            self.hashed += len(block)
            advance(len(block))


@contextmanager
def _reading(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise read_error(path, error) from error


def _note(path: Path, stamp: tuple[int, ...]) -> Path:
    key = hashlib.sha256(repr((os.fsencode(path.resolve()), stamp)).encode()).hexdigest()
    return cache_home() / "hashes" / key[:32]


def _likeness_note(path: Path, size: int) -> Path:
    """The same for every copy of a file, and seldom for another. It is never taken for proof."""
    with _reading(path), path.open("rb") as file:
        file.seek(size // 2)
        key = hashlib.sha256(b"%d:" % size + file.read(_LIKENESS_BYTES)).hexdigest()
    return cache_home() / "hashes" / f"like-{key[:32]}"
