"""BORIS's aggregated events, a row for each, and its tabular events, with START and STOP rows."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence

from vidwhen.core.timeparse import parse_time
from vidwhen.datasets.columns import find_columns, plain_name
from vidwhen.datasets.labels import Labels
from vidwhen.datasets.tables import Cells
from vidwhen.datasets.tabular import Table
from vidwhen.datasets.tools.videos import Videos

_SIGNS = {"observationid", "behavioralcategory", "behaviortype", "totallength", "mediafilepath"}
# These are of the observation and of the event, not a sentence and the video's length.
_NOT_OURS = {"description", "durations"}

_Event = dict[str, str]


def is_export(header: Sequence[str]) -> bool:
    return len(_SIGNS.intersection(map(plain_name, header))) >= 2


def records(labels: Labels, table: Table, timed: bool) -> Iterator[tuple[str, Cells]]:
    videos, events = Videos(labels.path), list(_events(table))
    firsts = _first_videos(table, events)
    if timed and not any("start" in event for _, event in events):
        events = list(_paired(labels, events))
    for place, event in events:
        with labels.row(place):
            if event["video"] in ("", "NA", "LIVE", "Not found"):
                raise ValueError("it names no video")
            cells = {
                name: (event.get(name, ""), 1.0) for name in ("text", "scene", "split", "fold")
            }
            cells["video"] = (videos.first_of(event["video"]), 1.0)
            if timed:
                if _status(event) == "POINT":
                    raise ValueError("it is a point event, which has no length")
                origin = _origin(event, firsts)
                for name in ("start", "end"):
                    cells[name] = (f"{_seconds(event.get(name, '')) - origin:.3f}", 1.0)
            yield place, cells


def _events(table: Table) -> Iterator[tuple[str, _Event]]:
    """Under BORIS's names and ours. Before version 8, the time offset stands above the header."""
    names = list(map(plain_name, table.header))
    ours = find_columns(["" if name in _NOT_OURS else name for name in names])
    above = {plain_name(row[0]): row[1] for row in table.above if len(row) > 1}
    common = {"video": "", "text": "", "timeoffsets": above.get("timeoffsets", "")}
    for place, row in table.body():
        row = row + [""] * (len(names) - len(row))
        own = {name: row[position] for name, (position, _) in ours.items()}
        yield place, common | dict(zip(names, row, strict=False)) | own


def _paired(labels: Labels, events: list[tuple[str, _Event]]) -> Iterator[tuple[str, _Event]]:
    begun: dict[tuple[str, ...], tuple[str, _Event]] = {}
    for place, event in events:
        modifiers = (value for name, value in event.items() if name.startswith("modifier"))
        key = (event.get("observationid", ""), event.get("subject", ""), event["text"], *modifiers)
        if _status(event) == "START":
            if key in begun:
                labels.skipped.append(f"{begun[key][0]}: it has no STOP")
            begun[key] = (place, event)
        elif _status(event) == "POINT":
            yield place, event
        elif key in begun:
            place, first = begun.pop(key)
            yield place, first | {"start": first.get("time", ""), "end": event.get("time", "")}
        else:
            labels.skipped.append(f"{place}: it has no START")
    labels.skipped += [f"{place}: it has no STOP" for place, _ in begun.values()]


def _first_videos(table: Table, events: list[tuple[str, _Event]]) -> dict[str, str]:
    """Each observation's first video, as far as an export without a list of them shows it."""
    if listed := [row[1] for row in table.above if row[:1] == ["Player #1"] and len(row) > 1]:
        return {"": listed[0]}
    seen = defaultdict[str, list[tuple[float, str]]](list)
    for _, event in events:
        try:
            time = _seconds(event.get("start") or event.get("time", ""))
        except ValueError:
            continue  # it is named when its own turn comes
        seen[event.get("observationid", "")].append((time, event["video"]))
    return {observation: min(times)[1] for observation, times in seen.items()}


def _origin(event: _Event, first_videos: dict[str, str]) -> float:
    """The observation's clock at the video's start. It runs on through videos played in turn."""
    offset = event["timeoffsets"] or "0"
    origin = -_seconds(offset[1:]) if offset.startswith("-") else _seconds(offset)
    played = re.sub(r"^player #1: ?", "", event.get("source", "").split("|")[0]).split(";")
    if event["video"] in played:
        lengths = event.get("mediadurations", "").split("|")[0].split(";")
        if len(lengths) >= (number := played.index(event["video"])):
            return origin + sum(map(_seconds, lengths[:number]))
    if event["video"] != first_videos.get(event.get("observationid", ""), event["video"]):
        raise ValueError("its times run on from an earlier video: export it with BORIS 8 or later")
    return origin


def _status(event: _Event) -> str:
    return (event.get("status") or event.get("behaviortype", "")).upper()


def _seconds(text: str) -> float:
    """BORIS writes three decimals and groups no thousands, so a comma is a decimal one."""
    return parse_time(text.replace(",", "."))
