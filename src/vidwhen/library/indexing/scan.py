"""Going through folders for recordings."""

import os
import stat
from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path

from vidwhen.core.errors import VidwhenError, read_error
from vidwhen.media.kinds import is_recording
from vidwhen.speech.subtitles import SUBTITLE_ENDINGS, match_sidecars, sidecars_in

_SYSTEM_FOLDERS = {"$RECYCLE.BIN", "System Volume Information", "lost+found", "@eaDir"}


@dataclass(frozen=True)
class Entry:
    path: str
    size: int
    modified: int
    inode: str
    root: str
    sidecars: tuple[Path, ...]
    sidecar_stamp: str
    """Changes when any of them does."""

    @property
    def key(self) -> bytes:
        return os.fsencode(self.path)

    @property
    def volume(self) -> str:
        folder = os.path.dirname(os.path.realpath(self.path))
        while not os.path.ismount(folder) and folder != os.path.dirname(folder):
            folder = os.path.dirname(folder)
        return folder


@dataclass
class Scan:
    entries: dict[str, Entry] = field(default_factory=dict)
    failed: dict[str, str] = field(default_factory=dict)
    ignored: int = 0
    """Files that are hidden, or not named like recordings."""


def scan(roots: Iterable[Path]) -> Scan:
    """A file that is named is taken whatever its name. Links are followed, each folder once."""
    found, seen = Scan(), set[str]()
    beside = cache(sidecars_in)
    for root in roots:
        if not os.path.isdir(root):
            _add(found, str(root), str(root.parent), beside(root.parent).get(root.name, []))
            continue
        # Links last, so that a folder is known by its own name where it has one.
        folders, links = [str(root)], list[str]()
        while folders or links:
            folder = (folders or links).pop()
            if (real := os.path.realpath(folder)) not in seen:
                seen.add(real)
                for inner in _read_folder(found, folder, str(root)):
                    (links if os.path.islink(inner) else folders).append(inner)
    return found


def _read_folder(found: Scan, folder: str, root: str) -> list[str]:
    """Returns the folders in it."""
    try:
        with os.scandir(folder) as listing:
            items = sorted(listing, key=lambda item: item.name)
    except OSError as error:
        found.failed[folder] = str(read_error(folder, error))
        return []
    inner = []
    sidecars = match_sidecars(item.name for item in items if not item.name.startswith("."))
    for item in items:
        if item.name.startswith(".") or item.name in _SYSTEM_FOLDERS:
            found.ignored += 1
        elif os.path.isdir(item):
            inner.append(item.path)
        elif is_recording(item.name):
            _add(found, item.path, root, [Path(folder, n) for n in sidecars.get(item.name, [])])
        else:
            found.ignored += not item.name.lower().endswith(SUBTITLE_ENDINGS)
    return inner[::-1]


def _add(found: Scan, path: str, root: str, sidecars: list[Path]) -> None:
    try:
        status = os.stat(path)
        if not stat.S_ISREG(status.st_mode):
            raise VidwhenError(f"{path}: is a pipe or a device. Save it to a file first.")
    except FileNotFoundError:
        found.failed[path] = f"{path}: no such file or folder. Check the path, and its drive."
    except OSError as error:
        found.failed[path] = str(read_error(path, error))
    except VidwhenError as error:
        found.failed[path] = str(error)
    else:
        stamp = " ".join(map(_stamp, sidecars))
        own = (status.st_size, status.st_mtime_ns, str(status.st_ino))
        found.entries[path] = Entry(path, *own, root, tuple(sidecars), stamp)


def _stamp(path: Path) -> str:
    try:
        status = path.stat()
    except OSError:
        return "?"
    return f"{status.st_size}:{status.st_mtime_ns}"
