"""What is kept with a camera."""

from typing import Annotated, Literal

from fastapi import APIRouter, Depends
from pydantic import BaseModel, Field

from vidwhen.core.errors import VidwhenError
from vidwhen.core.files import absolute
from vidwhen.counting.places import MAX_POINTS
from vidwhen.library.cameras import Camera
from vidwhen.web.routes.counting import Texts, ThingCorrection, Word
from vidwhen.web.routes.events import EventCorrection
from vidwhen.web.schemas import Json, LocalPath, Share, VideoId, WorkspaceDep

router = APIRouter(tags=["Cameras"])

Key = Annotated[str, Field(min_length=1, max_length=300)]


class Shape(BaseModel):
    """A line or a zone, in fractions of the picture."""

    kind: Literal["line", "zone"]
    name: Word
    points: Annotated[list[tuple[Share, Share]], Field(min_length=2, max_length=MAX_POINTS)]


class CameraChange(BaseModel):
    """What is left out stays. Under a key, null removes that item."""

    shapes: dict[Key, Shape | None] = {}
    texts: Texts = []
    every: Word = ""
    one_of: Texts = []
    corrections: dict[Key, ThingCorrection | None] = {}
    names: dict[Key, EventCorrection | None] = {}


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
