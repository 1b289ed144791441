"""The tools that count things and list events. An agent reads their descriptions."""

import os
from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Annotated, Any

from pydantic import Field

import vidwhen
from vidwhen.core.progress import Progress
from vidwhen.core.unfinished import scratch_folder
from vidwhen.mcp.access import Access
from vidwhen.mcp.tools import Offset, Picture, Reply, When

_MOST_ROWS = 50

Footage = Annotated[
    str | None, Field(description="A video or a folder. Without it, the whole library")
]
Texts = Annotated[list[str], Field(description='Kinds of thing: "person", "vehicle", "a red car"')]
Lines = Annotated[
    list[str] | None,
    Field(description='Each "name=x1,y1,x2,y2", in fractions of the picture from its top left'),
]
Zones = Annotated[
    list[str] | None, Field(description='Each "name=x,y,width,height", or three or more points')
]
RecordedAt = Annotated[
    str | None, Field(description='When the video began, or "screen" for a clock in the picture')
]
Export = Annotated[str | None, Field(description="A new file for the whole table: csv, xlsx, json")]


class CountingTools:
    """Each public method is one."""

    def __init__(self, access: Access, encoder: str | None, progress: Progress) -> None:
        self._access, self._encoder, self._progress = access, encoder, progress

    def count(
        self,
        texts: Texts,
        path: Footage = None,
        lines: Lines = None,
        zones: Zones = None,
        every: Annotated[str | None, Field(description='An interval, such as "15m"')] = None,
        since: When = None,
        until: When = None,
        recorded_at: RecordedAt = None,
        offset: Offset = 0,
        export: Export = None,
    ) -> Reply:
        """Count things on a fixed camera: individuals, the most at once, crossings and zones.

        The first call for some footage watches it, which can take minutes. Look at `paths` to
        place a line. `offset` reads on in the crossings and the intervals.
        """
        target = self._access.writable(export) if export else None
        footage = self._footage(path, since, until, recorded_at)
        counts = vidwhen.count(
            texts=texts, lines=lines or (), zones=zones or (), every=every, **footage
        )
        if target:
            counts.export(target)
        page, briefs = slice(offset, offset + _MOST_ROWS // len(counts)), []
        for each in counts:
            brief = _only(each, "text", "total", "most_at_once", "parked")
            brief["lines"] = list(map(asdict, each.lines))
            brief["zones"] = [_only(zone, "zone", "entries", "seconds") for zone in each.zones]
            names = ("line", "direction", "time", "track", "video", "recorded_at")
            brief["crossings"] = [_only(crossing, *names) for crossing in each.crossings[page]]
            briefs.append(brief | {"intervals": list(map(asdict, each.intervals[page]))})
        lists = [rows for each in counts for rows in (each.crossings, each.intervals)]
        return {"counts": briefs} | _rest(page, lists, target)

    def paths(
        self,
        path: Footage = None,
        texts: Annotated[list[str] | None, Field(description="By default, everything")] = None,
        lines: Lines = None,
        zones: Zones = None,
        since: When = None,
        until: When = None,
    ) -> list[Picture]:
        """See the paths that things took, on a grid of the picture, to place lines and zones."""
        footage = self._footage(path, since, until, None)
        footage |= {"lines": lines or (), "zones": zones or ()}
        counts = vidwhen.count(texts=texts or "anything", **footage)
        with scratch_folder() as folder:
            counts.plot(picture := folder / "paths.jpg", charts=False)
            return [Picture("The axes are fractions of the picture.", picture.read_bytes())]

    def events(
        self,
        path: Footage = None,
        one_of: Annotated[
            list[str] | None, Field(description="Name each with one of these")
        ] = None,
        gap: Annotated[float | None, Field(description="Join over shorter pauses", ge=0)] = None,
        since: When = None,
        until: When = None,
        recorded_at: RecordedAt = None,
        offset: Offset = 0,
        export: Export = None,
    ) -> Reply:
        """What happened on a fixed camera, with no sentence: each visit, and the empty videos.

        The first call for some footage watches it, which can take minutes. Check a name with
        `frames`.
        """
        target = self._access.writable(export) if export else None
        footage = self._footage(path, since, until, recorded_at)
        footage |= {} if gap is None else {"gap": gap}
        found = vidwhen.events(one_of=one_of or None, **footage)
        if target:
            found.export(target)
        page = slice(offset, offset + _MOST_ROWS)
        names = ("video", "start", "end", "what", "runner_up", "most_at_once", "recorded_at")
        return {
            "total": len(found),
            "events": [_only(event, *names) for event in found[page]],
            "empty": found.empty[page],
        } | _rest(page, [found, found.empty], target)

    def _footage(
        self, path: str | None, since: str | None, until: str | None, recorded_at: str | None
    ) -> dict[str, Any]:
        access = self._access
        shared = {"since": since, "until": until, "progress": self._progress}
        shared |= {"encoder": self._encoder}
        if path is None:
            return shared | {"path": access.library, "recorded_at": recorded_at}
        try:
            place = access.readable(path)
        except vidwhen.VidwhenError:
            if "\0" in path or not access.library.recordings(os.path.join(path, ""), 1):
                raise
            return shared | {"path": access.library, "folder": path, "recorded_at": recorded_at}
        if not recorded_at and access.library.recording_at(place):  # which may know its start
            return shared | {"path": access.library, "folder": place}
        if not place.is_dir():
            return shared | {"path": place, "recorded_at": recorded_at}
        # Not the folder itself, whose links could lead anywhere.
        if not (files := [file for file in access.files() if file.is_relative_to(place)]):
            raise vidwhen.VidwhenError(f"{place}: there are no videos here.")
        return shared | {"path": files, "recorded_at": recorded_at}


def _only(record: object, *names: str) -> Reply:
    return {name: getattr(record, name) for name in names}


def _rest(page: slice, lists: Sequence[Sequence[object]], written: Path | None) -> Reply:
    more = {"next_offset": page.stop} if max(map(len, lists)) > page.stop else {}
    return more | ({"written": str(written)} if written else {})
