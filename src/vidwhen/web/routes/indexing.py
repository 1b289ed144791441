"""Adding footage, and following the work."""

import os
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Annotated, Any

from anyio import to_thread
from fastapi import APIRouter, Query, Request
from pydantic import BaseModel, Field

from vidwhen.core.errors import NotInLibrary, VidwhenError, collecting_warnings, warn
from vidwhen.core.progress import Progress
from vidwhen.media.container import open_media
from vidwhen.media.kinds import is_recording
from vidwhen.speech.subtitles import SUBTITLE_ENDINGS, match_sidecars, read_subtitles
from vidwhen.web.jobs import Job
from vidwhen.web.progress import Headway
from vidwhen.web.schemas import Json, LocalPath, VideoId, WorkspaceDep, typed_path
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
    sounds: bool = False


class Folders(IndexChoices):
    """Folders or files on the server's machine."""

    paths: Annotated[list[LocalPath], Field(min_length=1, max_length=_MOST_PATHS)]


class Upload(IndexChoices):
    """`modified` is the file's own date, in seconds since 1970. Subtitles name their `video`."""

    modified: Annotated[float | None, Field(ge=0, le=_LAST_DATE)] = None
    video: VideoId | None = None


@dataclass
class UploadJob(Job):
    """The job that indexes an upload, with the `id` that its video has."""

    id: str = ""


@router.post("/index", status_code=202, response_model=Job)
def add_folders(work: WorkspaceDep, folders: Folders) -> Json:
    """Index folders or files on the server's machine, where they are."""
    paths = list(map(typed_path, folders.paths))
    if absent := next((path for path in paths if not os.path.exists(path)), None):
        raise VidwhenError(f"{absent}: no such file or folder. Check the path, and its drive.")
    return Json(_start(work, paths, folders), 202)


@router.post("/index/resume", status_code=202, response_model=Job)
def resume(work: WorkspaceDep, choices: IndexChoices) -> Json:
    """Go on with every file that indexing has not finished."""
    if not (paths := list(map(Path, work.unfinished()))):
        raise VidwhenError("Everything is fully indexed.")
    return Json(_start(work, paths, choices), 202)


@router.put("/uploads/{name}", status_code=202, response_model=UploadJob)
async def upload(
    request: Request, work: WorkspaceDep, name: str, choices: Annotated[Upload, Query()]
) -> Json:
    """The body is a recording of up to 64 GB, or the subtitles of one that the library has.

    It is kept in the library's folder, and indexed. A recording that the library has already is
    not kept twice, and the job's `warnings` say so. Subtitles with no `video` go to the one
    video that they are named after.
    """
    is_subtitles = name.lower().endswith(SUBTITLE_ENDINGS)
    if not (is_subtitles or is_recording(name)):
        raise VidwhenError(f"{name[:100]}: is not named like a video, a sound file or subtitles.")
    async with work.uploads.receive(request, name) as received:
        if choices.modified is not None:
            os.utime(received.path, (choices.modified, choices.modified))
        with collecting_warnings() as notes:
            if is_subtitles:
                path, id = await to_thread.run_sync(_place_subtitles, work, received, choices.video)
            else:
                path = await to_thread.run_sync(_place_recording, work, received)
                id = received.digest
    return Json(_start(work, [path], choices, received.path.name, notes) | {"id": id}, 202)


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
    earlier = _video_at_hand(work, received.digest)
    if earlier is None:
        return work.uploads.keep(received)
    shown = earlier.name if work.uploads.holds(earlier) else earlier
    warn(f"{received.path.name} is in the library already, as {shown}. No second copy was kept.")
    return earlier


def _video_at_hand(work: Workspace, id: str) -> Path | None:
    known = work.library.find_recording(id)
    return Path(known.path) if known and not known.missing else work.uploads.kept(id)


def _place_subtitles(work: Workspace, received: Received, id: str | None) -> tuple[Path, str]:
    """Returns their recording. They are never written among the user's own files."""
    with collecting_warnings():  # indexing gives them
        read_subtitles(received.path)
    if not (video := _video_at_hand(work, id := id or _named_after(work, received.path.name))):
        raise NotInLibrary(f"{received.path.name}: its video is missing, or not in the library.")
    work.uploads.attach(received, video, id)
    return video, id


def _named_after(work: Workspace, subtitles: str) -> str:
    """The id of the one video that a file of this name belongs to."""
    videos = {video.digest: Path(video.path) for video in work.library.recordings()}
    videos = work.uploads.waiting() | videos
    owners = match_sidecars([subtitles, *{path.name for path in videos.values()}])
    ids = [id for id, path in videos.items() if path.name in owners]
    if len(ids) != 1:
        like = f"{len(ids)} videos" if ids else "no video in the library"
        raise VidwhenError(f"{subtitles}: is named like {like}. Drop it together with its video.")
    return ids[0]


def _start(
    work: Workspace,
    paths: list[Path],
    choices: IndexChoices,
    title: str | None = None,
    notes: Sequence[str] = (),
) -> dict[str, Any]:
    def run(job: Job, progress: Progress) -> dict[str, Any]:
        for note in notes:
            warn(note)
        with work.library_for_job(progress) as library:
            report = library.index(
                paths, **choices.model_dump(include={*IndexChoices.model_fields})
            )
        work.warm_up()
        failed = [file | {"error": for_page(file["error"])} for file in report["failed"]]
        return report | {"failed": failed[:_MOST_FAILURES_SHOWN], "failures": len(failed)}

    rest = f" and {len(paths) - _MOST_NAMED} more" if len(paths) > _MOST_NAMED else ""
    title = title or ", ".join(path.name or str(path) for path in paths[:_MOST_NAMED]) + rest
    return asdict(work.jobs.add("index", title, run))
