"""Dates and times of day: when a moment was recorded, and which times a search covers."""

import math
from dataclasses import dataclass
from datetime import date, datetime, time, timedelta

from vidwhen.core.errors import VidwhenError
from vidwhen.core.spans import Span

When = date | datetime | time
"""A whole day, an instant, or a time of any day. With no zone, it is this machine's."""

_YEARS = range(1971, 3000)  # what every system can turn into a timestamp
_DAY = timedelta(days=1)


@dataclass(frozen=True)
class Period:
    """From `since` to `until`. Times of day with no date at either end mean every day."""

    since: When | None = None
    until: When | None = None

    def __post_init__(self) -> None:
        for end in (self.since, self.until):
            check_year(end)
        first, last = self.bounds()
        if first >= last or (self.is_daily and self._hours[0] == self._hours[1] != time.min):
            raise VidwhenError(f"{self.since} is not before {self.until}. Swap or change them.")

    def __bool__(self) -> bool:
        return self.since is not None or self.until is not None

    @property
    def is_daily(self) -> bool:
        return bool(self) and not any(isinstance(end, date) for end in (self.since, self.until))

    @property
    def has_times(self) -> bool:
        return any(isinstance(end, datetime | time) for end in (self.since, self.until))

    def bounds(self) -> Span:
        """Its start and end in seconds since 1970. An end with no date takes the other's."""
        since, until = self.since, self.until
        first = _instant(since).timestamp() if isinstance(since, date) else -math.inf
        last = math.inf
        if isinstance(until, date):
            last = _instant(until if isinstance(until, datetime) else until + _DAY).timestamp()
        if isinstance(since, date) and isinstance(until, time):
            last = min(t for t in _around(since, until) if t > first)
        elif isinstance(since, time) and isinstance(until, date):
            first = max(t for t in _around(until, since) if t < last)
        return first, last

    def spans(self, recorded_at: str, duration: float) -> list[Span]:
        """The parts of a recording that lie in it, in seconds from its first frame."""
        start = datetime.fromisoformat(recorded_at)
        origin, bounds = start.timestamp(), [self.bounds()]
        if self.is_daily:
            since, until = self._hours
            days = [start.date() + n * _DAY for n in range(-2, int(duration // 86_400) + 4)]
            bounds = [
                (
                    _on(day, since, start).timestamp(),
                    _on(day + _DAY * (_plain(until) <= _plain(since)), until, start).timestamp(),
                )
                for day in days
            ]
        spans = ((max(first - origin, 0), min(last - origin, duration)) for first, last in bounds)
        return [(round(a, 6), round(b, 6)) for a, b in spans if b - a > 1e-3]

    @property
    def _hours(self) -> tuple[time, time]:
        since, until = (e if isinstance(e, time) else time.min for e in (self.since, self.until))
        return since, until


def check_year(when: When | None) -> None:
    if isinstance(when, date) and when.year not in _YEARS:
        raise VidwhenError(f"Dates must be from {_YEARS[0]} to {_YEARS[-1]}.")


def format_instant(instant: datetime) -> str:
    """ISO 8601 with an offset, as `recorded_at` is."""
    zoned = instant if instant.tzinfo else instant.astimezone()
    return (zoned + timedelta(microseconds=500)).isoformat(timespec="milliseconds")


def later(recorded_at: str | None, seconds: float) -> str | None:
    """On this machine's clock, it follows a change to or from summer time."""
    if recorded_at is None:
        return None
    start = datetime.fromisoformat(recorded_at)
    instant = start + timedelta(seconds=seconds)
    return format_instant(instant.astimezone() if _is_local(start) else instant)


def _is_local(instant: datetime) -> bool:
    return instant.utcoffset() == instant.astimezone().utcoffset()


def _instant(when: date) -> datetime:
    return when if isinstance(when, datetime) else datetime.combine(when, time.min)


def _plain(clock: time) -> time:
    return clock.replace(tzinfo=None)


def _on(day: date, clock: time, beside: datetime) -> datetime:
    """A time with no zone takes that of the instant that it stands beside."""
    zone = None if beside.tzinfo is None or _is_local(beside) else beside.tzinfo
    return datetime.combine(day, clock, clock.tzinfo or zone)


def _around(day: date, clock: time) -> list[float]:
    return [_on(day + n * _DAY, clock, _instant(day)).timestamp() for n in range(-2, 3)]
