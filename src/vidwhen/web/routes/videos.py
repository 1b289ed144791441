"""The library's videos, and their pictures."""

import os
from collections.abc import Iterable, Iterator
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Annotated, Any

from anyio import CapacityLimiter, to_thread
from fastapi import APIRouter, HTTPException, Query, Request
from fastapi.responses import FileResponse, Response
from pydantic import Field

from vidwhen.core.boxes import Box
from vidwhen.core.errors import VidwhenError, collecting_warnings
from vidwhen.core.video import Recording
from vidwhen.runtime.cpu import core_count
from vidwhen.speech.cues import Cue, Word
from vidwhen.web import frames, previews
from vidwhen.web.schemas import (
    MAX_PATH_CHARACTERS,
    Json,
    LocalPath,
    Seconds,
    UntilSent,
    VideoId,
    VideoSummary,
    WorkspaceDep,
)
from vidwhen.web.workspace import Workspace

router = APIRouter(tags=["Videos"])

_LASTING = {"Cache-Control": "private, max-age=86400, immutable"}  # an id is the content's hash
_MOST_LISTED, _MOST_LINES = 500, 1080

_Side = Annotated[float, Field(ge=-1, le=2)]  # a thing may reach past the picture's edge
BoxQuery = Annotated[list[_Side] | None, Query(min_length=4, max_length=4)]


@dataclass(frozen=True)
class Details(VideoSummary):
    """A video, with what a player needs to know."""

    frame_rate: float
    frames: int
    """How many whole frames an export counts in it, at that rate."""
    origin: float
    """When its first frame is shown, on the file's own clock."""
    direct: bool
    """Whether `media` is worth trying in a browser. If not, play a `preview`."""


@dataclass(frozen=True)
class TimedWord:
    """Its text holds its punctuation, and any space before it."""

    start: float
    end: float
    text: str


@dataclass(frozen=True)
class Line:
    """A line of a transcript or of subtitles."""

    start: float
    end: float
    speaker: str | None
    words: list[TimedWord]


@dataclass(frozen=True)
class Transcript:
    """What is said in a video, in time order."""

    lines: list[Line]
    tracks: list[str]
    """The names of its subtitle tracks."""
    track: str | None
    """The one that these lines are from. Null for a transcript."""


def _describe(work: Workspace, recordings: Iterable[Recording]) -> Iterator[dict[str, Any]]:
    unfinished = set(work.library.unfinished().values())
    for video in recordings:
        place = (video.digest, video.path, os.path.basename(video.path))
        size = (video.info.duration, video.info.width, video.info.height)
        state = (video.missing, video.digest in unfinished, work.uploads.holds(video.path))
        yield asdict(VideoSummary(*place, *size, *state))


def _as_box(sides: list[float]) -> Box:
    box = Box(*(min(max(side, 0), 1) for side in sides))
    if min(box.width, box.height) < 0:
        raise VidwhenError("A box is its left, top, right and bottom, in that order.")
    return box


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
    id: Annotated[list[VideoId] | None, Query(max_length=_MOST_LISTED)] = None,
) -> Json:
    """The videos whose path has `name` in it, whatever its case and accents.

    With `id`, which may be repeated, the answer is those of them that the library has.
    """
    if id:
        return Json(list(_describe(work, filter(None, map(work.library.find_recording, id)))))
    return Json(list(_describe(work, work.library.recordings(name, top, offset=offset))))


@router.get("/videos/{id}", response_model=Details)
def describe_video(work: WorkspaceDep, id: VideoId) -> Json:
    """What a player needs to know."""
    recording = work.present_recording(id)
    source, (summary,) = previews.source_of(recording), _describe(work, [recording])
    counted = {"frame_rate": float(source.rate), "frames": source.frames}
    counted["origin"] = recording.info.origin
    return Json(summary | counted | {"direct": previews.may_play(recording)})


@router.get("/videos/{id}/frames")
def frame_times(
    work: WorkspaceDep, id: VideoId, first: Annotated[int, Field(ge=0, lt=1 << 31)]
) -> list[float | None]:
    """Where to seek in `media` to see each of 60 frames as an export takes it.

    A null stands for a frame that only a `preview` can show.
    """
    recording = work.present_recording(id)
    if not (recording.info.has_picture and previews.may_play(recording)):
        raise VidwhenError(f"{recording.path}: has no picture that a browser can play.")
    return frames.seek_times(recording, first)


@router.get("/videos/{id}/transcript", response_model=Transcript)
def transcript(work: WorkspaceDep, id: VideoId, subtitles: LocalPath | None = None) -> Json:
    """Its stored transcript, or else its subtitles. `subtitles` chooses one of its `tracks`.

    A line whose words have no times of their own is given as one piece.
    """
    with collecting_warnings():  # of the other tracks, which the answer lists
        cues = work.library.transcript(id, subtitles=subtitles)
    tracks = {"tracks": work.library.subtitle_tracks(id), "track": cues[0].track if cues else None}
    return Json({"lines": list(map(_line, cues))} | tracks)


def _line(cue: Cue) -> dict[str, Any]:
    words = cue.words or [Word(cue.start, cue.end, cue.text)]
    about = {"start": cue.start, "end": cue.end, "speaker": cue.speaker}
    return about | {"words": [word._asdict() for word in words]}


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
    box: BoxQuery = None,
    crop: BoxQuery = None,
) -> Response:
    """The frame on screen at `time`, as a JPEG, with a `box` drawn on it or cut to a `crop`.

    Each of those is given four times: left, top, right and bottom.
    """

    def draw() -> bytes:
        if not (recording := work.present_recording(id)).info.has_picture:
            raise HTTPException(404, "That recording has only sound.")
        shown = min(time, recording.info.duration - 1e-3)
        if crop:
            return previews.crop_at(recording, shown, height, _as_box(crop))
        return previews.jpeg_at(recording, shown, height, _as_box(box) if box else None)

    async with _decoders(request, "drawers"):
        if await request.is_disconnected():  # scrolled past, or a new search
            return Response(status_code=204)
        return Response(await to_thread.run_sync(draw), media_type="image/jpeg", headers=_LASTING)
