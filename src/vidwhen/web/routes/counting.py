"""Counting things, and the paths and boxes that let a count be checked."""

import math
from collections import defaultdict
from collections.abc import Callable
from contextlib import ExitStack
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import Annotated, Any, Literal

from fastapi import APIRouter, Query
from fastapi.responses import FileResponse
from pydantic import BaseModel, Field

from vidwhen.api.arguments import as_period
from vidwhen.api.counting import MAX_TEXTS, Counts, as_every, as_kinds
from vidwhen.api.footage import Selection, Tracked, select, track
from vidwhen.core.errors import NotInLibrary, VidwhenError, collecting_warnings, failures_json
from vidwhen.core.spans import Span
from vidwhen.core.unfinished import scratch_folder
from vidwhen.core.video import Recording
from vidwhen.counting.choosing import Correction, choose
from vidwhen.counting.intervals import round_interval
from vidwhen.counting.paths import backdrop, paths_of
from vidwhen.counting.places import MAX_PLACES, MAX_POINTS, Line, Zone, as_lines, as_zones
from vidwhen.counting.results import Count
from vidwhen.web.schemas import Json, LocalPath, Seconds, Sentence, UntilSent, VideoId, WorkspaceDep
from vidwhen.web.wording import for_page
from vidwhen.web.workspace import Workspace

router = APIRouter(tags=["Counting"])

MAX_CORRECTIONS = 10_000

Word = Annotated[str, Field(max_length=100)]
Texts = Annotated[list[Sentence], Field(max_length=MAX_TEXTS)]


class FootageRequest(BaseModel):
    """One video, a folder, or the whole library, within a period."""

    video: VideoId | None = None
    folder: LocalPath | None = None
    since: Word | None = None
    until: Word | None = None


class PlaceRequest(BaseModel):
    """A line's two points, or a zone's corners, as fractions of the picture."""

    name: Word = ""
    points: Annotated[list[tuple[float, float]], Field(max_length=MAX_POINTS)]


class ThingCorrection(BaseModel):
    """The thing in that box at that time is a `name`. Null strikes it out."""

    id: VideoId
    time: Seconds
    box: tuple[float, float, float, float]
    name: Sentence | None


class PathsRequest(FootageRequest):
    """With no texts, the paths are those of everything that moves."""

    texts: Texts = []


class CountRequest(FootageRequest):
    """As on the command line."""

    texts: Texts
    lines: Annotated[list[PlaceRequest], Field(max_length=MAX_PLACES)] = []
    zones: Annotated[list[PlaceRequest], Field(max_length=MAX_PLACES)] = []
    every: float | Word | None = None
    corrections: Annotated[list[ThingCorrection], Field(max_length=MAX_CORRECTIONS)] = []


class CountExportRequest(CountRequest):
    """`crossings` is a CSV with a row for each crossing and each entry."""

    format: Literal["csv", "xlsx", "crossings"] = "csv"


@dataclass(frozen=True)
class Failure:
    """A file that was left out, and why."""

    video: str
    error: str


@dataclass(frozen=True)
class CountResult:
    """A count for each text."""

    counts: list[Count]
    every: float
    failed: list[Failure]
    warnings: list[str]


@router.post("/count", response_model=CountResult)
def count(work: WorkspaceDep, request: CountRequest) -> Json:
    """Count things. With no `every`, the intervals have a length that suits a chart.

    The first request for some footage follows what moves in it, which can take minutes.
    """
    with collecting_warnings() as warnings:
        return told(_counts(work, request, charted=True).to_json(), warnings)


@router.post("/count/export", response_class=FileResponse)
def export_count(work: WorkspaceDep, kept: UntilSent, request: CountExportRequest) -> FileResponse:
    """The table that `vidwhen count --export` writes, with the corrections applied."""
    each = request.format == "crossings"
    with collecting_warnings():  # the count has given them
        counts = _counts(work, request, charted=False)
    name = "crossings.csv" if each else f"counts.{request.format}"
    return download(kept, name, lambda to: counts.export(to, format="crossings" if each else None))


@router.post("/paths")
def paths(work: WorkspaceDep, request: PathsRequest) -> Json:
    """Up to 400 paths that things took, as lists of [x, y], and a `picture` to draw them on."""
    with collecting_warnings() as warnings:
        tracked = tracked_for(work, request)
        footage, things = tracked.footage, tracked.footage.things
        if request.texts:
            texts = as_kinds("texts", request.texts)
            choices = choose(footage, texts, tracked.scores(texts), ())
            things = [things[place] for place in sorted({p for c in choices for p in c.counted})]
    if not (behind := backdrop(footage)):
        raise NotInLibrary("None of these videos is here to be shown. Plug their drive in.")
    recording, time = behind[0].recording, behind[1]
    size = {"width": recording.info.width, "height": recording.info.height}
    found = {
        "picture": {"id": recording.digest, "time": time, **size},
        "paths": [path.round(4).tolist() for path in paths_of(things)],
        "failed": failures_json(footage.failed),
    }
    return told(found, warnings)


@router.get("/videos/{id}/boxes")
def boxes(
    work: WorkspaceDep,
    id: VideoId,
    numbers: Annotated[list[int], Query(alias="track", max_length=1000)],
    start: Seconds = 0,
    end: Seconds | None = None,
) -> dict[str, list[list[list[float]]]]:
    """For each `track`, its stays, as rows of time, left, top, right and bottom.

    Between two rows of a stay, the box moves in a straight line.
    """
    recording, found = work.library.recording(id), defaultdict(list)
    with collecting_warnings():
        whole = Selection([(recording, (0, recording.info.duration))], library=work.library)
        footage = track(whole, None, work.progress).footage
    for each in next(footage.parts).tracks.tracks:
        if each.end >= start and each.start <= (end or math.inf):
            for number in {each.individual, each.id}.intersection(numbers):
                rows = zip(each.times.tolist(), each.boxes.tolist(), strict=True)
                found[str(number)].append([[round(n, 4) for n in (t, *box)] for t, box in rows])
    return found


def tracked_for(work: Workspace, request: FootageRequest) -> Tracked:
    folder, period = request.folder, as_period(request.since or None, request.until or None)
    if request.video:
        if not (recording := work.library.recording(request.video)).info.has_picture:
            raise VidwhenError(
                f"{recording.path}: has only sound, so there is nothing to see in it."
            )
        folder = recording.path
    selection = select(work.library, folder, period, None, work.progress)
    starts = tuple(recording.recorded_at for recording, _ in selection.stretches)
    return _tracked(work, tuple(selection.stretches), starts)


def told(document: dict[str, Any], warnings: list[str]) -> Json:
    failed = [failure | {"error": for_page(failure["error"])} for failure in document["failed"]]
    return Json(document | {"failed": failed, "warnings": list(map(for_page, warnings))})


def download(kept: ExitStack, name: str, write: Callable[[Path], None]) -> FileResponse:
    target = kept.enter_context(scratch_folder()) / name
    try:
        write(target)
    except VidwhenError as error:  # the temporary folder means nothing to the reader
        raise VidwhenError(str(error).replace(str(target), name)) from error
    return FileResponse(target, media_type="application/octet-stream", filename=name)


@lru_cache(maxsize=3)
def _tracked(
    work: Workspace, stretches: tuple[tuple[Recording, Span], ...], starts: tuple[str | None, ...]
) -> Tracked:
    """Kept, because each drag of a line counts again. Recordings' equality ignores `starts`."""
    return track(Selection(list(stretches), library=work.library), None, work.progress)


def _counts(work: Workspace, request: CountRequest, charted: bool) -> Counts:
    texts, every = as_kinds("texts", request.texts), as_every(request.every or None)
    lines, zones = (
        [f"{place.name}={' '.join(f'{x:f} {y:f}' for x, y in place.points)}" for place in places]
        for places in (request.lines, request.zones)
    )
    if any(len(zone.points) < 3 for zone in request.zones):
        raise VidwhenError("A zone needs three or more points.")
    places: list[Line | Zone] = [*as_lines(lines), *as_zones(zones)]
    tracked = tracked_for(work, request)
    corrections = [Correction.of(each.model_dump()) for each in request.corrections]
    choices = choose(tracked.footage, texts, tracked.scores(texts), corrections)
    every = every or (round_interval(tracked.footage) if charted else None)
    return Counts(tracked.footage, choices, places, every, work.progress)
