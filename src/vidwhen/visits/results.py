"""Events as users get them. The fields of these classes are the keys of their JSON."""

from collections import defaultdict
from dataclasses import dataclass

from vidwhen.core.boxes import Box
from vidwhen.core.start import later
from vidwhen.counting.footage import Footage, Part, View
from vidwhen.visits.grouping import Visit
from vidwhen.visits.names import Named


@dataclass(frozen=True)
class Crop:
    """Where an event's chief visitor is best seen."""

    video: str
    id: str
    time: float
    box: Box


@dataclass(frozen=True)
class EventPart:
    """What one file shows of an event, and the numbers of its things there."""

    video: str
    id: str
    start: float
    end: float
    tracks: list[int]


@dataclass(frozen=True)
class Event:
    """One visit.

    Attributes:
        video: The file in which it begins, whose SHA-256 is `id`.
        end: Past the file's own end, if the visit runs on into the next. `parts` has each file.
        what: Its name, whose chance is `score`. The next likeliest is `runner_up`.
        group: "person", "vehicle", "animal" or "object", if that is known.
        corrected: Whether a correction gave the name.
        struck: Whether one said that this is no event. Only the page is given those.
        crop: A `time` and a `box` at which to see it.
    """

    video: str
    start: float
    end: float
    what: str
    most_at_once: int
    recorded_at: str | None
    id: str
    score: float
    runner_up: str | None
    group: str | None
    corrected: bool
    struck: bool
    crop: Crop
    parts: list[EventPart]


def best_view(visit: Visit) -> View:
    bout = max(visit.bouts, key=lambda bout: bout.weight)
    start, end = bout.span
    within = (time for time in bout.stay.track.crop_times.tolist() if start <= time <= end)
    return bout.stay.view(next(within, (start + end) / 2))


def event_of(footage: Footage, named: Named) -> Event:
    visit, tracks = named.visit, defaultdict[Part, set[int]](set)
    for bout in (*visit.bouts, *visit.along):
        for part, piece in bout.stay.pieces:
            tracks[part].add(piece.individual)
    (start, end), view = visit.span, best_view(visit)
    covered = footage.parts_between(visit.run, visit.span)
    parts = [
        EventPart(
            part.recording.path,
            part.recording.digest,
            round(max(start, part.start) - part.offset, 3),
            round(min(end, part.end) - part.offset, 3),
            sorted(tracks[part]),
        )
        for part in covered
    ]
    return Event(
        video=parts[0].video,
        start=parts[0].start,
        end=round(min(end, covered[-1].end) - covered[0].offset, 3),
        what=named.what,
        most_at_once=visit.most_at_once,
        recorded_at=later(covered[0].recording.recorded_at, parts[0].start),
        id=parts[0].id,
        score=round(named.score, 3),
        runner_up=named.runner_up,
        group=named.group,
        corrected=named.corrected,
        struck=named.struck,
        crop=Crop(view.recording.path, view.recording.digest, round(view.time, 3), view.box),
        parts=parts,
    )
