"""A count as tables: its numbers, or each crossing and entry."""

from collections.abc import Sequence

from vidwhen.counting.results import Count, Crossing, Interval, ZoneStay
from vidwhen.counting.tables import Cell, Table, clock_cells

_CLOCK = ("recorded_at", "date", "time_of_day")


def number_titles(count: Count) -> list[str]:
    lines = (f"line {each.line} {each.direction}" for each in count.lines)
    zones = (f"zone {each.zone} {what}" for each in count.zones for what in ("entries", "seconds"))
    return ["total", "most_at_once", *lines, *zones]


def numbers(counted: Count | Interval) -> list[float]:
    """Under `number_titles`. A gap has none."""
    if counted.total is None or counted.most_at_once is None:
        return []
    lines = (each.count for each in counted.lines or ())
    zones = (n for each in counted.zones or () for n in (each.entries, each.seconds))
    return [counted.total, counted.most_at_once, *lines, *zones]


def totals(counts: Sequence[Count]) -> Table:
    """A row for each text, and with intervals for each of those."""
    titles = number_titles(counts[0])
    if not counts[0].intervals:
        return Table(["text", *titles], [[count.text, *numbers(count)] for count in counts])
    rows: list[list[Cell]] = [
        [
            *clock_cells(interval.recorded_at),
            *(interval.video, interval.start, interval.end, interval.recorded_seconds),
            "gap" if interval.gap else None,
            count.text,
            *([None] * len(titles) if interval.gap else numbers(interval)),
        ]
        for together in zip(*(count.intervals for count in counts), strict=True)
        for count, interval in zip(counts, together, strict=True)
    ]
    when = (*_CLOCK, "video", "start", "end", "recorded_seconds", "gap")
    return Table([*when, "text", *titles], rows)


def passages(counts: Sequence[Count]) -> Table:
    """A row for each crossing of a line, and for each entry into a zone."""

    def row(text: str, at: Crossing | ZoneStay, time: float, *what: Cell) -> list[Cell]:
        return [*clock_cells(at.recorded_at), at.video, time, text, at.track, *what]

    rows = []
    for count in counts:
        rows += [
            row(count.text, c, c.time, c.line, c.direction, None, None) for c in count.crossings
        ]
        for zone in count.zones:
            rows += [
                row(count.text, s, s.start, None, None, zone.zone, s.seconds) for s in zone.stays
            ]
    titles = ("video", "time", "text", "track", "line", "direction", "zone", "seconds")
    return Table([*_CLOCK, *titles], rows)
