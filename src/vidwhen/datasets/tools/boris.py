"""BORIS's aggregated events, a row for each, and its tabular events, with START and STOP rows."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence

from vidwhen.core.errors import warn
from vidwhen.core.spans import Span
from vidwhen.core.timeparse import parse_time
from vidwhen.datasets.columns import find_columns, plain_name
from vidwhen.datasets.labels import Labels
from vidwhen.datasets.tables import Cells
from vidwhen.datasets.tabular import Table
from vidwhen.datasets.tools.videos import Videos

_SIGNS = {"observationid", "behavioralcategory", "behaviortype", "totallength", "mediafilepath"}
# These are of the observation and of the event, not a sentence and the video's length.
_NOT_OURS = {"description", "durations"}

_INSTANT, _SLACK = 0.001, 1.0  # seconds

_Event = dict[str, str]


def is_export(header: Sequence[str]) -> bool:
    return len(_SIGNS.intersection(map(plain_name, header))) >= 2


def records(labels: Labels, table: Table, timed: bool) -> Iterator[tuple[str, Cells]]:
    videos, events = Videos(labels.path), list(_events(table))
    firsts = _first_videos(table, events)
    if timed and events and not any(event["timeoffsets"] for _, event in events):
        warn(
            f"{labels.path}: BORIS adds an observation's time offset to its times, and this export "
            'does not say what that is. If it is not 0, add a column "Time offset (s)".'
        )
    if timed and not any("start" in event for _, event in events):
        events = list(_paired(labels, events))
    for place, event in events:
        with labels.row(place):
            if timed and _status(event) == "POINT":
                raise ValueError("it is a point event, which has no length")
            for video, span in _pieces(event, firsts, timed):
                cells = {
                    name: (event.get(name, ""), 1.0) for name in ("text", "scene", "split", "fold")
                }
                cells["video"] = (videos.first_of(video), 1.0)
                cells["start"], cells["end"] = ((f"{time:.4f}", 1.0) for time in span)
                yield place, cells


def _events(table: Table) -> Iterator[tuple[str, _Event]]:
    """Under BORIS's names and ours. Before version 8, the time offset stands above the header."""
    names = list(map(plain_name, table.header))
    ours = find_columns(["" if name in _NOT_OURS else name for name in names])
    above = {plain_name(row[0]): row[1] for row in table.above if len(row) > 1}
    common = {"video": "", "text": "", "timeoffsets": above.get("timeoffsets", "")}
    for place, row in table.body():
        row = row + [""] * (len(names) - len(row))
        named = {name: row[position] for name, (position, _) in ours.items()}
        yield place, common | dict(zip(names, row, strict=False)) | named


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


def _pieces(event: _Event, first_videos: dict[str, str], timed: bool) -> list[tuple[str, Span]]:
    """The event in each video that it falls in. The clock runs on through videos played in turn.

    BORIS names an event's video without taking the offset off, so that name comes last.
    """
    played = _played(event)
    start = end = 0.0
    if timed or played:
        offset, began = _seconds(event["timeoffsets"] or "0"), event.get("start", event.get("time"))
        start = _seconds(began or "") - offset
        end = _seconds(event.get("end", "")) - offset if timed else start + _INSTANT
    if played and start < end:
        pieces, origin = [], 0.0
        for video, length in played:
            if min(end - origin, length) - max(start - origin, 0) >= _INSTANT / 2:
                pieces.append((video, (max(start - origin, 0), min(end - origin, length))))
            origin += length
        if not pieces or start < -_SLACK or end > origin + _SLACK:
            raise ValueError(
                f"it runs from {start:g} s to {end:g} s of {origin:g} s of video: "
                "check its time offset"
            )
        return pieces
    if event["video"] in ("", "NA", "LIVE", "Not found"):
        raise ValueError("it names no video")
    first = first_videos.get(event.get("observationid", ""), event["video"])
    if timed and event["video"] != first:
        raise ValueError("its times run on from an earlier video: export it with BORIS 8 or later")
    return [(event["video"], (start, end))]


def _played(event: _Event) -> list[tuple[str, float]]:
    """The first player's videos, with their lengths. Empty if the export does not list them."""
    source, lengths = (event.get(name, "").split("|")[0] for name in ("source", "mediadurations"))
    names = re.sub(r"(?i)^player #1: ?", "", source).split(";")
    try:
        return list(zip(names, map(_seconds, lengths.split(";")), strict=True)) if source else []
    except ValueError:
        return []


def _status(event: _Event) -> str:
    return (event.get("status") or event.get("behaviortype", "")).upper()


def _seconds(text: str) -> float:
    """BORIS writes decimals, so the last mark is the decimal one. An offset can be a Unix time."""
    text = re.sub(r"[.,](?=[0-9]{3}[.,][0-9]*$)", "", text).replace(",", ".")
    return float(text) if re.fullmatch(r"-?[0-9]{1,12}(\.[0-9]+)?", text) else parse_time(text)
