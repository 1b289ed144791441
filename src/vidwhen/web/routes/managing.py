"""What the library holds, choosing folders, and forgetting."""

import os
import string
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from fastapi import APIRouter
from pydantic import BaseModel

from vidwhen.core.errors import NotInLibrary, VidwhenError, read_error
from vidwhen.core.files import caseless
from vidwhen.media.kinds import is_recording
from vidwhen.web.schemas import Json, LocalPath, VideoId, WorkspaceDep, typed_path

router = APIRouter(tags=["The library"])

_MOST_FOLDERS, _MOST_UNREAD = 2000, 100
_MOUNT_FOLDERS = ("/Volumes", "/media", "/run/media", "/mnt")


@dataclass(frozen=True)
class Versions:
    """Each changes whenever that part of the library does."""

    library: str
    """Its videos, its labels and the choice of model."""
    lists: str


@dataclass(frozen=True)
class HeldFolder:
    """`depth` is 0 for one that was added, and more for those within it."""

    path: str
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
class Holdings:
    """The library's folders, and what is left to index. Long lists are cut short."""

    folders: list[HeldFolder]
    unfinished: int
    unread: list[UnreadFile]


@dataclass(frozen=True)
class Listing:
    """A folder on the server's machine. `places` are the home folder and the drives."""

    path: str
    parent: str | None
    folders: list[str]
    more: bool
    recordings: int
    places: list[str]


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
    return Versions(f"{work.started}.{library.version()}", str(library.list_store.version()))


@router.get("/holdings", response_model=Holdings)
def holdings(work: WorkspaceDep) -> Json:
    """The library's folders as a tree, and the files that indexing has not finished."""
    counts = {Path(folder): count for folder, count in work.library.folders().items()}
    root = work.uploads.root
    if copies := [counts.pop(folder) for folder in list(counts) if folder.parent == root]:
        counts[root] = sum(copies)
    folders = [
        HeldFolder(str(path), count, sum(up in counts for up in path.parents), path == root)
        for path, count in counts.items()
    ]
    folders = sorted(folders, key=lambda folder: folder.depth)[:_MOST_FOLDERS]
    folders.sort(key=lambda folder: Path(caseless(folder.path)).parts)
    unfinished = work.unfinished()
    paths = [path for path, digest in unfinished.items() if not digest][:_MOST_UNREAD]
    unread = [UnreadFile(p, os.path.basename(p), work.uploads.holds(p)) for p in paths]
    count = len({digest or path for path, digest in unfinished.items()})
    return Json(asdict(Holdings(folders, count, unread)))


@router.get("/folders", response_model=Listing)
def browse(path: LocalPath = "~") -> Json:
    """The folders in a folder on the server's machine, to choose from."""
    folder = typed_path(path)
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

    Its labels, and its moments in lists, are kept. During indexing, the answer is 409.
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


@router.post("/prune")
def prune(work: WorkspaceDep, pruning: Pruning) -> dict[str, int]:
    """As `vidwhen prune --json`."""
    work.library.require_idle()
    return work.library.prune(unplugged=pruning.unplugged)
