"""Counting things."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Any

import numpy as np

from vidwhen.api.arguments import (
    AnyPath,
    AnyStart,
    AnyWhen,
    Time,
    as_encoder,
    as_path,
    as_period,
    as_seconds,
    as_texts,
)
from vidwhen.api.footage import Source, paths_of, select, track, warn_of_flaws
from vidwhen.core.errors import VidwhenError, failures_json, warn
from vidwhen.core.progress import Progress, silent
from vidwhen.core.sentence import quote, sentence_fault
from vidwhen.core.timeparse import MAX_SECONDS
from vidwhen.counting import intervals, rows, tables
from vidwhen.counting.choosing import Choice, Correction, choose
from vidwhen.counting.footage import Footage, Part
from vidwhen.counting.mot import read_mot, write_mot
from vidwhen.counting.places import Line, Zone, as_lines, as_zones
from vidwhen.counting.results import Count
from vidwhen.counting.tally import Tally

Place = str | Sequence[float] | Sequence[Sequence[float]]
Places = Place | Iterable[Place] | Mapping[str, Place]

MAX_TEXTS, MAX_CHARTS = 50, 24
EXPORTS = (*tables.SPREADSHEETS, ".json", ".txt")
FORMATS = ("counts", "crossings")


def count(
    path: Source,
    texts: str | Iterable[str],
    *,
    lines: Places = (),
    zones: Places = (),
    every: Time | None = None,
    since: AnyWhen | None = None,
    until: AnyWhen | None = None,
    recorded_at: AnyStart | None = None,
    folder: AnyPath | None = None,
    tracks: AnyPath | None = None,
    encoder: AnyPath | None = None,
    progress: Progress = silent,
) -> "Counts":
    """Count each kind of thing in `texts`: in all, across lines and in zones.

    Args:
        path: A video, a folder, a list of those, or a `Library`, in which the corrections
            that were made on the page apply.
        texts: Kinds of thing, such as "person", "vehicle" or "a red car".
        lines: Each is x1, y1, x2, y2, in fractions of the picture from its top left. Name them
            with a dict, or as "gate=0.5,0,0.5,1".
        zones: Each is x, y, width and height, or three or more points. They are named likewise.
        every: Also count in intervals of this length, such as "15m".
        since: As in `find`. So are `until`, `recorded_at`, `encoder` and `progress`.
        folder: Only this folder or file of a library.
        tracks: Count all of the tracks in this MOTChallenge file, in place of finding them.

    Raises:
        VidwhenError: An argument is at fault, or no file can be read.

    Warns:
        VidwhenWarning: A file was left out, or the camera moves or cuts.
    """
    asked, seconds = as_kinds("texts", texts), as_every(every)
    places: list[Line | Zone] = [*as_lines(lines), *as_zones(zones)]
    selection = select(path, folder, period := as_period(since, until), recorded_at, progress)
    if tracks is None:
        tracked = track(selection, as_encoder(encoder), progress)
        footage, scores = tracked.footage, tracked.scores(asked)
        corrections = list(map(Correction.of, selection.kept_corrections("corrections")))
    elif len(asked) > 1 or len(selection.stretches) > 1 or period:
        raise VidwhenError(
            "A file of tracks is of one whole video, and does not say what each thing is. With "
            "--tracks, give one video and one kind of thing, and no period."
        )
    else:
        recording = selection.stretches[0][0]
        footage = Footage([[Part(recording, read_mot(as_path("tracks", tracks), recording.info))]])
        scores, corrections = np.ones((len(footage.things), 1)), []
    return Counts(footage, choose(footage, asked, scores, corrections), places, seconds, progress)


class Counts(Sequence[Count]):
    """A `Count` for each text, in order.

    Attributes:
        every: The length of their intervals in seconds, if they have any.
        failed: The files that were left out, each with the reason.
    """

    def __init__(
        self,
        footage: Footage,
        choices: Sequence[Choice],
        places: Sequence[Line | Zone],
        every: float | None,
        progress: Progress,
    ) -> None:
        self.every, self.failed = every, footage.failed
        self._footage, self._places, self._progress = footage, places, progress
        schedule = intervals.schedule(footage, every) if every else None
        self._tallies = [Tally(footage, choice, places) for choice in choices]
        self._counts = [tally.count(schedule) for tally in self._tallies]
        warn_of_flaws(footage, bool(places))
        if places and len({(r.info.width, r.info.height) for r in footage.recordings}) > 1:
            warn(
                "These videos differ in size, so they may be from several cameras. Lines and "
                "zones are fixed to the picture: count each camera on its own."
            )

    def __getitem__(self, place: Any) -> Any:
        return self._counts[place]

    def __len__(self) -> int:
        return len(self._counts)

    def __repr__(self) -> str:
        return f"<Counts {', '.join(f'{each.text!r}: {each.total}' for each in self)}>"

    def to_json(self) -> dict[str, Any]:
        """What `count --json` prints."""
        failed = failures_json(self.failed)
        return {"counts": list(map(asdict, self._counts)), "every": self.every, "failed": failed}

    def export(self, file: AnyPath, *, format: str | None = None, overwrite: bool = False) -> None:
        """Write a table (csv, tsv, xlsx), the JSON, or the tracks for MOTChallenge (txt).

        With the `format` "crossings", a table has a row for each crossing and each entry.
        """
        check_export(target := as_path("file", file), format, overwrite, paths_of(self._footage))
        if (ending := target.suffix.lower()) == ".json":
            tables.write_json(target, self.to_json(), overwrite)
        elif ending == ".txt":
            first, *others = self._footage.recordings
            if others:
                raise VidwhenError(f"{target}: holds the tracks of one video. Count one at a time.")
            stays = (s for tally in self._tallies for t in tally.things.values() for s in t)
            pieces = (piece for stay in stays for _, piece in stay.pieces)
            tables.write_text(target, write_mot(pieces, first.info), overwrite)
        else:
            made = rows.passages if format == "crossings" else rows.totals
            tables.write_table(target, made(self._counts), overwrite)

    def plot(self, file: AnyPath, *, charts: bool = True) -> None:
        """Draw the paths on the picture with a grid, and under it each count over time."""
        from vidwhen.counting.plot import draw_plot

        tables.check_target(target := as_path("file", file), tables.CHARTS, True)
        check_charts(target, len(self) * charts, len(self._places))
        every = self.every or intervals.round_interval(self._footage)
        schedule = intervals.schedule(self._footage, every)
        series = [tally.intervals(schedule) for tally in self._tallies if charts]
        draw_plot(target, self._footage, self._tallies, self._places, series)

    def sheet(self, file: AnyPath) -> None:
        """Draw a crop of each thing as it was counted, with its time, in one picture."""
        from vidwhen.counting.sheet import draw_sheet, sections_of

        tables.check_target(target := as_path("file", file), tables.PICTURES, True)
        draw_sheet(target, sections_of(self._footage, self._tallies), self._progress)

    def render(self, file: AnyPath, *, overwrite: bool = False) -> None:
        """Write the video with boxes, lines, zones and running counts on it."""
        from vidwhen.counting.render import render_count

        target = as_path("file", file)
        tables.check_target(target, tables.VIDEOS, overwrite, paths_of(self._footage))
        render_count(target, self._footage, self._tallies, self._places, overwrite, self._progress)


def as_kinds(name: str, texts: object) -> list[str]:
    kinds = as_texts(name, [texts] if isinstance(texts, str) else texts)
    if not 1 <= len(kinds) <= MAX_TEXTS:
        raise VidwhenError(
            f'Name 1 to {MAX_TEXTS} kinds of thing, such as "person" or "a red car".'
        )
    for text in kinds:
        if fault := sentence_fault(text):
            raise VidwhenError(f'The name {quote(text)} {fault}. Give one such as "person".')
    return kinds


def as_every(every: object) -> float | None:
    if every is None:
        return None
    if not intervals.LEAST_SECONDS <= (seconds := as_seconds("every", every)) <= MAX_SECONDS:
        raise VidwhenError(f"An interval cannot last {seconds:g} s. Give --every 1s to 2400h.")
    return seconds


def check_export(
    target: Path, format: str | None, overwrite: bool, inputs: Iterable[Path] = ()
) -> None:
    if format not in (None, *FORMATS):
        raise VidwhenError(
            f"There is no format {quote(str(format))}. Choose {' or '.join(FORMATS)}."
        )
    tables.check_target(target, tables.SPREADSHEETS if format else EXPORTS, overwrite, inputs)


def check_charts(target: Path, texts: int, places: int) -> None:
    if texts * max(places, 1) > MAX_CHARTS:
        raise VidwhenError(
            f"{target}: a plot holds {MAX_CHARTS} charts, one for each kind of thing at each line "
            "or zone. Count fewer at once."
        )
