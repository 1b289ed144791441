"""The start that a caller gives a recording, in place of what its file says."""

from pathlib import Path

from vidwhen.api.arguments import as_start, clock_order
from vidwhen.core.progress import Progress
from vidwhen.core.start import Start


def given_start(path: Path, recorded_at: object, progress: Progress) -> Start | None:
    """From a date and time, or from "screen" for a clock in the picture."""
    if (order := clock_order(recorded_at)) is None:
        return as_start("recorded_at", recorded_at)
    from vidwhen.media.probe import probe_recording
    from vidwhen.screen_text.clock import read_clock

    with progress("Reading the clock", 1):
        return Start.of(read_clock(path, probe_recording(path), order or None), "screen")
