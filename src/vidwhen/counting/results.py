"""What a count holds. The fields of these classes are the keys of its JSON."""

from dataclasses import dataclass

from vidwhen.core.boxes import Box


@dataclass(frozen=True)
class Crossing:
    """One thing passing one line.

    Attributes:
        direction: "left" or "right" for a line that is nearer upright, or else "up" or "down".
        time: Seconds from the first frame of `video`.
        track: The thing's number in that video, as in rendered video and MOTChallenge files.
        id: The video's SHA-256.
        thing: The thing's number in all of the footage that was counted.
    """

    line: str
    direction: str
    time: float
    track: int
    video: str
    recorded_at: str | None
    id: str
    thing: int


@dataclass(frozen=True)
class ZoneStay:
    """One thing's time in a zone. The rest is as for a `Crossing`."""

    start: float
    seconds: float
    track: int
    video: str
    recorded_at: str | None
    id: str
    thing: int


@dataclass(frozen=True)
class LineCount:
    """The crossings of one line, one way."""

    line: str
    direction: str
    count: int


@dataclass(frozen=True)
class ZoneCount:
    """`seconds` is added up over all things."""

    zone: str
    entries: int
    seconds: float


@dataclass(frozen=True)
class ZoneStays(ZoneCount):
    """With each entry."""

    stays: list[ZoneStay]


@dataclass(frozen=True)
class Thing:
    """One individual, where it is best seen: `box` at `time`, in a stay from `start` to `end`."""

    thing: int
    track: int
    video: str
    id: str
    time: float
    box: Box
    recorded_at: str | None
    start: float
    end: float
    moves: bool
    name: str | None
    """What a correction calls it."""
    struck: bool
    """Whether a correction took it out of this count."""


@dataclass(frozen=True)
class Interval:
    """Part of a count. Its numbers are None in a gap, when nothing was recorded."""

    start: float
    """Seconds in `video`. Where the time of day is known, seconds from the first interval."""
    end: float
    recorded_at: str | None
    video: str | None
    recorded_seconds: float
    gap: bool
    total: int | None
    most_at_once: int | None
    lines: list[LineCount] | None
    zones: list[ZoneCount] | None


@dataclass(frozen=True)
class Count:
    """What was counted of one kind of thing.

    Attributes:
        total: How many individuals were seen.
        parked: How many of those never moved.
        lines: The number of crossings of each line, each way.
        zones: For each zone, its `entries`, the `seconds` spent in it, and those `stays`.
        things: Each individual, with a `time` and a `box` at which to see it.
        intervals: With `every`, the same numbers for each interval.
    """

    text: str
    total: int
    most_at_once: int
    parked: int
    lines: list[LineCount]
    crossings: list[Crossing]
    zones: list[ZoneStays]
    things: list[Thing]
    intervals: list[Interval]
