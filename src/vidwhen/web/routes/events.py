"""What happened, with no sentence."""

from dataclasses import asdict, dataclass
from typing import Annotated, Literal

from fastapi import APIRouter
from fastapi.responses import FileResponse
from pydantic import BaseModel, Field

from vidwhen.api.events import Events, as_names, corrections_by_id
from vidwhen.core.errors import collecting_warnings
from vidwhen.visits.corrections import MAX_CORRECTIONS
from vidwhen.visits.grouping import DEFAULT_GAP
from vidwhen.visits.results import Event
from vidwhen.web.routes.counting import Failure, FootageRequest, Texts, download, told, tracked_for
from vidwhen.web.schemas import Json, Seconds, Sentence, UntilSent, VideoId, WorkspaceDep
from vidwhen.web.workspace import Workspace

router = APIRouter(tags=["Events"])

_DOWNLOADS = {
    "csv": ("events.csv", None),
    "xlsx": ("events.xlsx", None),
    "boris": ("events.boris", None),
    "camtrap-dp": ("observations.csv", "camtrap-dp"),
}


class EventCorrection(BaseModel):
    """The event at that time is a `what`, and so are its look-alikes. Null strikes it out."""

    id: VideoId
    start: Seconds
    end: Seconds
    what: Sentence | None


class EventsRequest(FootageRequest):
    """As on the command line."""

    gap: Seconds = DEFAULT_GAP
    one_of: Texts | None = None
    names: Annotated[list[EventCorrection], Field(max_length=MAX_CORRECTIONS, default_factory=list)]


class EventsExportRequest(EventsRequest):
    """`boris` is a project, and `camtrap-dp` its table of observations."""

    format: Literal["csv", "xlsx", "boris", "camtrap-dp"] = "csv"


@dataclass(frozen=True)
class EmptyVideo:
    """One in which nothing happens."""

    id: str
    video: str


@dataclass(frozen=True)
class EventsResult:
    """Events in time order, with those that were struck out."""

    events: list[Event]
    empty: list[EmptyVideo]
    failed: list[Failure]
    warnings: list[str]


@router.post("/events", response_model=EventsResult)
def events(work: WorkspaceDep, request: EventsRequest) -> Json:
    """Each visit. The first request for some footage follows what moves, which can take minutes."""
    with collecting_warnings() as warnings:
        found = _events(work, request)
    listed = list(map(asdict, found._with_struck))
    empty = [{"id": recording.digest, "video": recording.path} for recording in found._empty]
    return told(found.to_json() | {"events": listed, "empty": empty}, warnings)


@router.post("/events/export", response_class=FileResponse)
def export_events(
    work: WorkspaceDep, kept: UntilSent, request: EventsExportRequest
) -> FileResponse:
    """What `vidwhen events --export` writes, with the corrections applied."""
    name, format = _DOWNLOADS[request.format]
    with collecting_warnings():  # the listing has given them
        found = _events(work, request)
    return download(kept, name, lambda target: found.export(target, format=format))


def _events(work: Workspace, request: EventsRequest) -> Events:
    names, tracked = as_names(request.one_of or None), tracked_for(work, request)
    corrections = corrections_by_id(work.library, tracked, (c.model_dump() for c in request.names))
    return Events(tracked, names, request.gap, list(corrections))
