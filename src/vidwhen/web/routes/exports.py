"""Exporting a list of moments."""

import json
import shutil
import tempfile
import zipfile
from functools import partial
from pathlib import Path
from typing import Annotated, Literal

from fastapi import APIRouter
from fastapi.responses import FileResponse
from pydantic import BaseModel, Field
from starlette.types import Receive, Scope, Send

import vidwhen
from vidwhen.core.errors import VidwhenError, collecting_warnings, write_error
from vidwhen.core.spans import MAX_TOP, Moment
from vidwhen.exports.editors import Editor
from vidwhen.web.schemas import LocalPath, Seconds, Sentence, SpanRequest, WorkspaceDep

router = APIRouter(tags=["Export"])

_MOST_WARNINGS, _WARNING_CHARACTERS = 4, 300  # they travel in a header


class ListedMoment(SpanRequest):
    """A moment to export."""

    score: Annotated[float, Field(ge=0, le=1)] = 1
    matched: Literal["picture", "speech"] = "picture"
    quote: Sentence | None = None


class ExportRequest(BaseModel):
    """Moments, and the format to write them in."""

    format: Literal["otio", "fcpxml", "xml", "edl", "vtt", "csv", "json", "mp4", "clips"]
    moments: Annotated[list[ListedMoment], Field(min_length=1, max_length=MAX_TOP)]
    pad: Seconds = 0
    stream_copy: bool = False
    originals: LocalPath | None = None
    editor: Editor | None = None


class _Once(FileResponse):
    """Its folder goes when it has been sent, or when the client has left."""

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        try:
            await super().__call__(scope, receive, send)
        finally:
            shutil.rmtree(Path(self.path).parent, ignore_errors=True)


@router.post("/export", response_class=FileResponse)
def export(work: WorkspaceDep, request: ExportRequest) -> FileResponse:
    """A timeline, a list, a supercut (`mp4`) or a zip of `clips`, in the order given.

    The header `Vidwhen-Warnings` holds a JSON list of anything to know about it.
    """
    items = []
    for listed in request.moments:
        recording = work.library.recording(listed.id)
        if listed.start >= (end := min(listed.end, recording.info.duration)):
            raise VidwhenError(
                f"{recording.path}: has no moment from {listed.start:g} to {listed.end:g} s."
            )
        about = (listed.score, listed.matched, listed.quote, recording.missing)
        items.append((listed.text, Moment(recording.path, listed.start, end, *about)))
    clips, folder = request.format == "clips", Path(tempfile.mkdtemp(prefix="vidwhen-"))
    write = partial(
        vidwhen.export, items, pad=request.pad, originals=request.originals, editor=request.editor
    )
    target = folder / ("clips.zip" if clips else f"moments.{request.format}")
    try:
        with collecting_warnings() as warnings:
            if clips:
                _zip(write(clips=folder, copy=request.stream_copy), target)
            else:
                write(target)
    except BaseException:
        shutil.rmtree(folder, ignore_errors=True)
        raise
    told = json.dumps([text[-_WARNING_CHARACTERS:] for text in warnings[:_MOST_WARNINGS]])
    return _Once(
        target, 200, {"Vidwhen-Warnings": told}, "application/octet-stream", None, target.name
    )


def _zip(files: list[Path], target: Path) -> None:
    try:
        with zipfile.ZipFile(target, "w") as archive:
            for file in files:
                archive.write(file, file.name)
                file.unlink()
    except OSError as error:
        raise write_error(target, error) from error
