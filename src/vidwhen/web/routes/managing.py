"""What the library holds, choosing folders, and forgetting."""

import itertools
import os
import string
from collections import Counter
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from fastapi import APIRouter
from pydantic import BaseModel

from vidwhen.core.errors import NotInLibrary, VidwhenError, read_error
from vidwhen.core.files import caseless
from vidwhen.media.kinds import is_recording
from vidwhen.web.schemas import Json, LocalPath, VideoId, WorkspaceDep, typed_path
from vidwhen.web.wording import for_page

router = APIRouter(tags=["The library"])

_MOST_FOLDERS, _MOST_UNREAD = 2000, 100
_MOUNT_FOLDERS = ("/Volumes", "/media", "/run/media", "/mnt")


@dataclass(frozen=True)
class Versions:
    """Each changes whenever that part of the library does."""

    library: str
    """Its videos, its labels and the choice of model."""
    lists: str
    cameras: str


@dataclass(frozen=True)
class HeldFolder:
    """`depth` is 0 for one that was added, and more for those within it."""

    path: str
    name: str
    """As much of the end of its path as tells it from the others."""
    missing: bool
    videos: int
    depth: int
    dropped: bool
    """Whether it holds the copies of dropped files."""


@dataclass(frozen=True)
class UnreadFile:
    """A file that indexing has not reached."""

    path: str
    name: str
    dropped: bool


@dataclass(frozen=True)
class UnreadableFile(UnreadFile):
    """A file on which indexing last failed."""

    error: str


@dataclass(frozen=True)
class LeftOut:
    """A file or a folder that was removed, and that rescans pass over."""

    path: str
    name: str


@dataclass(frozen=True)
class Holdings:
    """The library's folders, and what is left to index. Long lists are cut short."""

    folders: list[HeldFolder]
    unfinished: int
    unread: list[UnreadFile]
    unreadable: list[UnreadableFile]
    left_out: list[LeftOut]
    more: bool
    """Whether folders were left off."""
    fingerprint: str
    """Changes whenever what is indexed does."""


@dataclass(frozen=True)
class Listing:
    """A folder on the server's machine. `places` are the home folder and the drives."""

    path: str
    parent: str | None
    folders: list[str]
    more: bool
    recordings: int
    places: list[str]


class Relocation(BaseModel):
    """The folder that was at `path` is now at `to`."""

    path: LocalPath
    to: LocalPath


class Pruning(BaseModel):
    """With `unplugged`, files whose drive or folder is away are forgotten too."""

    unplugged: bool = False


@router.get("/status")
def status(work: WorkspaceDep) -> dict[str, Any]:
    """As `vidwhen status --json`."""
    return dict(work.library.status())


@router.get("/versions")
def versions(work: WorkspaceDep) -> Versions:
    """A quick way to notice a change, whoever made it."""
    library = work.library
    stores = (library.list_store.version(), library.camera_store.version())
    return Versions(f"{work.started}.{library.version()}", *map(str, stores))


@router.get("/holdings", response_model=Holdings)
def holdings(work: WorkspaceDep) -> Json:
    """The library's folders as a tree, and the files that indexing has not finished."""
    counts = {Path(folder): count for folder, count in work.library.folders().items()}
    root = work.uploads.root
    if copies := [counts.pop(folder) for folder in list(counts) if folder.parent == root]:
        counts[root] = sum(copies)
    depths = {path: sum(up in counts for up in path.parents) for path in counts}
    shown = sorted(counts, key=depths.__getitem__)[:_MOST_FOLDERS]
    names = _short_names(shown) | {root: "Dropped files"}
    folders = [
        HeldFolder(str(p), names[p], not os.path.isdir(p), counts[p], depths[p], p == root)
        for p in shown
    ]
    folders.sort(key=lambda folder: Path(caseless(folder.path)).parts)
    unfinished = work.unfinished()
    paths = [path for path, digest in unfinished.items() if not digest][:_MOST_UNREAD]
    unread = [UnreadFile(p, os.path.basename(p), work.uploads.holds(p)) for p in paths]
    count = len({digest or path for path, digest in unfinished.items()})
    unreadable = [
        UnreadableFile(path, os.path.basename(path), work.uploads.holds(path), for_page(error))
        for path, error in itertools.islice(work.library.unreadable().items(), _MOST_UNREAD)
    ]
    removed = _short_names(list(map(Path, work.library.left_out()[:_MOST_FOLDERS])))
    left_out = [LeftOut(str(path), name) for path, name in removed.items()]
    state = (len(counts) > len(folders), work.library.fingerprint())
    return Json(asdict(Holdings(folders, count, unread, unreadable, left_out, *state)))


def _short_names(paths: list[Path]) -> dict[Path, str]:
    """The fewest last parts that tell each from the others, as cards' folders are all DCIM."""
    tails = Counter(path.parts[-n:] for path in paths for n in range(1, len(path.parts) + 1))

    def name(parts: tuple[str, ...]) -> str:
        shortest = (parts[-n:] for n in range(1, len(parts)) if tails[parts[-n:]] == 1)
        return os.path.join(*next(shortest, parts))

    return {path: name(path.parts) for path in paths}


@router.get("/folders", response_model=Listing)
def browse(path: LocalPath = "~", nearest: bool = False) -> Json:
    """The folders in a folder on the server's machine, to choose from.

    With `nearest`, a folder that has gone gives way to the nearest one above it.
    """
    folder = typed_path(path)
    if nearest:
        folder = next(filter(os.path.isdir, (folder, *folder.parents)), folder)
    try:
        names = [name for name in os.listdir(folder) if not name.startswith(".")]
    except OSError as error:
        raise read_error(folder, error) from error
    inner = sorted(filter(os.path.isdir, (str(folder / name) for name in names)), key=caseless)
    drives = [f"{letter}:\\" for letter in string.ascii_uppercase] if os.name == "nt" else ["/"]
    listing = Listing(
        path=str(folder),
        parent=str(folder.parent) if folder.parent != folder else None,
        folders=inner[:_MOST_FOLDERS],
        more=len(inner) > _MOST_FOLDERS,
        recordings=sum(map(is_recording, names)),
        places=list(filter(os.path.isdir, [os.path.expanduser("~"), *_MOUNT_FOLDERS, *drives])),
    )
    return Json(asdict(listing))


@router.delete("/videos/{id}", status_code=204)
def remove_video(work: WorkspaceDep, id: VideoId) -> None:
    """Take a video out of the library. Only the library's own copy of an upload is deleted.

    A rescan of its folder leaves it out. Its labels, and its moments in lists, are kept.
    During indexing, the answer is 409.
    """
    work.library.recording(id)
    work.library.forget(paths := work.library.paths_of(id))
    work.uploads.delete(paths)


@router.delete("/holdings", status_code=204)
def remove_path(work: WorkspaceDep, path: LocalPath) -> None:
    """Take a folder or a file out of the library. A folder's removal deletes nothing.

    The copy of a dropped video is deleted only if `path` names that very file.
    """
    target = typed_path(path)
    if target == work.uploads.root or target.parent == work.uploads.root:
        raise VidwhenError("These are the only copies of dropped videos. Remove them one by one.")
    copies = [target] * (work.uploads.holds(target) and target.is_file())
    held = [*work.library.every_path(), *work.library.unfinished(), *work.library.unreadable()]
    if not ((known := any(Path(file).is_relative_to(target) for file in held)) or copies):
        raise NotInLibrary(f"{target}: is not in the library.")
    work.library.forget([str(target)] * known)
    work.uploads.delete(copies)


@router.post("/locate")
def locate(work: WorkspaceDep, moved: Relocation) -> dict[str, int]:
    """Follow a folder that was renamed or moved. It counts the files `found` and `missing`."""
    work.library.require_idle()
    return work.library.relocate(typed_path(moved.path), typed_path(moved.to))


@router.post("/prune")
def prune(work: WorkspaceDep, pruning: Pruning) -> dict[str, int]:
    """As `vidwhen prune --json`."""
    work.library.require_idle()
    return work.library.prune(unplugged=pruning.unplugged)
