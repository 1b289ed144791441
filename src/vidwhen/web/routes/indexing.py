"""Adding footage, and following the work."""

import os
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import asdict
from pathlib import Path
from typing import Annotated, Any

from anyio import to_thread
from fastapi import APIRouter, Query, Request
from pydantic import BaseModel, Field

from vidwhen.core.errors import VidwhenError, collecting_warnings, warn
from vidwhen.core.progress import Progress
from vidwhen.media.container import open_media
from vidwhen.media.kinds import is_recording
from vidwhen.speech.subtitles import SUBTITLE_ENDINGS, read_subtitles
from vidwhen.web.jobs import Job
from vidwhen.web.progress import Headway
from vidwhen.web.schemas import Json, LocalPath, WorkspaceDep, typed_path
from vidwhen.web.uploads import Received
from vidwhen.web.wording import for_page
from vidwhen.web.workspace import Workspace

router = APIRouter(tags=["Indexing"])

_MOST_PATHS = 1000
_MOST_FAILURES_SHOWN = 100
_MOST_NAMED = 3
_LAST_DATE = 4_102_444_800  # the year 2100


class IndexChoices(BaseModel):
    """How to index. The fields are arguments of `Library.index`."""

    speech: bool = False
    language: Annotated[str | None, Field(max_length=50)] = None
    screen_text: bool = False


class Folders(IndexChoices):
    """Folders or files on the server's machine."""

    paths: Annotated[list[LocalPath], Field(min_length=1, max_length=_MOST_PATHS)]


class Upload(IndexChoices):
    """`modified` is the file's own date, in seconds since 1970."""

    modified: Annotated[float | None, Field(ge=0, le=_LAST_DATE)] = None


@router.post("/index", status_code=202, response_model=Job)
def add_folders(work: WorkspaceDep, folders: Folders) -> Json:
    """Index folders or files on the server's machine, where they are."""
    paths = list(map(typed_path, folders.paths))
    if absent := next((path for path in paths if not os.path.exists(path)), None):
        raise VidwhenError(f"{absent}: no such file or folder. Check the path, and its drive.")
    return _start(work, paths, folders)


@router.post("/index/resume", status_code=202, response_model=Job)
def resume(work: WorkspaceDep, choices: IndexChoices) -> Json:
    """Go on with every file that indexing has not finished."""
    if not (paths := list(map(Path, work.unfinished()))):
        raise VidwhenError("Everything is fully indexed.")
    return _start(work, paths, choices)


@router.put("/uploads/{name}", status_code=202, response_model=Job)
async def upload(
    request: Request, work: WorkspaceDep, name: str, choices: Annotated[Upload, Query()]
) -> Json:
    """The body is a recording of up to 64 GB, or the subtitles of one that was uploaded before.

    It is kept in the library's folder, and indexed. A recording that the library has already is
    not kept twice, and the job's `warnings` say so.
    """
    is_subtitles = name.lower().endswith(SUBTITLE_ENDINGS)
    if not (is_subtitles or is_recording(name)):
        raise VidwhenError(f"{name[:100]}: is not named like a video, a sound file or subtitles.")
    async with work.uploads.receive(request, name) as received:
        if choices.modified is not None:
            os.utime(received.path, (choices.modified, choices.modified))
        place = _place_subtitles if is_subtitles else _place_recording
        with collecting_warnings() as notes:
            path = await to_thread.run_sync(place, work, received)
    return _start(work, [path], choices, received.path.name, notes)


@router.get("/jobs", response_model=list[Job])
async def list_jobs(work: WorkspaceDep) -> Json:
    """Indexing and training: what waits, what runs, and how the last fifty ended."""
    return Json(list(map(asdict, work.jobs.all())))


@router.delete("/jobs/{number}", status_code=204)
async def stop_job(work: WorkspaceDep, number: int) -> None:
    """Stop a job, keeping what it has done. One that has ended is forgotten."""
    work.jobs.stop(number)


@router.get("/progress/{name}")
async def request_progress(work: WorkspaceDep, name: str) -> Headway | None:
    """How far a slow request has got, if it was sent with the header `Vidwhen-Request: NAME`."""
    request = work.requests.get(name)
    return request.headway() if request else None


def _place_recording(work: Workspace, received: Received) -> Path:
    with open_media(received.path):
        pass
    known = work.library.find_recording(received.digest)
    earlier = (
        Path(known.path) if known and not known.missing else work.uploads.kept(received.digest)
    )
    if earlier is None:
        return work.uploads.keep(received)
    shown = earlier.name if work.uploads.holds(earlier) else earlier
    warn(f"{received.path.name} is in the library already, as {shown}. No second copy was kept.")
    return earlier


def _place_subtitles(work: Workspace, received: Received) -> Path:
    """Returns their recording. They are never written among the user's own files."""
    with collecting_warnings():  # indexing gives them
        read_subtitles(received.path)
    if not (owner := work.uploads.owner_of(received.path.name)):
        raise VidwhenError(
            f"{received.path.name}: is not named like any dropped video. For a video in a folder "
            "of yours, put the subtitles beside it, and press ↻ beside that folder."
        )
    received.path.replace(owner.with_name(received.path.name))
    return owner


def _start(
    work: Workspace,
    paths: list[Path],
    choices: IndexChoices,
    title: str | None = None,
    notes: Sequence[str] = (),
) -> Json:
    def run(job: Job, progress: Progress) -> dict[str, Any]:
        for note in notes:
            warn(note)
        with work.library_for_job(progress) as library:
            report = library.index(
                paths, **choices.model_dump(include={*IndexChoices.model_fields})
            )
        work.warm_up()
        failed = [own | {"error": for_page(own["error"])} for own in report["failed"]]
        with suppress(VidwhenError):  # a copy that could not be read at all would only take room
            work.uploads.delete({own["video"] for own in failed} - {*work.library.every_path()})
        return report | {"failed": failed[:_MOST_FAILURES_SHOWN], "failures": len(failed)}

    rest = f" and {len(paths) - _MOST_NAMED} more" if len(paths) > _MOST_NAMED else ""
    title = title or ", ".join(path.name or str(path) for path in paths[:_MOST_NAMED]) + rest
    return Json(asdict(work.jobs.add("index", title, run)), 202)
