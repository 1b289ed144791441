"""From things to visits: what is active together, or nearly so, is one visit."""

import bisect
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Iterator
from dataclasses import dataclass, field

import numpy as np

from vidwhen.core.boxes import areas
from vidwhen.core.numeric import Floats
from vidwhen.core.spans import Span
from vidwhen.counting.footage import Footage, Stay
from vidwhen.counting.geometry import merged, most_at_once
from vidwhen.tracking.kinds import ANIMAL, KINDS, NOTHING, OBJECT, PERSON, VEHICLE
from vidwhen.visits.activity import moving_spans

DEFAULT_GAP = 2.0

GROUPS = (PERSON, VEHICLE, ANIMAL, OBJECT, NOTHING)
IN_GROUP = np.array([[kind.group == group for group in GROUPS] for kind in KINDS], float)
"""[kinds, groups]"""

_SURE = 0.7  # the chance of its group, under which a thing joins any visit that is going on
_LEAST_SECONDS, _SEEN_SECONDS = 0.5, 4


@dataclass(frozen=True)
class Bout:
    """One thing's activity, without a pause."""

    thing: int
    """Its place in `Footage.things`."""
    stay: Stay
    span: Span
    group: str

    @property
    def seconds(self) -> float:
        return self.span[1] - self.span[0]

    @property
    def weight(self) -> float:
        """What is near and stays a few seconds is seen best."""
        area = float(areas(self.stay.track.crop_boxes).max())
        return float(np.sqrt(area * min(self.seconds, _SEEN_SECONDS))) + 1e-6


@dataclass(eq=False)
class Visit:
    """Bouts of one run that follow on."""

    bouts: list[Bout]
    along: list[Bout] = field(default_factory=list)
    """What came with them and is no visitor itself, such as a bicycle or a bag."""

    @property
    def run(self) -> int:
        return self.bouts[0].stay.run

    @property
    def span(self) -> Span:
        return min(b.span[0] for b in self.bouts), max(b.span[1] for b in self.bouts)

    @property
    def most_at_once(self) -> int:
        spans = defaultdict[int, list[Span]](list)
        for bout in self.bouts:
            spans[bout.thing].append(bout.span)
        return most_at_once(span for each in spans.values() for span in merged(each))

    def mean(self, values: Floats) -> Floats:
        """Of a row for each thing of the footage."""
        weights = np.array([bout.weight for bout in self.bouts])
        return np.asarray(weights @ values[[bout.thing for bout in self.bouts]] / weights.sum())


def find_visits(footage: Footage, kinds: Floats, gap: float) -> list[Visit]:
    """`kinds` is [things, kinds]. People, vehicles and animals each have their own visits."""
    chances, sure, unsure = kinds @ IN_GROUP, list[Bout](), list[Bout]()
    for bout in _bouts(footage, chances):
        is_sure = bout.group != OBJECT and chances[bout.thing].max() >= _SURE
        (sure if is_sure else unsure).append(bout)
    visits, alone = grouped(sure, gap, lambda bout: bout.group), []
    timelines = defaultdict[tuple[int, str], list[tuple[Span, Visit]]](list)
    for visit in visits:
        timelines[visit.run, visit.bouts[0].group].append((visit.span, visit))
    for bout in unsure:
        hosts = (
            _host(timelines[bout.stay.run, group], bout, gap) for group in (bout.group, *GROUPS)
        )
        if not (host := next(filter(None, hosts), None)):
            alone.append(bout)
        else:
            (host.bouts if host.bouts[0].group == bout.group else host.along).append(bout)
    # Those that joined may have closed a pause.
    visits = _rejoined(visits, gap) + grouped(alone, gap, lambda bout: None)
    lasting = (visit for visit in visits if visit.span[1] - visit.span[0] >= _LEAST_SECONDS)
    return sorted(lasting, key=lambda visit: (visit.run, visit.span))


def grouped(bouts: Iterable[Bout], gap: float, key: Callable[[Bout], Hashable]) -> list[Visit]:
    """Bouts with one key that pause for less than `gap`, in time order."""
    visits, latest = [], dict[Hashable, tuple[Visit, float]]()
    for bout in sorted(bouts, key=lambda bout: (bout.stay.run, bout.span)):
        visit, end = latest.get(name := (bout.stay.run, key(bout)), (None, -np.inf))
        if visit is None or (bout.span[0] > end and bout.span[0] - end >= gap):
            visits.append(visit := Visit([]))
        visit.bouts.append(bout)
        latest[name] = visit, max(end, bout.span[1])
    return visits


def _bouts(footage: Footage, chances: Floats) -> Iterator[Bout]:
    for thing, (stays, chance) in enumerate(zip(footage.things, chances, strict=True)):
        group = GROUPS[int(chance[:-1].argmax())]
        for stay in stays:
            track = stay.track
            if track.moves and (chance[-1] < 0.5 or track.is_journey):
                # People and animals are still visiting while they stand or lie.
                is_alive = group in (PERSON, ANIMAL) and chance.max() >= _SURE
                spans = [(track.start, track.end)] if is_alive else moving_spans(track)
                yield from (Bout(thing, stay, span, group) for span in spans)


def _host(timeline: list[tuple[Span, Visit]], bout: Bout, gap: float) -> Visit | None:
    """A visit that the bout belongs to: of its own group and near it, or mostly covering it."""
    start, end = bout.span
    place = bisect.bisect(timeline, (start + end) / 2, key=lambda entry: entry[0][0])
    for (first, last), visit in timeline[max(place - 1, 0) : place + 1]:
        overlap = min(end, last) - max(start, first)
        if overlap > -gap and (
            visit.bouts[0].group == bout.group or overlap + min(gap, 1) > bout.seconds / 2
        ):
            return visit
    return None


def _rejoined(visits: list[Visit], gap: float) -> list[Visit]:
    along = {visit.bouts[0]: visit.along for visit in visits}
    joined = grouped((bout for visit in visits for bout in visit.bouts), gap, lambda b: b.group)
    for visit in joined:
        visit.along = [other for bout in visit.bouts for other in along.get(bout, ())]
    return joined
