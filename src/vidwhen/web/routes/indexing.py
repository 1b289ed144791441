"""Adding footage, and following the work."""

import itertools
import os
import re
import shutil
from dataclasses import asdict
from pathlib import Path
from typing import Annotated, Any

from anyio import to_thread
from fastapi import APIRouter, HTTPException, Request
from pydantic import BaseModel, Field

from vidwhen.core.errors import VidwhenError, write_error
from vidwhen.core.files import absolute
from vidwhen.core.progress import Progress
from vidwhen.core.unfinished import unfinished
from vidwhen.media.kinds import is_recording
from vidwhen.web.jobs import Job
from vidwhen.web.schemas import Json, LocalPath, WorkspaceDep
from vidwhen.web.workspace import Workspace

router = APIRouter(tags=["Indexing"])

MAX_UPLOAD_BYTES = 64 << 30

_SPARE_BYTES = 256 << 20  # an upload must leave the library room to grow
_NAME_BYTES = 200
_MOST_PATHS = 1000
_MOST_FAILURES_SHOWN = 100


class Folders(BaseModel):
    """Folders or files on the server's machine."""

    paths: Annotated[list[LocalPath], Field(min_length=1, max_length=_MOST_PATHS)]
    speech: bool = False


@router.get("/status")
def status(work: WorkspaceDep) -> dict[str, Any]:
    """As `vidwhen status --json`."""
    return dict(work.library.status())


@router.post("/index", status_code=202, response_model=Job)
def add_folders(work: WorkspaceDep, folders: Folders) -> Json:
    """Index folders or files on the server's machine, where they are."""
    # Windows' "Copy as path" adds the quotation marks.
    typed = (p if os.path.exists(p) else p.strip().strip("\"'") or p for p in folders.paths)
    paths = list(map(absolute, typed))
    if absent := next((path for path in paths if not os.path.exists(path)), None):
        raise VidwhenError(f"{absent}: no such file or folder. Check the path, and its drive.")
    return _start(work, paths, folders.speech)


@router.put("/uploads/{name}", status_code=202, response_model=Job)
async def upload(request: Request, work: WorkspaceDep, name: str, speech: bool = False) -> Json:
    """The body is a recording of up to 64 GB. It is kept in the library's folder, and indexed."""
    if not is_recording(name):
        raise VidwhenError(f"{name[:100]}: is not named like a video or a sound file.")
    room = min(MAX_UPLOAD_BYTES, shutil.disk_usage(work.library.folder).free - _SPARE_BYTES)
    too_large = HTTPException(
        413, f"There is room to upload {max(room, 0) / 1e9:.1f} GB. Add the file's folder instead."
    )
    if int(request.headers.get("content-length", 0)) > room:
        raise too_large
    root, name = work.library.folder / "uploads", _safe_name(name)
    try:
        root.mkdir(exist_ok=True)
        with unfinished(root) as aside:
            aside.mkdir()
            with (aside / name).open("xb") as file:
                async for block in request.stream():
                    if file.tell() + len(block) > room:
                        raise too_large
                    await to_thread.run_sync(file.write, block)
                file.flush()
                await to_thread.run_sync(os.fsync, file.fileno())  # or it would block every request
            await to_thread.run_sync(_check_recording, aside / name)
            folder = _new_folder(root)
            (aside / name).rename(folder / name)
    except OSError as error:
        raise write_error(root, error) from error
    return _start(work, [folder / name], speech)


@router.get("/jobs", response_model=list[Job])
async def list_jobs(work: WorkspaceDep) -> Json:
    """Indexing and training: what waits, what runs, and how the last fifty ended."""
    return Json(list(map(asdict, work.jobs.all())))


@router.delete("/jobs/{number}", status_code=204)
async def stop_job(work: WorkspaceDep, number: int) -> None:
    """Stop a job, keeping what it has done. One that has ended is forgotten."""
    work.jobs.stop(number)


def _start(work: Workspace, paths: list[Path], speech: bool) -> Json:
    def run(job: Job, progress: Progress) -> dict[str, Any]:
        with work.library_for_job(progress) as library:
            report = library.index(paths, speech=speech)
        work.warm_up()
        failed = report["failed"]
        return report | {"failed": failed[:_MOST_FAILURES_SHOWN], "failures": len(failed)}

    return Json(asdict(work.jobs.add("index", ", ".join(p.name for p in paths[:3]), run)), 202)


def _new_folder(root: Path) -> Path:
    """One to an upload, so that no name can replace an earlier one."""
    for number in itertools.count(sum(map(str.isdecimal, os.listdir(root))) + 1):
        try:
            (folder := root / str(number)).mkdir()
        except FileExistsError:
            continue
        break
    return folder


def _safe_name(name: str) -> str:
    stem, _, ending = re.sub(r'[\x00-\x1f<>:"/\\|?*]', "_", name).rpartition(".")
    stem = stem.encode(errors="replace")[:_NAME_BYTES].decode(errors="ignore").strip(". ")
    reserved = re.match(r"(?i)(con|prn|aux|nul|com\d|lpt\d)(\.|$)", stem)  # Windows' devices
    return f"{'_' * bool(reserved or not stem)}{stem}.{ending}"


def _check_recording(path: Path) -> None:
    from vidwhen.media.container import open_media

    try:
        with open_media(path):
            pass
    except VidwhenError as error:
        raise VidwhenError(str(error).replace(str(path), path.name)) from error
