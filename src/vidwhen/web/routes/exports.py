"""Exporting a list of moments."""

import json
import os
import zipfile
from dataclasses import replace
from pathlib import Path
from typing import Annotated, Literal

from fastapi import APIRouter
from fastapi.responses import FileResponse
from pydantic import BaseModel, Field

import vidwhen
from vidwhen.core.errors import VidwhenError, collecting_warnings, warn, write_error
from vidwhen.core.progress import Progress
from vidwhen.core.spans import MAX_TOP, Moment
from vidwhen.core.unfinished import scratch_folder
from vidwhen.exports.editors import Editor
from vidwhen.library.lists import MAX_NAME_CHARACTERS, as_now
from vidwhen.web.schemas import ListedMoment, LocalPath, Seconds, UntilSent, WorkspaceDep
from vidwhen.web.wording import for_page
from vidwhen.web.workspace import Workspace

router = APIRouter(tags=["Export"])

_MOST_WARNINGS, _WARNING_CHARACTERS = 4, 300  # they travel in a header
_TABLES, _MOST_ROWS = ("csv", "tsv", "json"), 5_000


class ExportRequest(BaseModel):
    """Moments, and the format to write them in. Those that are no match need `guesses`."""

    format: Literal["otio", "fcpxml", "xml", "edl", "vtt", "csv", "tsv", "json", "mp4", "clips"]
    moments: Annotated[list[ListedMoment], Field(min_length=1, max_length=_MOST_ROWS)]
    name: Annotated[str | None, Field(max_length=MAX_NAME_CHARACTERS)] = None
    guesses: bool = False
    keep_location: bool = False
    pad: Seconds = 0
    stream_copy: bool = False
    originals: LocalPath | None = None
    editor: Editor | None = None


@router.post("/export", response_class=FileResponse)
def export(work: WorkspaceDep, kept: UntilSent, request: ExportRequest) -> FileResponse:
    """A timeline, a list, a supercut (`mp4`) or a zip of `clips`, in the order given.

    The header `Vidwhen-Warnings` holds a JSON list of anything to know about it.
    """
    if len(request.moments) > MAX_TOP and request.format not in _TABLES:
        raise VidwhenError(f"Only a table can hold more than {MAX_TOP:,} moments.")
    given = [(listed.text, _located(work, listed)) for listed in request.moments]
    if not (items := [item for item in given if request.guesses or item[1].found]):
        raise VidwhenError("None of these moments is a match. To export them, include guesses.")
    if all(moment.missing for _, moment in items) and request.format not in _TABLES:
        names = list(dict.fromkeys(moment.video for _, moment in items))
        raise VidwhenError(f"There is nothing to export, because {_some(names)} cannot be found.")
    clips, folder = request.format == "clips", kept.enter_context(scratch_folder())
    options = request.model_dump(exclude={"format", "moments", "stream_copy"})
    options["progress"] = work.progress
    target = folder / ("clips.zip" if clips else f"moments.{request.format}")
    with collecting_warnings() as warnings:
        if left_out := len(given) - len(items):
            warn("1 guess was left out." if left_out == 1 else f"{left_out} guesses were left out.")
        try:
            if clips:
                files = vidwhen.export(items, clips=folder, copy=request.stream_copy, **options)
                _zip(files, target, work.progress)
            else:
                vidwhen.export(items, target, **options)
        except VidwhenError as error:  # the temporary folder means nothing to the reader
            raise VidwhenError(str(error).replace(f"{folder}{os.sep}", "")) from error
    shown = [for_page(text)[-_WARNING_CHARACTERS:] for text in warnings[:_MOST_WARNINGS]]
    if (rest := len(warnings) - len(shown)) > 0:
        shown.append(
            f"There were {rest} more warnings." if rest > 1 else "There was 1 more warning."
        )
    told = json.dumps(shown)
    return FileResponse(
        target, 200, {"Vidwhen-Warnings": told}, "application/octet-stream", None, target.name
    )


def _located(work: Workspace, listed: ListedMoment) -> Moment:
    """One whose video has left the library is missing, like any other that has gone."""
    if listed.video and not work.library.find_recording(listed.id):
        return as_now(listed.to_moment(), None)
    recording = work.library.recording(listed.id)
    if listed.start >= (end := min(listed.end, recording.info.duration)):
        raise VidwhenError(
            f"{recording.path}: has no moment from {listed.start:g} to {listed.end:g} s."
        )
    return as_now(replace(listed.to_moment(), end=end), recording)


def _some(names: list[str]) -> str:
    rest = len(names) - _MOST_WARNINGS
    return ", ".join(names[:_MOST_WARNINGS]) + (f" and {rest} more" if rest > 0 else "")


def _zip(files: list[Path], target: Path, progress: Progress) -> None:
    try:
        with zipfile.ZipFile(target, "w") as archive, progress("Packing", len(files)) as advance:
            for file in files:
                archive.write(file, file.name)
                file.unlink()
                advance(1)
    except OSError as error:
        raise write_error(target, error) from error
