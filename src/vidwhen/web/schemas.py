"""What the routes have in common."""

import json
from collections.abc import AsyncIterator
from contextlib import ExitStack
from dataclasses import dataclass
from typing import Annotated, Any

from fastapi import Depends, Request
from fastapi.responses import JSONResponse
from pydantic import BaseModel, Field

from vidwhen.core.sentence import MAX_CHARACTERS
from vidwhen.core.timeparse import MAX_SECONDS
from vidwhen.web.workspace import Workspace

MAX_PATH_CHARACTERS = 4096


class Json(JSONResponse):
    """A JSON response."""

    def render(self, content: Any) -> bytes:
        """As ASCII, because a file's name need not be valid Unicode."""
        return json.dumps(content, allow_nan=False).encode()


async def _workspace(request: Request) -> Workspace:
    workspace: Workspace = request.app.state.workspace
    return workspace


async def _until_sent() -> AsyncIterator[ExitStack]:
    with ExitStack() as stack:
        yield stack


UntilSent = Annotated[ExitStack, Depends(_until_sent)]
"""What is entered into it lasts until the response has been sent, or the client has left."""

WorkspaceDep = Annotated[Workspace, Depends(_workspace)]
Seconds = Annotated[float, Field(ge=0, le=MAX_SECONDS)]
Sentence = Annotated[str, Field(max_length=MAX_CHARACTERS)]
VideoId = Annotated[str, Field(pattern="^[0-9a-f]{64}$", description="The file's SHA-256")]
LocalPath = Annotated[
    str, Field(min_length=1, max_length=MAX_PATH_CHARACTERS, pattern=r"^[^\x00]*$")
]


class SpanRequest(BaseModel):
    """A span of the video with that id, and its sentence."""

    id: VideoId
    start: Seconds
    end: Seconds
    text: Sentence = ""


@dataclass(frozen=True)
class VideoSummary:
    """A video in the library."""

    id: str
    video: str
    name: str
    duration: float
    width: int
    height: int
    missing: bool
