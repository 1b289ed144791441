"""What is kept with a camera."""

from typing import Annotated, Literal

from fastapi import APIRouter, Depends
from pydantic import BaseModel, Field

from vidwhen.core.errors import VidwhenError
from vidwhen.core.files import absolute
from vidwhen.library.cameras import Camera
from vidwhen.web.schemas import BoxSides, Json, LocalPath, Seconds, Share, VideoId, WorkspaceDep

router = APIRouter(tags=["Cameras"])

_MOST_NAMES, _MOST_CORNERS = 100, 100

Name = Annotated[str, Field(min_length=1, max_length=200)]
Key = Annotated[str, Field(min_length=1, max_length=300)]
Names = Annotated[list[Name], Field(max_length=_MOST_NAMES)]


class Shape(BaseModel):
    """A line or a zone, in fractions of the picture."""

    kind: Literal["line", "zone"]
    name: Name
    points: Annotated[list[tuple[Share, Share]], Field(min_length=2, max_length=_MOST_CORNERS)]


class ThingName(BaseModel):
    """What the thing in that box really is. Null strikes it out."""

    id: VideoId
    time: Seconds
    box: BoxSides
    name: Name | None


class EventName(BaseModel):
    """What the event there really is. Null strikes it out."""

    id: VideoId
    start: Seconds
    end: Seconds
    what: Name | None


class CameraChange(BaseModel):
    """What is left out stays. Under a key, null removes that item."""

    shapes: dict[Key, Shape | None] = {}
    texts: Names = []
    every: Annotated[str, Field(max_length=50)] = ""
    one_of: Names = []
    corrections: dict[Key, ThingName | None] = {}
    names: dict[Key, EventName | None] = {}


class KeptCamera(CameraChange):
    """`inherited_from` is the folder whose settings these are, if the camera has none yet."""

    inherited_from: str | None


def _camera(
    work: WorkspaceDep, video: VideoId | None = None, folder: LocalPath | None = None
) -> Camera:
    if video and not folder:
        return work.library.recording(video)
    if folder and not video:
        return absolute(folder)
    raise VidwhenError("Name a camera by its `video` or by its `folder`.")


CameraDep = Annotated[Camera, Depends(_camera)]


@router.get("/camera", response_model=KeptCamera)
def read_camera(work: WorkspaceDep, camera: CameraDep) -> Json:
    """The lines, zones and corrections that the page keeps for a video or a folder."""
    return Json(work.library.camera_store.get(camera))


@router.patch("/camera", response_model=KeptCamera)
def change_camera(work: WorkspaceDep, camera: CameraDep, change: CameraChange) -> Json:
    """Change some of them."""
    return Json(work.library.camera_store.change(camera, change.model_dump(exclude_unset=True)))
