"""The library's videos, and their pictures."""

import os
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Annotated

from anyio import CapacityLimiter, to_thread
from fastapi import APIRouter, HTTPException, Request
from fastapi.responses import FileResponse, Response
from pydantic import Field

from vidwhen.core.errors import VidwhenError
from vidwhen.core.video import Recording
from vidwhen.runtime.cpu import core_count
from vidwhen.web import previews
from vidwhen.web.schemas import (
    MAX_PATH_CHARACTERS,
    Json,
    Seconds,
    UntilSent,
    VideoId,
    VideoSummary,
    WorkspaceDep,
)

router = APIRouter(tags=["Videos"])

_LASTING = {"Cache-Control": "private, max-age=86400, immutable"}  # an id is the content's hash
_MOST_LISTED, _MOST_LINES = 500, 1080


@dataclass(frozen=True)
class Details(VideoSummary):
    """A video, with what a player needs to know."""

    frame_rate: float
    direct: bool
    """Whether `media` is worth trying in a browser. If not, play a `preview`."""


def _describe(recording: Recording) -> VideoSummary:
    info, name = recording.info, os.path.basename(recording.path)
    size = (info.width, info.height)
    return VideoSummary(
        recording.digest, recording.path, name, info.duration, *size, recording.missing
    )


def _decoders(request: Request, kind: str) -> CapacityLimiter:
    """Decoding has threads of its own, so that a page of thumbnails cannot hold up a search."""
    if not hasattr(request.app.state, kind):
        setattr(request.app.state, kind, CapacityLimiter(max(core_count() // 2, 1)))
    limiter: CapacityLimiter = getattr(request.app.state, kind)
    return limiter


@router.get("/videos", response_model=list[VideoSummary])
def list_videos(
    work: WorkspaceDep,
    name: Annotated[str, Field(max_length=MAX_PATH_CHARACTERS)] = "",
    top: Annotated[int, Field(ge=1, le=_MOST_LISTED)] = 100,
    offset: Annotated[int, Field(ge=0, lt=1 << 31)] = 0,
) -> Json:
    """The videos whose path has `name` in it."""
    recordings = work.library.recordings(name, top, offset=offset)
    return Json([asdict(_describe(recording)) for recording in recordings])


@router.get("/videos/{id}", response_model=Details)
def describe_video(work: WorkspaceDep, id: VideoId) -> Json:
    """What a player needs to know."""
    recording = work.present_recording(id)
    rate, direct = float(previews.source_of(recording).rate), previews.may_play(recording)
    return Json(asdict(_describe(recording)) | {"frame_rate": rate, "direct": direct})


@router.get("/videos/{id}/media", response_class=FileResponse)
def media(work: WorkspaceDep, id: VideoId) -> FileResponse:
    """The file itself. Range requests work."""
    recording = work.present_recording(id)
    return FileResponse(recording.path, media_type=previews.media_type(recording))


@router.get("/videos/{id}/preview", response_class=FileResponse)
async def preview(
    request: Request, work: WorkspaceDep, kept: UntilSent, id: VideoId, start: Seconds, end: Seconds
) -> FileResponse:
    """A stretch of up to five minutes, converted to H.264. Range requests work."""
    if not 0 < end - start <= previews.MAX_SECONDS + 1:
        raise VidwhenError(f"A preview covers up to {previews.MAX_SECONDS} seconds.")

    def convert() -> Path:
        recording = work.present_recording(id)
        return kept.enter_context(work.previews.converted(recording, start, end, work.progress))

    path = await to_thread.run_sync(convert, limiter=_decoders(request, "converters"))
    return FileResponse(path, media_type="video/mp4")


@router.get("/videos/{id}/still", response_class=Response)
async def still(
    request: Request,
    work: WorkspaceDep,
    id: VideoId,
    time: Seconds,
    height: Annotated[int, Field(ge=16, le=_MOST_LINES)] = 180,
) -> Response:
    """The frame on screen at `time`, as a JPEG."""

    def draw() -> bytes:
        if not (recording := work.present_recording(id)).info.has_picture:
            raise HTTPException(404, "That recording has only sound.")
        return previews.jpeg_at(recording, min(time, recording.info.duration - 1e-3), height)

    async with _decoders(request, "drawers"):
        if await request.is_disconnected():  # scrolled past, or a new search
            return Response(status_code=204)
        return Response(await to_thread.run_sync(draw), media_type="image/jpeg", headers=_LASTING)
