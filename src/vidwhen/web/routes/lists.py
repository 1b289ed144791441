"""Named lists of moments."""

import os
from dataclasses import asdict, dataclass
from typing import Annotated

from fastapi import APIRouter
from pydantic import BaseModel, Field

from vidwhen.core.errors import VidwhenError, collecting_warnings
from vidwhen.library.lists import MAX_ENTRIES, MAX_NAME_CHARACTERS, NamedList
from vidwhen.web.schemas import Json, ListedMoment, Seconds, WorkspaceDep
from vidwhen.web.workspace import Workspace

router = APIRouter(tags=["Lists"])

Key = Annotated[str, Field(pattern=r"^[^./\\:\x00][^/\\:\x00]*$", max_length=200)]
Place = Annotated[int, Field(ge=0, le=MAX_ENTRIES)]


class ListName(BaseModel):
    """No two lists have the same one."""

    name: Annotated[str, Field(max_length=MAX_NAME_CHARACTERS)]


class Additions(BaseModel):
    """Moments to put at `place`, which counts from 0, or else at the end.

    One that the list has already is not added again. With `merge`, nor is one that it has with
    other ends.
    """

    moments: Annotated[list[ListedMoment], Field(max_length=MAX_ENTRIES)]
    place: Place | None = None
    merge: bool = False


class EntryChange(BaseModel):
    """New ends, a new place, or both."""

    start: Seconds | None = None
    end: Seconds | None = None
    place: Place | None = None


class Removals(BaseModel):
    """The keys of entries."""

    keys: Annotated[list[Key], Field(max_length=MAX_ENTRIES)]


@dataclass(frozen=True)
class ListSummary:
    """A list, and how many moments it has."""

    key: str
    name: str
    count: int


@dataclass(frozen=True)
class Lists:
    """The library's lists, by name. `warnings` names any that cannot be read."""

    lists: list[ListSummary]
    warnings: list[str]


class Entry(ListedMoment):
    """A moment in a list."""

    key: str
    name: str
    found: bool
    missing: bool
    has_picture: bool


@dataclass(frozen=True)
class WholeList:
    """A list with its entries, in their order."""

    key: str
    name: str
    entries: list[Entry]


def _whole(work: Workspace, named: NamedList, status: int = 200) -> Json:
    ids = {str(entry.moment.id) for entry in named.entries}
    videos = filter(None, map(work.library.find_recording, ids))
    sound_only = {video.digest for video in videos if not video.info.has_picture}
    entries = [
        entry.to_json()
        | {"name": os.path.basename(entry.moment.video), "found": entry.moment.found}
        | {"missing": entry.moment.missing, "has_picture": entry.moment.id not in sound_only}
        for entry in named.entries
    ]
    return Json({"key": named.key, "name": named.name, "entries": entries}, status)


@router.get("/lists", response_model=Lists)
def list_lists(work: WorkspaceDep) -> Json:
    """The names of the library's lists."""
    with collecting_warnings() as warnings:
        every = work.library.list_store.all()
    return Json(
        asdict(Lists([ListSummary(o.key, o.name, len(o.entries)) for o in every], warnings))
    )


@router.post("/lists", status_code=201, response_model=WholeList)
def create_list(work: WorkspaceDep, named: ListName) -> Json:
    """Begin an empty list."""
    with collecting_warnings():  # of other lists, which the listing gives
        return _whole(work, work.library.list_store.create(named.name), 201)


@router.get("/lists/{key}", response_model=WholeList)
def read_list(work: WorkspaceDep, key: Key) -> Json:
    """A list's entries, which `POST /api/export` takes as its moments."""
    return _whole(work, work.library.list_store.get(key))


@router.patch("/lists/{key}", status_code=204)
def rename_list(work: WorkspaceDep, key: Key, named: ListName) -> None:
    """Rename a list."""
    with collecting_warnings():
        work.library.list_store.rename(key, named.name)


@router.delete("/lists/{key}", status_code=204)
def delete_list(work: WorkspaceDep, key: Key) -> None:
    """Delete a list."""
    work.library.list_store.delete(key)


@router.post("/lists/{key}/entries", status_code=204)
def add_entries(work: WorkspaceDep, key: Key, additions: Additions) -> None:
    """Add moments to a list."""
    moments = [(listed.text, listed.to_moment()) for listed in additions.moments]
    work.library.list_store.add(key, moments, additions.place, merge=additions.merge)


@router.patch("/lists/{key}/entries/{entry}", status_code=204)
def change_entry(work: WorkspaceDep, key: Key, entry: Key, change: EntryChange) -> None:
    """Trim an entry, or move it."""
    if change.start is not None and change.end is not None:
        work.library.list_store.trim(key, entry, (change.start, change.end))
    elif change.start is not None or change.end is not None:
        raise VidwhenError("Give both `start` and `end`, or neither.")
    if change.place is not None:
        work.library.list_store.move(key, entry, change.place)


@router.post("/lists/{key}/removals", status_code=204)
def remove_entries(work: WorkspaceDep, key: Key, removals: Removals) -> None:
    """Take entries out of a list."""
    work.library.list_store.remove(key, removals.keys)
