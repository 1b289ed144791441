"""When a recording began, and the time that its clock shows later on."""

from dataclasses import dataclass
from datetime import UTC, date, datetime, timedelta, timezone
from typing import Literal

Source = Literal["given", "screen", "metadata", "name", "folder"]


@dataclass(frozen=True)
class Start:
    """The date and time of a first frame, with no more added than its source said."""

    text: str
    """ISO 8601, in one of four forms. Libraries store it.

    2026-03-01                 only the day
    2026-03-01T06:00:00        what the camera's clock showed, in an unknown zone
    2026-03-01T06:00:00+01:00  the same, with its zone
    2026-03-01T05:00:00Z       an instant, with the camera's zone unknown
    """
    source: Source

    @classmethod
    def of(cls, when: date, source: Source) -> "Start":
        return cls(when.isoformat(), source)

    @classmethod
    def of_instant(cls, instant: datetime, source: Source) -> "Start":
        return cls(instant.astimezone(UTC).isoformat().replace("+00:00", "Z"), source)

    @property
    def has_time(self) -> bool:
        return "T" in self.text

    @property
    def recorded_at(self) -> str | None:
        """As users get it. This machine's zone stands in for an unknown one."""
        if not self.has_time:
            return None
        when = datetime.fromisoformat(self.text)
        return _formatted(when.astimezone() if self.text.endswith("Z") else _zoned(when))

    @property
    def day(self) -> date:
        return date.fromisoformat((self.recorded_at or self.text)[:10])

    def after(self, seconds: float) -> "Start":
        """Of a clip that is cut from there."""
        if not (shown := later(self.recorded_at, seconds)):
            return self
        when = datetime.fromisoformat(shown)
        if self.text.endswith("Z"):
            return Start.of_instant(when, self.source)
        has_zone = datetime.fromisoformat(self.text).tzinfo
        return Start.of(when if has_zone else when.replace(tzinfo=None), self.source)


def later(recorded_at: str | None, seconds: float) -> str | None:
    """What the same clock shows that much later."""
    if recorded_at is None:
        return None
    start = datetime.fromisoformat(recorded_at)
    instant = start + timedelta(seconds=seconds)
    return _formatted(instant.astimezone() if keeps_local_time(start) else instant)


def keeps_local_time(start: datetime) -> bool:
    """A clock that agrees with this machine's is taken to change to summer time with it."""
    return start.utcoffset() == start.astimezone().utcoffset()


def _zoned(when: datetime) -> datetime:
    if when.tzinfo:
        return when
    # Not astimezone(), which would move a time in the hour that summer time skips.
    offset = when.replace(tzinfo=UTC).timestamp() - when.timestamp()
    return when.replace(tzinfo=timezone(timedelta(seconds=round(offset))))


def _formatted(instant: datetime) -> str:
    return (instant + timedelta(microseconds=500)).isoformat(timespec="milliseconds")
