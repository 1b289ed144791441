"""Searching."""

import os
from dataclasses import dataclass
from typing import Annotated

from fastapi import APIRouter
from pydantic import Field

from vidwhen import Moment
from vidwhen.api.arguments import MAX_OFFSET
from vidwhen.core.errors import VidwhenError, collecting_warnings
from vidwhen.core.files import absolute
from vidwhen.core.spans import DEFAULT_TOP, MATCH_SCORE, MAX_TOP
from vidwhen.core.verdict import describe_parts, verdict_of
from vidwhen.encoders.gemma.load import is_prepared
from vidwhen.web.schemas import (
    BoxSides,
    Json,
    LocalPath,
    Seconds,
    Sentence,
    Share,
    VideoId,
    WhenText,
    WorkspaceDep,
)
from vidwhen.web.wording import for_page
from vidwhen.web.workspace import Workspace

router = APIRouter(tags=["Search"])


@dataclass(frozen=True)
class MomentResult:
    """A moment, with its video's id and file name."""

    id: str
    name: str
    video: str
    start: float
    end: float
    score: float
    found: bool
    matched: str
    quote: str | None
    missing: bool
    has_picture: bool
    incomplete: bool
    """Whether indexing has not finished its video."""
    verified: bool
    shows: tuple[str, ...]
    lacks: tuple[str, ...]
    recorded_at: str | None
    recorded_source: str | None
    min_score: float
    rough: bool
    speaker: str | None
    box: BoxSides | None
    track: int | None
    continues: bool
    verdict: str
    """It is "match" if `found`, and otherwise "guess"."""
    note: str | None
    """Which parts of the sentence fit, such as "a bottle, but no cat"."""


@dataclass(frozen=True)
class SearchResult:
    """One page of moments, best first."""

    query: str | None
    found: bool
    moments: list[MomentResult]
    matches: int
    more: bool
    """Whether matches were left off the end."""
    next_offset: int | None
    """The `offset` of the next page, which may hold only guesses. Null after the last."""
    near_misses: int
    uncounted: int
    calibrated: bool
    undated: int
    """How many videos `since` or `until` left out, because their start is not known."""
    warnings: list[str]
    incomplete: int
    """How many of the videos searched are not fully indexed."""
    searched: int
    """How many videos the filters left to search."""
    total_seconds: float
    """How long the matches among these moments last in all."""


@dataclass(frozen=True)
class Curve:
    """One value between each two edges, which are in seconds."""

    edges: list[float]
    values: list[float]


@dataclass(frozen=True)
class VerifierState:
    """The vision-language model on this machine."""

    prepared: bool


@router.get("/search", response_model=SearchResult)
def search(
    work: WorkspaceDep,
    text: Sentence | None = None,
    top: Annotated[int, Field(ge=1, le=MAX_TOP)] = DEFAULT_TOP,
    offset: Annotated[int, Field(ge=0, le=MAX_OFFSET)] = 0,
    video: VideoId | None = None,
    folder: LocalPath | None = None,
    since: WhenText | None = None,
    until: WhenText | None = None,
    without: Sentence | None = None,
    like: VideoId | None = None,
    like_sound: bool = False,
    start: Seconds = 0,
    end: Seconds = 0,
    verify: bool = False,
    all: bool = False,
    min_score: Share = MATCH_SCORE,
    region: Annotated[str | None, Field(max_length=100)] = None,
    quick: bool = False,
) -> Json:
    """The moments that best fit `text`, or that look like `start` to `end` of the video `like`.

    With `like_sound`, they sound like it.
    `video` or `folder` narrows the search. Sentences go to the model in use. With `verify`, a
    vision-language model checks the moments; the first such search waits for its 2.0 GB download.
    The other options are as on the command line. `more` says whether matches were left off the
    end, and `next_offset` where the next page begins.
    """
    library = work.library
    model = None if like else library.chosen_model()
    within, matched = _within(work, video, folder), "sound" if like_sound else "picture"
    with collecting_warnings() as warnings:
        moments = library.search(
            text,
            top,
            offset=offset,
            model=model.folder if model else None,
            like=Moment(library.recording(like).path, start, end, 1, matched) if like else None,
            without=without,
            folder=within,
            since=since,
            until=until,
            verify=verify,
            all=all,
            min_score=min_score,
            region=region,
            quick=quick,
        )
    unfinished = set(library.unfinished().values())
    results = [
        moment.to_json()
        | {
            "name": os.path.basename(moment.video),
            "verdict": verdict_of(moment.score, min_score),
            "note": describe_parts(moment),
            "has_picture": library.recording(str(moment.id)).info.has_picture,
            "incomplete": moment.id in unfinished,
        }
        for moment in moments
    ]
    goes_on = not all and len(moments) == top and offset + top <= MAX_OFFSET
    about = {
        "moments": results,
        "next_offset": offset + top if goes_on else None,
        "warnings": list(map(for_page, warnings)),
        "incomplete": library.incomplete(folder=within, since=since, until=until),
        "searched": library.count_videos(within, since, until),
    }
    return Json({"query": text} | moments.to_json() | about)


def _within(work: Workspace, video: str | None, folder: str | None) -> str | None:
    if not video:
        return folder
    path = work.library.recording(video).path
    if not (copy := work.library.find_recording(video, folder and str(absolute(folder)))):
        raise VidwhenError(f"{path}: is not in {folder}. Search one or the other.")
    return copy.path


@router.get("/verifier")
def verifier() -> VerifierState:
    """Whether a search with `verify` can start without a download."""
    return VerifierState(is_prepared("picture"))


@router.get("/videos/{id}/curve")
def curve(work: WorkspaceDep, id: VideoId, text: Sentence, start: Seconds, end: Seconds) -> Curve:
    """How well the picture fits `text` over time: one value between each two edges.

    With a model in use, a value is the best score that it gives to a span there.
    """
    with collecting_warnings():  # the search has given them
        edges, values = work.library.model_curve(id, text, start, end)
    return Curve(edges, [round(value, 4) for value in values])
