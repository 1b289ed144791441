"""Going through folders for recordings."""

import os
import re
import stat
from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, field, replace
from functools import cache
from pathlib import Path

from vidwhen.core.errors import VidwhenError, read_error
from vidwhen.library.indexing.twins import proxies_and_originals
from vidwhen.media.kinds import is_raw, is_recording
from vidwhen.speech.subtitles import SUBTITLE_ENDINGS, match_sidecars, sidecars_in

# Why a file or folder is passed over: its key in the report, and its words.
REASONS = {
    "hidden": "hidden",
    "other": "not named like recordings",
    "deleted": "recycle bins and snapshots",
    "caches": "folders of previews and renders",
    "proxies": "proxies of indexed files",
    "raw": "raw files with a proxy",
    "removed": "removed earlier, until you name them",
}
_FOLDERS = {
    "deleted": re.compile(
        r"(?i:\$recycle\.bin|[#@]recycle|[#~]snapshots?|@recently-snapshot|@sharesnap)"
        r"|RECYCLE[RD]|@GMT-[\d.-]+|Network Trash Folder|System Volume Information|lost\+found"
    ),
    "caches": re.compile(
        r"@eaDir|@__thumb|@Transcode|__MACOSX"  # network drives, archives
        r"|Adobe Premiere (Pro|Elements) ((Video|Audio) Previews|Preview Files)|.*\.PRV"
        r"|Media Cache( Files)?|Adobe After Effects Disk Cache.*|.*\.lrdata"
        r"|(Audio )?Render Files|Analysis Files"  # Final Cut
        r"|CacheClip|OptimizedMedia|BL_proxy"  # Resolve, Blender
    ),
}


@dataclass(frozen=True)
class Entry:
    """A file to index."""

    path: str
    size: int
    modified: int
    inode: str
    root: str
    sidecars: tuple[Path, ...]
    sidecar_stamp: str
    """Changes when any of them does."""
    changed: int | None = field(default=None, compare=False)
    """Its ctime. Some network drives make one up, so it does not tell two entries apart."""

    @property
    def key(self) -> bytes:
        return os.fsencode(self.path)

    def with_sidecars(self, more: Iterable[Path]) -> "Entry":
        sidecars = (*self.sidecars, *more)
        return replace(self, sidecars=sidecars, sidecar_stamp=" ".join(map(_stamp, sidecars)))


@dataclass
class Scan:
    """What is in the folders."""

    entries: dict[str, Entry] = field(default_factory=dict)
    failed: dict[str, str] = field(default_factory=dict)
    passed_over: Counter[str] = field(default_factory=Counter)
    """By the keys of `REASONS`. A folder counts as one."""

    @property
    def ignored(self) -> int:
        return self.passed_over.total()


def scan(roots: Sequence[Path], removed: Collection[str] = (), avoid: Iterable[Path] = ()) -> Scan:
    """A file that is named is taken whatever its name. Links are followed, each folder once.

    What was `removed` is passed over and counted. The folders to `avoid` hold no user's files.
    """
    found, named = Scan(), set[str]()
    seen = {os.path.realpath(folder) for folder in avoid if folder not in roots}
    beside = cache(sidecars_in)
    for root in roots:
        if not os.path.isdir(root):
            named.add(str(root))
            _add(found, str(root), str(root.parent), beside(root.parent).get(root.name, []))
            continue
        # Links last, so that a folder is known by its own name where it has one.
        folders, links = [str(root)], list[str]()
        while folders or links:
            folder = (folders or links).pop()
            if (real := os.path.realpath(folder)) not in seen:
                seen.add(real)
                for inner in _read_folder(found, folder, str(root), removed):
                    (links if os.path.islink(inner) else folders).append(inner)
    _pass_over_twins(found, named)
    return found


def _pass_over_twins(found: Scan, named: set[str]) -> None:
    entries = found.entries
    twins = {}
    for proxy, original in proxies_and_originals(entries).items():
        if is_raw(original):  # which cannot be decoded
            twins[original] = "raw"
        elif entries[original].size and {*entries[proxy].sidecars} <= {*entries[original].sidecars}:
            twins[proxy] = "proxies"
    for path in twins.keys() - named:
        del entries[path]
        found.passed_over[twins[path]] += 1


def _read_folder(found: Scan, folder: str, root: str, removed: Collection[str]) -> list[str]:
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
        if item.name.startswith("."):
            found.passed_over["hidden"] += 1
        elif item.path in removed:
            found.passed_over["removed"] += 1
        elif os.path.isdir(item):
            reasons = [reason for reason, names in _FOLDERS.items() if names.fullmatch(item.name)]
            found.passed_over.update(reasons)
            if not reasons:
                inner.append(item.path)
        elif is_recording(item.name):
            _add(found, item.path, root, [Path(folder, n) for n in sidecars.get(item.name, [])])
        elif not item.name.lower().endswith(SUBTITLE_ENDINGS):
            found.passed_over["other"] += 1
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
        stamp = (status.st_size, status.st_mtime_ns, str(status.st_ino))
        entry = Entry(path, *stamp, root, (), "", status.st_ctime_ns)
        found.entries[path] = entry.with_sidecars(sidecars)


def _stamp(path: Path) -> str:
    try:
        status = path.stat()
    except OSError:
        return "?"
    return f"{status.st_size}:{status.st_mtime_ns}"
