"""What the routes have in common."""

import json
import os
from collections.abc import AsyncIterator
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any, Literal

from fastapi import Depends, Request
from fastapi.responses import JSONResponse
from pydantic import BaseModel, Field, FiniteFloat

from vidwhen.core.files import absolute
from vidwhen.core.sentence import MAX_CHARACTERS
from vidwhen.core.spans import MATCH_SCORE, Moment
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
Share = Annotated[float, Field(ge=0, le=1)]
BoxSides = Annotated[
    tuple[FiniteFloat, FiniteFloat, FiniteFloat, FiniteFloat],
    Field(description="Left, top, right and bottom, in fractions of the picture"),
]
WhenText = Annotated[str, Field(max_length=100, description="A day, a time of day, or both")]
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


class ListedMoment(SpanRequest):
    """A moment to list or to export, as a search gave it. With no score, it is a match.

    `video` names its file if that has left the library.
    """

    score: Share = 1
    min_score: Share = MATCH_SCORE
    matched: Literal["picture", "speech", "screen-text", "sound"] = "picture"
    quote: Sentence | None = None
    speaker: Sentence | None = None
    verified: bool = False
    rough: bool = False
    continues: bool = False
    shows: tuple[Sentence, ...] = ()
    lacks: tuple[Sentence, ...] = ()
    box: BoxSides | None = None
    track: int | None = None
    video: LocalPath | None = None

    def to_moment(self) -> Moment:
        return Moment(self.video or "", **self.model_dump(exclude={"text", "video"}))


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
    incomplete: bool
    """Whether indexing has not finished it."""
    dropped: bool
    """Whether the file is the library's own copy of an upload."""


def typed_path(text: str) -> Path:
    """Windows' "Copy as path" adds quotation marks."""
    return absolute(text if os.path.exists(text) else text.strip().strip("\"'") or text)
