"""Dividing footage into intervals of equal length, by the time of day where that is known."""

import bisect
import itertools
import math
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta, tzinfo

from vidwhen.core.errors import VidwhenError
from vidwhen.core.spans import Span
from vidwhen.core.start import keeps_local_time, later
from vidwhen.counting.footage import Footage, Part
from vidwhen.counting.geometry import merged

MAX_INTERVALS, LEAST_SECONDS = 100_000, 1

_HOUR, _DAY = 3600, 86_400
_ROUND = (1, 2, 5, 10, 15, 30, 60, 120, 300, 600, 900, 1800, _HOUR, 3 * _HOUR, 6 * _HOUR, _DAY)
_BARS = 48
_SLIVER_SECONDS = 0.1  # files that are cut on the hour run a frame or two into the next


@dataclass
class Slot:
    """An interval, before anything is counted in it."""

    start: float
    end: float
    recorded_at: str | None = None
    video: str | None = None
    recorded_seconds: float = 0


@dataclass
class Schedule:
    """The intervals, and which of them each time of each run belongs to."""

    slots: list[Slot] = field(default_factory=list)
    turns: dict[int, list[tuple[float, int]]] = field(default_factory=lambda: defaultdict(list))
    """For each run, the times on its clock at which a slot begins, with its place in `slots`."""

    def slot_at(self, run: int, time: float) -> int:
        return self.turns[run][self._turn_at(run, time)][1]

    def split(self, run: int, span: Span) -> Iterator[tuple[int, Span]]:
        """The pieces of a span, each with its slot."""
        turns, (start, end) = self.turns[run], span
        place = self._turn_at(run, start)
        while place + 1 < len(turns) and turns[place + 1][0] < end:
            yield turns[place][1], (start, turns[place + 1][0])
            place, start = place + 1, turns[place + 1][0]
        yield turns[place][1], (start, end)

    def _turn_at(self, run: int, time: float) -> int:
        return bisect.bisect(self.turns[run], (time, math.inf), lo=1) - 1


def whole(footage: Footage) -> Schedule:
    """One slot for everything."""
    seconds = sum(b - a for part in footage.parts for a, b in _readable(part))
    turns = {run: [(0.0, 0)] for run in range(len(footage.runs))}
    return Schedule([Slot(0, seconds, recorded_seconds=seconds)], turns)


def round_interval(footage: Footage) -> float:
    """A round length that gives a chart a readable number of bars."""
    origins = [(part, _origin(part)) for part in footage.parts]
    ends = [o + t for p, o in origins if o is not None for t in (p.tracks.start, p.tracks.end)]
    seconds = max(ends, default=0) - min(ends, default=0)
    seconds += sum(part.end - part.start for part, origin in origins if origin is None)
    return next(
        (s for s in _ROUND if seconds <= s * _BARS), math.ceil(seconds / _BARS / _DAY) * _DAY
    )


def schedule(footage: Footage, every: float) -> Schedule:
    """Footage with no time of day comes last, in intervals from the start of each video."""
    made, parts = Schedule(), [(n, part) for n, run in enumerate(footage.runs) for part in run]
    if dated := [(run, part, o) for run, part in parts if (o := _origin(part)) is not None]:
        _, earliest, origin = min(dated, key=lambda entry: entry[2] + entry[1].tracks.start)
        last = max(origin + part.tracks.end for _, part, origin in dated)
        began = datetime.fromisoformat(earliest.recording.recorded_at or "")
        zone = None if keeps_local_time(began) else began.tzinfo
        edges = _clock_edges(origin + earliest.tracks.start, last, every, zone)
        slots = [
            Slot(start - edges[0], end - edges[0], later(began.isoformat(), start - origin))
            for start, end in itertools.pairwise(edges)
        ]
        _add(made, slots, edges, dated)
    for run, part in parts:
        if _origin(part) is None:
            first, after = part.tracks.start // every, (part.tracks.end - _SLIVER_SECONDS) / every
            _check_count(len(made.slots) + after - first, every)
            numbers = range(int(first), max(math.ceil(after), int(first) + 1))
            slots = [Slot(n * every, (n + 1) * every, video=part.recording.path) for n in numbers]
            _add(made, slots, [*(slot.start for slot in slots), slots[-1].end], [(run, part, 0)])
    return made


def _add(
    made: Schedule, slots: list[Slot], edges: list[float], parts: list[tuple[int, Part, float]]
) -> None:
    """Each part comes with its run, and with the time of its file's first frame among `edges`."""

    def covering(start: float, end: float) -> range:
        first = min(
            bisect.bisect(edges, start + min(_SLIVER_SECONDS, (end - start) / 2)), len(slots)
        )
        after = min(bisect.bisect_left(edges, end - _SLIVER_SECONDS), len(slots))
        return range(max(first - 1, 0), max(after, first))

    for run, part, origin in parts:
        for place in covering(origin + part.tracks.start, origin + part.tracks.end):
            time = max(edges[place] - origin + part.offset, part.start)
            made.turns[run].append((time, len(made.slots) + place))
    readable = ((origin + a, origin + b) for _, part, origin in parts for a, b in _readable(part))
    for start, end in merged(readable):
        for place in covering(start, end):
            seconds = min(end, edges[place + 1]) - max(start, edges[place])
            slots[place].recorded_seconds += max(seconds, 1e-3)
    made.slots += slots


def _origin(part: Part) -> float | None:
    began = part.recording.recorded_at
    return datetime.fromisoformat(began).timestamp() if began else None


def _readable(part: Part) -> Iterator[Span]:
    start = part.tracks.start
    for lost, found in [*merged(part.tracks.unreadable), (part.tracks.end, math.inf)]:
        if (end := min(lost, part.tracks.end)) > start:
            yield start, end
        start = max(start, found)


def _clock_edges(first: float, last: float, every: float, zone: tzinfo | None) -> list[float]:
    """Seconds since 1970, in steps from the midnight before `first`, until `last` is passed."""
    _check_count((last - first) / every, every)
    shown = datetime.fromtimestamp(first + _SLIVER_SECONDS, UTC).astimezone(zone)
    shown = shown.replace(tzinfo=zone)
    midnight = shown.replace(hour=0, minute=0, second=0, microsecond=0, fold=0)
    passed = (shown - midnight).total_seconds() if every > _HOUR else first - midnight.timestamp()
    step, edges = int((passed + _SLIVER_SECONDS * (every <= _HOUR)) // every), list[float]()
    while len(edges) < 2 or edges[-1] < last - _SLIVER_SECONDS:
        # When the clocks change, a day is still a day, and a repeated hour has its own rows.
        if every > _HOUR:
            edges.append((midnight + timedelta(seconds=step * every)).timestamp())
        else:
            edges.append(midnight.timestamp() + step * every)
        step += 1
    return edges


def _check_count(count: float, every: float) -> None:
    if count > MAX_INTERVALS:
        raise VidwhenError(
            f"Intervals of {every:g} s would make {count:,.0f} rows, over the limit of "
            f"{MAX_INTERVALS:,}. Lengthen --every, or narrow the period with --since and --until."
        )
