"""What happened, with no sentence."""

import math
import os
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import asdict, replace
from pathlib import Path, PureWindowsPath
from typing import Any

import vidwhen
from vidwhen.api.arguments import (
    AnyPath,
    AnyStart,
    AnyWhen,
    Time,
    as_encoder,
    as_path,
    as_period,
    as_seconds,
    as_text,
)
from vidwhen.api.counting import as_kinds
from vidwhen.api.footage import Selection, Source, Tracked, paths_of, select, track, warn_of_flaws
from vidwhen.api.library import Library
from vidwhen.core.errors import VidwhenError, failures_json
from vidwhen.core.files import absolute
from vidwhen.core.period import Period
from vidwhen.core.progress import Progress, silent
from vidwhen.core.sentence import plain_sentence, quote
from vidwhen.core.text_files import text_encoding
from vidwhen.core.timeparse import format_time
from vidwhen.counting import tables
from vidwhen.counting.footage import order_of
from vidwhen.library.db.catalogue import Catalogue
from vidwhen.visits import boris, camtrap, teaching
from vidwhen.visits.corrections import Correction, read_corrections
from vidwhen.visits.grouping import DEFAULT_GAP, find_visits
from vidwhen.visits.names import OTHER, Example, Named, by_choice, by_vocabulary
from vidwhen.visits.results import Event, best_view, event_of
from vidwhen.visits.rows import events_table

Row = tuple[AnyPath, Time, Time, str | None]
"""A video, a start, an end, and what the event there is. None says that it is no event."""

FORMATS = {"table": tables.SPREADSHEETS, "boris": (".boris", ".xlsx"), "camtrap-dp": (".csv",)}
"""Each with the endings that its file may have."""


def events(
    path: Source,
    *,
    one_of: str | Iterable[str] | None = None,
    gap: Time = DEFAULT_GAP,
    teach: AnyPath | Iterable[Row] | None = None,
    since: AnyWhen | None = None,
    until: AnyWhen | None = None,
    recorded_at: AnyStart | None = None,
    folder: AnyPath | None = None,
    encoder: AnyPath | None = None,
    encoding: str | None = None,
    progress: Progress = silent,
) -> "Events":
    """Each visit by a person, a vehicle, an animal or anything else that moves.

    Args:
        path: A video, a folder, a list of those, or a `Library`, in which the corrections
            that were made on the page apply.
        one_of: Name each event with one of these, or "other".
        gap: Activity that pauses for less than this is one event.
        teach: An exported table in which `what` has been corrected, or rows of video, start, end
            and name. Those events, and others that look like them, take these names.
        since: As in `find`. So are `until`, `recorded_at`, `encoder`, `encoding` and `progress`.
        folder: Only this folder or file of a library.

    Raises:
        VidwhenError: An argument is at fault, or no file can be read.

    Warns:
        VidwhenWarning: A file was left out, or the camera moves or cuts.
    """
    names, seconds = as_names(one_of), as_gap(gap)
    with text_encoding(encoding):
        corrections, beside = _as_corrections(teach)
    selection = select(path, folder, as_period(since, until), recorded_at, progress)
    corrections = list(_located(corrections, beside, selection))
    tracked = track(selection, as_encoder(encoder), progress)
    if selection.library:  # first, so that `teach` has the last word
        kept = selection.kept_corrections("names")
        corrections[:0] = corrections_by_id(selection.library, tracked, kept)
    return Events(tracked, names, seconds, corrections)


class Events(Sequence[Event]):
    """Each `Event`, in time order.

    Attributes:
        empty: The paths of the videos in which nothing happens. One that is damaged, or lies
            partly outside the period, is never among them.
        failed: The files that were left out, each with the reason.
    """

    def __init__(
        self, tracked: Tracked, names: Sequence[str], gap: float, corrections: Sequence[Correction]
    ) -> None:
        footage = self._footage = tracked.footage
        self.failed, self._progress = footage.failed, tracked.progress
        visits = teaching.corrected(footage, _named(tracked, names, gap), corrections)
        examples = teaching.examples_of(visits)
        if elsewhere := [c for c in corrections if c.what and not teaching.locate(footage, c)]:
            examples += _examples_elsewhere(tracked, names, gap, elsewhere)
        pairs = [(event_of(footage, v), v) for v in teaching.taught(visits, examples)]
        pairs.sort(key=lambda pair: (*order_of(pair[0].recorded_at, pair[0].video), pair[0].start))
        self._with_struck = [event for event, _ in pairs]
        self._events = [event for event, _ in pairs if not event.struck]
        self._views = [best_view(named.visit) for event, named in pairs if not event.struck]
        shown = {part.video for event in self._events for part in event.parts}
        seen_whole = (part.recording for part in footage.parts if part.is_whole)
        self._empty = [recording for recording in seen_whole if recording.path not in shown]
        self.empty = [recording.path for recording in self._empty]
        warn_of_flaws(footage, False)

    def __getitem__(self, place: Any) -> Any:
        return self._events[place]

    def __len__(self) -> int:
        return len(self._events)

    def __repr__(self) -> str:
        return f"<Events: {len(self)}, empty videos: {len(self.empty)}>"

    def to_json(self) -> dict[str, Any]:
        """What `events --json` prints."""
        failed = failures_json(self.failed)
        return {"events": list(map(asdict, self._events)), "empty": self.empty, "failed": failed}

    def export(self, file: AnyPath, *, format: str | None = None, overwrite: bool = False) -> None:
        """Write a table (csv, tsv, xlsx), the JSON, or a BORIS project (boris).

        The `format` "boris" makes an xlsx table for BORIS to import, and "camtrap-dp" the
        `observations.csv` of a Camtrap DP package.
        """
        footage, target = self._footage, as_path("file", file)
        check_export(target, format, overwrite, paths_of(footage))
        if (ending := target.suffix.lower()) == ".json":
            tables.write_json(target, self.to_json(), overwrite)
        elif ending == ".boris":
            tables.write_json(target, boris.boris_project(target.stem, footage, self), overwrite)
        elif format == "boris":
            tables.write_table(target, boris.boris_table(target, footage, self), overwrite)
        elif format == "camtrap-dp":
            camtrap.check_dated(footage.recordings)
            text = camtrap.observations(self, self._empty, f"vidwhen {vidwhen.__version__}")
            tables.write_text(target, text, overwrite)
        else:
            tables.write_table(target, events_table(self, self._empty), overwrite)

    def sheet(self, file: AnyPath) -> None:
        """Draw a crop of each event, with its time and its name, in one picture."""
        from vidwhen.counting.sheet import Tile, clock_of, draw_sheet

        tables.check_target(target := as_path("file", file), tables.PICTURES, True)
        tiles = [
            Tile(
                view,
                [
                    event.what + f" ({event.most_at_once})" * (event.most_at_once > 1),
                    clock_of(event.recorded_at, event.start),
                    f"for {format_time(event.end - event.start)}",
                    Path(event.video).name,
                ],
            )
            for event, view in zip(self._events, self._views, strict=True)
        ]
        heading = f"Events: {len(self):,}. Empty videos: {len(self.empty):,}."
        draw_sheet(target, [(heading, tiles)], self._progress)


def as_names(one_of: object) -> list[str]:
    if one_of is None:
        return []
    given = as_kinds("one_of", one_of.split(",") if isinstance(one_of, str) else one_of)
    names = {plain_sentence(name): " ".join(name.split()) for name in reversed(given)}
    return [name for plain, name in reversed(names.items()) if plain != OTHER]


def as_gap(gap: object) -> float:
    if not 0 <= (seconds := as_seconds("gap", gap)) < math.inf:
        raise VidwhenError(f"A gap cannot last {seconds:g} s. Give 0 or more.")
    return seconds


def corrections_by_id(
    library: Library, tracked: Tracked, given: Iterable[Mapping[str, Any]]
) -> Iterator[Correction]:
    """As the page makes them. One that is of other footage needs its file, to teach from."""
    here = {each.digest: each for each in tracked.footage.recordings}
    for fields in given:
        what = None if fields["what"] is None else as_kinds("what", fields["what"])[0]
        recording = here.get(fields["id"]) or Catalogue(library._store()).recording(fields["id"])
        if recording and (fields["id"] in here or not recording.missing):
            yield Correction(recording.path, fields["start"], fields["end"], what)


def check_export(
    target: Path, format: str | None, overwrite: bool, inputs: Iterable[Path] = ()
) -> None:
    if format not in (None, *FORMATS):
        raise VidwhenError(f"There is no format {quote(str(format))}. Choose {', '.join(FORMATS)}.")
    endings = FORMATS[format] if format else (*tables.SPREADSHEETS, ".json", ".boris")
    tables.check_target(target, endings, overwrite, inputs)


def _named(tracked: Tracked, names: Sequence[str], gap: float) -> list[Named]:
    kinds = tracked.kinds
    visits = find_visits(tracked.footage, kinds, gap)
    if not names:
        return [by_vocabulary(visit, kinds) for visit in visits]
    scores = tracked.scores([camtrap.SCIENTIFIC_NAME.sub("", name) or name for name in names])
    return [named for visit in visits for named in by_choice(visit, kinds, names, scores, gap)]


def _examples_elsewhere(
    tracked: Tracked, names: Sequence[str], gap: float, corrections: Sequence[Correction]
) -> list[Example]:
    """Last week's corrections teach tonight's names. Only their own stretches are read."""
    examples = []
    for correction in corrections:
        recording, _ = select(correction.video, None, Period(), None, tracked.progress).stretches[0]
        if (end := min(correction.end, recording.info.duration)) <= correction.start:
            raise VidwhenError(f"{correction.place}: {correction.video} ends before that time.")
        other = tracked.beside(Selection([(recording, (correction.start, end))]))
        visits = teaching.corrected(other.footage, _named(other, names, gap), [correction])
        examples += teaching.examples_of(visits)
    return examples


def _as_corrections(teach: object) -> tuple[list[Correction], Path]:
    """And the folder from which their videos are named."""
    if isinstance(teach, str | os.PathLike):
        return read_corrections(path := as_path("teach", teach)), path.parent
    corrections = []
    for number, row in enumerate(
        teach if isinstance(teach, Iterable) else [teach] * bool(teach), 1
    ):
        if not (isinstance(row, Sequence) and len(row) == 4):
            raise VidwhenError(
                "`teach` must be a table's path, or rows of video, start, end, name."
            )
        span = as_seconds("start", row[1]), as_seconds("end", row[2])
        what = None if row[3] is None else as_kinds("teach", as_text("name", row[3]))[0]
        video = str(as_path("video", row[0]))
        corrections.append(Correction(video, *span, what, f"`teach`, row {number}"))
    return corrections, Path()


def _located(
    corrections: Sequence[Correction], beside: Path, selection: Selection
) -> Iterator[Correction]:
    """A relative path counts from the table, or else is the name of one video of the footage."""
    paths, by_name = {r.path for r, _ in selection.stretches}, defaultdict[str, list[str]](list)
    for path in paths:
        by_name[Path(path).name].append(path)
    for correction in corrections:
        video = str(absolute(beside / correction.video))
        if video not in paths:
            named = by_name[PureWindowsPath(correction.video).name]
            if os.path.isfile(video):
                video = next(
                    (p for p in named if os.path.exists(p) and os.path.samefile(p, video)), video
                )
            elif len(named) == 1 and not PureWindowsPath(correction.video).anchor:
                video = named[0]
            else:
                raise VidwhenError(
                    f"{correction.place}: {video} is not there. Correct it, or delete the row."
                )
        yield replace(correction, video=video)
