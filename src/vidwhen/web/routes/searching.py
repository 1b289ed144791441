"""Searching."""

import os
from dataclasses import asdict, dataclass
from datetime import date
from pathlib import Path
from typing import Annotated

from fastapi import APIRouter
from pydantic import Field

from vidwhen.core.errors import VidwhenError, collecting_warnings
from vidwhen.core.files import absolute
from vidwhen.core.sentence import check_sentence
from vidwhen.core.spans import DEFAULT_TOP
from vidwhen.core.video import chunk_numbers
from vidwhen.library.query import Query
from vidwhen.library.search import MAX_DEPTH
from vidwhen.localize.zero_shot.localizer import similarity_curve
from vidwhen.localize.zero_shot.query_bank import query_bank
from vidwhen.search.video import MAX_TOP
from vidwhen.web.schemas import Json, LocalPath, Seconds, Sentence, VideoId, WorkspaceDep

router = APIRouter(tags=["Search"])

_CURVE_SECONDS = 4 * 3600


@dataclass(frozen=True)
class MomentResult:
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


@dataclass(frozen=True)
class SearchResult:
    query: str | None
    found: bool
    moments: list[MomentResult]
    more: bool
    warnings: list[str]


@dataclass(frozen=True)
class Curve:
    edges: list[float]
    values: list[float]


@router.get("/search", response_model=SearchResult)
def search(
    work: WorkspaceDep,
    text: Sentence | None = None,
    top: Annotated[int, Field(ge=1, le=MAX_TOP)] = DEFAULT_TOP,
    offset: Annotated[int, Field(ge=0, le=MAX_DEPTH)] = 0,
    video: VideoId | None = None,
    folder: LocalPath | None = None,
    since: date | None = None,
    until: date | None = None,
    without: Sentence | None = None,
    like: VideoId | None = None,
    start: Seconds = 0,
    end: Seconds = 0,
) -> Json:
    """The moments that best fit `text`, or that look like `start` to `end` of the video `like`.

    `video` or `folder` narrows the search. Sentences go to the model in use.
    """
    within = work.recording(video, present=False).path if video else folder and absolute(folder)
    example = Path(work.recording(like, present=False).path) if like else None
    span, model = ((start, end), None) if like else (None, work.models.chosen())
    query = Query(
        text, example, span, without, str(within) if within else None, since, until, model
    )
    with collecting_warnings() as warnings:
        moments = work.searcher.search(query, top, offset)
    results = []
    for moment in moments:
        if (digest := work.catalogue.digest_at(moment.video)) and (
            info := work.catalogue.info(digest)
        ):
            name = os.path.basename(moment.video)
            about = asdict(moment)
            results.append(
                MomentResult(
                    digest, name, found=moment.found, has_picture=info.has_picture, **about
                )
            )
    found, more = any(r.found for r in results), len(moments) == top and offset + top <= MAX_DEPTH
    return Json(asdict(SearchResult(text, found, results, more, warnings)))


@router.get("/videos/{id}/curve")
def curve(work: WorkspaceDep, id: VideoId, text: Sentence, start: Seconds, end: Seconds) -> Curve:
    """How well the picture fits `text` over time: one value between each two edges."""
    check_sentence(text)
    if not 0 < end - start <= _CURVE_SECONDS:
        raise VidwhenError(f"A curve covers up to {_CURVE_SECONDS:,} seconds, from start to end.")
    searched = work.frames.searched(work.recording(id, present=False).digest)
    for stretch in (
        work.frames.stretches(searched[0], chunk_numbers(start, end)) if searched else ()
    ):
        if stretch.edges[0] < end and start < stretch.edges[-1]:
            own, encoder = stretch.between(start, end), work.searcher.encoder
            with collecting_warnings():  # the search has given them
                values = similarity_curve(own, encoder.embed_text(text), query_bank(encoder))
            return Curve(own.edges.tolist(), values.round(4).tolist())
    return Curve([], [])
