"""Which days and times of day a search covers."""

import bisect
import math
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import UTC, date, datetime, time, timedelta
from functools import cached_property

from vidwhen.core.errors import VidwhenError
from vidwhen.core.spans import Span
from vidwhen.core.start import Start, keeps_local_time

When = date | datetime | time
"""A whole day, an instant, or a time of any day. With no zone, it is on the recording's clock."""

_Ends = tuple[datetime | None, datetime | None]

_YEARS = range(1971, 3000)  # what every system can turn into a timestamp
_DAY, _DAY_SECONDS = timedelta(days=1), 86_400
_LEAST_SECONDS = 1e-3


@dataclass(frozen=True)
class Period:
    """From `since` to `until`. Times of day with no date at either end mean every day.

    A moment lies in it if the time that it shows does. So the hour that is repeated when summer
    time ends is covered both times.
    """

    since: When | None = None
    until: When | None = None

    def __post_init__(self) -> None:
        for end in (self.since, self.until):
            check_year(end)
        first, last = self.ends
        if first and last and bool(first.tzinfo) != bool(last.tzinfo):
            first, last = first.astimezone(), last.astimezone()
        same_hour = self.is_daily and self._hours[0] == self._hours[1] != time.min
        if same_hour or (first and last and first >= last):
            raise VidwhenError(f"{self.since} is not before {self.until}. Swap or change them.")

    def __bool__(self) -> bool:
        return self.since is not None or self.until is not None

    @property
    def is_daily(self) -> bool:
        return bool(self) and not any(isinstance(end, date) for end in (self.since, self.until))

    @cached_property
    def ends(self) -> _Ends:
        """None where it is open. A time with no date is the nearest one to the other end."""
        since, until = self.since, self.until
        first = _midnight(since) if isinstance(since, date) else None
        last = None
        if isinstance(until, date):
            last = until if isinstance(until, datetime) else _midnight(until + _DAY)
        if first and isinstance(until, time):
            return _until_next(first, until)
        if last and isinstance(since, time):
            last, around = _around(last, since)
            return max(when for when in around if when < last), last
        return first, last

    def spans(self, recorded_at: str, duration: float) -> list[Span]:
        """The parts of a recording that lie in it, in seconds from its first frame."""
        start, spans = datetime.fromisoformat(recorded_at), list[Span]()
        origin = start.timestamp()
        for begin, end, offset in _steady_offsets(start, duration):
            for first, last in self._between(start + timedelta(seconds=begin), end - begin):
                a = round(max(_seconds(first, offset) - origin if first else 0, begin), 6)
                b = round(min(_seconds(last, offset) - origin if last else math.inf, end), 6)
                if b - a > _LEAST_SECONDS:
                    spans.append((spans.pop()[0] if spans and spans[-1][1] == a else a, b))
        return spans

    def holds(self, start: Start | None, duration: float) -> bool | None:
        """Whether any of a recording lies in it. None if its start is too vague to tell."""
        if not self:
            return True
        if start is None:
            return None
        if recorded_at := start.recorded_at:
            return bool(self.spans(recorded_at, duration))
        begin, end = (_midnight(day).astimezone() for day in (start.day, start.day + _DAY))
        seconds = (end - begin).total_seconds()
        spans = self.spans(begin.isoformat(), seconds)
        return spans == [(0, seconds)] or (None if spans else False)

    def _between(self, start: datetime, seconds: float) -> Iterator[_Ends]:
        """Its stretches that may touch that much time, in order."""
        if not self.is_daily:
            yield self.ends
            return
        since, until = self._hours
        for number in range(-2, int(seconds // _DAY_SECONDS) + 3):
            yield _until_next(datetime.combine(start.date() + number * _DAY, since), until)

    @property
    def _hours(self) -> tuple[time, time]:
        since, until = (e if isinstance(e, time) else time.min for e in (self.since, self.until))
        return since, until


def check_year(when: When | None) -> None:
    if isinstance(when, date) and when.year not in _YEARS:
        raise VidwhenError(f"Dates must be from {_YEARS[0]} to {_YEARS[-1]}.")


def _midnight(when: date) -> datetime:
    return when if isinstance(when, datetime) else datetime.combine(when, time.min)


def _until_next(first: datetime, clock: time) -> tuple[datetime, datetime]:
    first, around = _around(first, clock)
    return first, next(when for when in around if when > first)


def _around(anchor: datetime, clock: time) -> tuple[datetime, Iterator[datetime]]:
    """The anchor, and that time on the days round it. One with no zone takes the other's."""
    anchor = anchor.replace(tzinfo=anchor.tzinfo or clock.tzinfo)
    days = (anchor.date() + number * _DAY for number in range(-2, 3))
    return anchor, (datetime.combine(day, clock, clock.tzinfo or anchor.tzinfo) for day in days)


def _seconds(when: datetime, offset: float) -> float:
    """Since 1970. With no zone, it is on a clock that is `offset` ahead of UTC."""
    return when.timestamp() if when.tzinfo else when.replace(tzinfo=UTC).timestamp() - offset


def _steady_offsets(start: datetime, duration: float) -> Iterator[tuple[float, float, float]]:
    """A recording, split where its clock is put forward or back: start, end and offset."""
    origin, local = start.timestamp(), keeps_local_time(start)

    def offset_at(second: int) -> float:
        when = datetime.fromtimestamp(second, UTC).astimezone() if local else start
        return (when.utcoffset() or timedelta()).total_seconds()

    begin, last = math.floor(origin), math.floor(origin + duration)
    offset, done = offset_at(begin), 0.0
    while begin < last:
        day = range(begin, min(begin + _DAY_SECONDS, last) + 1)
        begin = day[-1]
        if offset_at(begin) != offset:
            change = day[bisect.bisect(day, False, key=lambda s: offset_at(s) != offset)]
            yield done, change - origin, offset
            offset, done = offset_at(change), change - origin
    yield done, duration, offset
