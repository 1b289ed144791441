"""Events as a table for a spreadsheet. Once it is corrected, it can be read back."""

from collections.abc import Sequence

from vidwhen.core.video import Recording
from vidwhen.counting.tables import Cell, Table, clock_cells
from vidwhen.visits.results import Event

EMPTY = "empty"

_HEADER = (
    *("video", "start", "end", "what", "most_at_once", "length"),
    *("recorded_at", "date", "time_of_day", "score", "runner_up", "suggested"),
)


def events_table(events: Sequence[Event], empty: Sequence[Recording]) -> Table:
    """An empty file has a row too. `suggested` is blank where a user gave the name."""
    rows: list[list[Cell]] = [
        [
            *(event.video, event.start, event.end, event.what, event.most_at_once),
            round(event.end - event.start, 3),
            *clock_cells(event.recorded_at),
            *(event.score, event.runner_up, None if event.corrected else event.what),
        ]
        for event in events
    ]
    for recording in empty:
        length, when = round(recording.info.duration, 3), clock_cells(recording.recorded_at)
        rows.append([recording.path, 0, length, EMPTY, 0, length, *when, None, None, EMPTY])
    return Table(_HEADER, rows)
