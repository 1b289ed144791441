"""Counting the chosen things: in all, across lines, in zones, and in each interval."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any

from vidwhen.core.spans import Span
from vidwhen.counting import geometry
from vidwhen.counting.choosing import Choice
from vidwhen.counting.footage import Footage, Stay, View
from vidwhen.counting.intervals import Schedule, Slot, whole
from vidwhen.counting.places import Line, Zone
from vidwhen.counting.results import (
    Count,
    Crossing,
    Interval,
    LineCount,
    Thing,
    ZoneCount,
    ZoneStay,
    ZoneStays,
)


@dataclass(frozen=True)
class Passage:
    """A crossing of a line, or an entry into a zone."""

    thing: int
    stay: Stay
    time: float
    """On the clock of the stay's run."""
    place: Line | Zone
    direction: str = ""
    seconds: float = 0
    """In a zone, until it left."""

    @property
    def view(self) -> View:
        return self.stay.view(self.time)


@dataclass
class _Sums:
    """What falls in one interval."""

    things: set[int] = field(default_factory=set)
    present: dict[int, list[Span]] = field(default_factory=lambda: defaultdict(list))
    passages: Counter[tuple[Line | Zone, str]] = field(default_factory=Counter)
    seconds: dict[Zone, float] = field(default_factory=lambda: defaultdict(float))


class Tally:
    """One text's things, and all that they did."""

    def __init__(self, footage: Footage, choice: Choice, places: Sequence[Line | Zone]) -> None:
        self.choice, self._footage = choice, footage
        lines = [place for place in places if isinstance(place, Line)]
        self.zones = [place for place in places if isinstance(place, Zone)]
        # One picture decides which way a line runs, so that each has two directions throughout.
        aspect = next((part.aspect for part in footage.parts), 1)
        self.ways = [(line, way) for line in lines for way in line.directions(aspect)]
        self.things = {place: footage.things[place] for place in choice.counted}
        self.passages, self._inside = list[Passage](), list[tuple[Zone, int, Span]]()
        for thing, stays in self.things.items():
            self.passages += (
                Passage(thing, stay, time, line, direction)
                for stay in stays
                for line in lines
                for time, direction in geometry.crossings(stay.track, line, aspect)
            )
            for zone in self.zones:
                self.passages += self._entries(thing, stays, zone)
        self.passages.sort(key=lambda passage: (passage.stay.run, passage.time))

    def count(self, schedule: Schedule | None) -> Count:
        (sums,) = self._sums(whole(self._footage))
        zones = [
            ZoneStays(**vars(counted), stays=[*map(_zone_stay, self.passages_at(zone))])
            for zone, counted in zip(self.zones, self._zone_counts(sums), strict=True)
        ]
        things = list(map(self._thing, sorted([*self.choice.counted, *self.choice.struck])))
        return Count(
            text=self.choice.text,
            total=len(self.things),
            most_at_once=_most_at_once(sums),
            parked=sum(not (thing.moves or thing.struck) for thing in things),
            lines=self._line_counts(sums),
            crossings=[_crossing(passage) for passage in self.passages if passage.direction],
            zones=zones,
            things=things,
            intervals=self.intervals(schedule) if schedule else [],
        )

    def intervals(self, schedule: Schedule) -> list[Interval]:
        return list(map(self._interval, schedule.slots, self._sums(schedule)))

    def passages_at(self, place: Line | Zone, direction: str = "") -> list[Passage]:
        return [p for p in self.passages if p.place is place and p.direction == direction]

    def _entries(self, thing: int, stays: list[Stay], zone: Zone) -> Iterator[Passage]:
        inside = sorted(
            ((span, stay) for stay in stays for span in geometry.spans_inside(stay.track, zone)),
            key=lambda found: found[0],
        )
        self._inside += ((zone, stays[0].run, s) for s in geometry.merged(s for s, _ in inside))
        bouts = list[list[tuple[Span, Stay]]]()
        for span, stay in inside:
            if not bouts or span[0] - bouts[-1][-1][0][1] >= geometry.BRIEF_SECONDS:
                bouts.append([])
            bouts[-1].append((span, stay))
        for bout in bouts:
            spans, stay = geometry.merged(span for span, _ in bout), bout[0][1]
            if stay.track.moves and geometry.is_entry(
                stay.track, zone, (spans[0][0], spans[-1][1])
            ):
                seconds = sum(end - start for start, end in spans)
                yield Passage(thing, stay, spans[0][0], zone, seconds=seconds)

    def _sums(self, schedule: Schedule) -> list[_Sums]:
        sums = [_Sums() for _ in schedule.slots]
        for thing, stays in self.things.items():
            for span in geometry.merged((stay.track.start, stay.track.end) for stay in stays):
                for slot, piece in schedule.split(stays[0].run, span):
                    sums[slot].things.add(thing)
                    sums[slot].present[stays[0].run].append(piece)
        for passage in self.passages:
            slot = schedule.slot_at(passage.stay.run, passage.time)
            sums[slot].passages[passage.place, passage.direction] += 1
        for zone, run, span in self._inside:
            for slot, (start, end) in schedule.split(run, span):
                sums[slot].seconds[zone] += end - start
        return sums

    def _interval(self, slot: Slot, sums: _Sums) -> Interval:
        when = (slot.start, slot.end, slot.recorded_at, slot.video, round(slot.recorded_seconds, 3))
        if not (slot.recorded_seconds or sums.passages):
            return Interval(*when, True, None, None, None, None)
        numbers = len(sums.things), _most_at_once(sums)
        return Interval(*when, False, *numbers, self._line_counts(sums), self._zone_counts(sums))

    def _line_counts(self, sums: _Sums) -> list[LineCount]:
        return [LineCount(line.name, way, sums.passages[line, way]) for line, way in self.ways]

    def _zone_counts(self, sums: _Sums) -> list[ZoneCount]:
        return [
            ZoneCount(zone.name, sums.passages[zone, ""], round(sums.seconds[zone], 3))
            for zone in self.zones
        ]

    def _thing(self, place: int) -> Thing:
        stays = self._footage.things[place]
        view = (stay := longest(stays)).best_view()
        offset = float(stay.track.crop_times[0]) - view.time
        return Thing(
            **_where(view, place),
            time=round(view.time, 3),
            box=view.box,
            start=round(max(stay.track.start - offset, 0), 3),
            end=round(min(stay.track.end - offset, view.recording.info.duration), 3),
            moves=any(stay.track.moves for stay in stays),
            name=self.choice.names.get(place),
            struck=place not in self.things,
        )


def longest(stays: Iterable[Stay]) -> Stay:
    return max(stays, key=lambda stay: stay.track.end - stay.track.start)


def _most_at_once(sums: _Sums) -> int:
    return max(map(geometry.most_at_once, sums.present.values()), default=0)


def _where(view: View, thing: int) -> dict[str, Any]:
    recording = view.recording
    place = {"video": recording.path, "id": recording.digest, "recorded_at": view.recorded_at}
    return place | {"track": view.track, "thing": thing + 1}


def _crossing(passage: Passage) -> Crossing:
    view = passage.view
    time = round(view.time, 3)
    return Crossing(passage.place.name, passage.direction, time, **_where(view, passage.thing))


def _zone_stay(passage: Passage) -> ZoneStay:
    view = passage.view
    return ZoneStay(round(view.time, 3), round(passage.seconds, 3), **_where(view, passage.thing))
