"""From a video, a folder or a library to the tracks that `count` and `events` read."""

import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from pathlib import Path

from vidwhen.api.arguments import AnyPath, as_absolute_path, as_paths, clock_order
from vidwhen.api.library import Library
from vidwhen.api.start import given_start
from vidwhen.core.errors import SoundOnly, VidwhenError, is_disk_full, warn
from vidwhen.core.numeric import Floats
from vidwhen.core.period import Period
from vidwhen.core.progress import Advance, Progress
from vidwhen.core.spans import Span
from vidwhen.core.timeparse import format_time
from vidwhen.core.track import MOST_AT_ONCE, Track, Tracks
from vidwhen.core.video import Recording, chunk_numbers
from vidwhen.counting.choosing import pooled
from vidwhen.counting.footage import Footage, Part, into_runs
from vidwhen.encoders.base import Encoder
from vidwhen.encoders.detr.load import load_detector
from vidwhen.encoders.load import load_encoder
from vidwhen.library.cameras import CameraStore, Fields
from vidwhen.library.db.catalogue import Catalogue
from vidwhen.library.db.scope import Scope
from vidwhen.library.db.tracks import TrackStore
from vidwhen.library.encoder import encoder_of
from vidwhen.library.indexing.scan import scan
from vidwhen.media.fingerprint import fingerprint_file
from vidwhen.media.probe import probe
from vidwhen.media.time_of_day import start_of_file
from vidwhen.tracking.join import join_chunks
from vidwhen.tracking.naming import Namer
from vidwhen.tracking.tracked import track_video, untracked_seconds

Source = AnyPath | Iterable[AnyPath] | Library
"""A video, a folder, several of those, or a library."""

_MOST_NAMED = 3  # files in one warning


@dataclass
class Selection:
    """The stretches of recordings to go through, and the files that had to be left out."""

    stretches: list[tuple[Recording, Span]] = field(default_factory=list)
    failed: dict[str, str] = field(default_factory=dict)
    library: Library | None = None
    folder: Path | None = None
    """The part of the library that was asked for."""

    def kept_corrections(self, part: str) -> list[Fields]:
        """Those that were made on the library's page."""
        library = self.library
        return CameraStore(library._store()).corrections(part, self.folder) if library else []

    @contextmanager
    def passing_over(self, path: str) -> Iterator[None]:
        """One bad file does not stop the rest."""
        try:
            yield
        except VidwhenError as error:
            if is_disk_full(error.__cause__ or error):
                raise
            self.failed[path] = str(error)

    def require_some(self, found: Sequence[object]) -> None:
        if self.failed and not found:
            first, others = next(iter(self.failed.values())), len(self.failed) - 1
            raise VidwhenError(first + f" No other file could be read ({others:,})." * (others > 0))


class Tracked:
    """Footage with its tracks, to be asked several things."""

    def __init__(
        self, footage: Footage, encoder: Callable[[], Encoder], progress: Progress
    ) -> None:
        self.footage, self.progress, self._encoder = footage, progress, encoder
        self._scores: tuple[Sequence[str], Floats] | None = None

    @cached_property
    def kinds(self) -> Floats:
        """[things, kinds]"""
        return pooled(self.footage.things, self._namer.kinds(self._tracks))

    def scores(self, texts: Sequence[str]) -> Floats:
        """[things, texts]. The last are kept, since the page asks again with each new line."""
        if not ((last := self._scores) and last[0] == texts):
            scores = self._namer.scores(self._tracks, texts)
            last = self._scores = texts, pooled(self.footage.things, scores)
        return last[1]

    def beside(self, selection: Selection) -> "Tracked":
        """Other footage, by the same encoder."""
        return _tracked(selection, self._encoder(), self.progress)

    @cached_property
    def _namer(self) -> Namer:
        return Namer(self._encoder(), self.progress)

    @property
    def _tracks(self) -> list[Track]:
        return [stay.track for thing in self.footage.things for stay in thing]


def select(
    source: Source, folder: object, period: Period, recorded_at: object, progress: Progress
) -> Selection:
    selection = Selection(library=source if isinstance(source, Library) else None)
    if isinstance(source, Library):
        if recorded_at is not None:
            raise VidwhenError("A library keeps its videos' starts. Give --recorded-at to `index`.")
        within = selection.folder = as_absolute_path("folder", folder)
        recordings, undated = _in_library(source, Scope(str(within) if within else None, period))
        where = str(within or source.folder)
    elif folder is not None:
        raise VidwhenError("`folder` narrows a library. Without one, give the folder as the path.")
    else:
        roots = as_paths("path", source)
        recordings, undated = _on_disk(selection, roots, recorded_at, progress), 0
        where = ", ".join(map(str, roots[:_MOST_NAMED]))
    selection.require_some(recordings)
    for recording in recordings:
        duration = recording.info.duration
        undated += (holds := period.holds(recording.start, duration)) is None
        if holds:
            began = period and recording.recorded_at
            spans = period.spans(began, duration) if began else [(0.0, duration)]
            selection.stretches += [(recording, span) for span in spans]
    vague = (
        f"Videos that do not say when they were recorded were left out: {undated:,} of them. "
        "Give their start with --recorded-at."
    )
    if not selection.stretches:
        cause = "nothing was recorded in that period" if period else "there are no videos here"
        raise VidwhenError(f"{where}: {cause}. {vague if undated else 'Check what you named.'}")
    if undated:
        warn(vague)
    return selection


def track(selection: Selection, encoder: str | None, progress: Progress) -> Tracked:
    if library := selection.library:
        loaded = encoder_of(library._store(), encoder or library._encoder, progress)
    else:
        loaded = load_encoder(encoder, progress)
    return _tracked(selection, loaded, progress)


def warn_of_flaws(footage: Footage, has_places: bool) -> None:
    for message in footage.failed.values():
        warn(f"{message} It was left out.")
    fixed = " Lines and zones are fixed to the picture, and do not follow the scene." * has_places
    flaws: dict[str, Callable[[Part], Sequence[float]]] = {
        f"the camera moves at {{}}, so things may be counted twice.{fixed}": lambda part: [
            start for start, _ in part.tracks.camera_moving
        ],
        f"the footage cuts at {{}}, and no thing is followed across a cut.{fixed}": lambda part: (
            part.tracks.cuts
        ),
        f"over {MOST_AT_ONCE} things are in view at {{}}, so some are left out.": lambda part: [
            start for start, _ in part.tracks.crowded
        ],
        "is damaged at {}, and nothing is seen there.": lambda part: [
            start for start, _ in part.tracks.unreadable
        ],
    }
    for message, times_of in flaws.items():
        found = {part.recording.path: times for part in footage.parts if (times := times_of(part))}
        for path, times in list(found.items())[:_MOST_NAMED]:
            when = format_time(times[0]) + " and later" * (len(times) > 1)
            warn(f"{path}: {message.format(when)}")
        if len(found) > _MOST_NAMED:
            warn(f"That is also so of {len(found) - _MOST_NAMED:,} more videos.")


def _in_library(library: Library, scope: Scope) -> tuple[list[Recording], int]:
    """And how many the period leaves out for want of a start."""
    catalogue = Catalogue(library._store())
    every = (
        catalogue.recording(digest, scope.folder) for digest in catalogue.digests_within(scope)
    )
    recordings = [each for each in every if each and each.info.has_picture]
    return sorted(recordings, key=lambda each: each.path), catalogue.undated(scope)


def _on_disk(
    selection: Selection, roots: list[Path], recorded_at: object, progress: Progress
) -> list[Recording]:
    found, recordings = scan(roots), dict[str, Recording]()
    selection.failed |= found.failed
    if recorded_at is not None and clock_order(recorded_at) is None and len(found.entries) > 1:
        raise VidwhenError("--recorded-at is one video's start. Name one file, or give `screen`.")
    size = sum(entry.size for entry in found.entries.values())
    with progress("Reading the files", max(size, 1)) as advance:
        for name, entry in sorted(found.entries.items()):
            with selection.passing_over(name), _share_of(advance, entry.size) as within:
                recording = _open(Path(name), recorded_at, within, len(found.entries) == 1)
                if (first := recordings.setdefault(recording.digest, recording)) is not recording:
                    warn(f"{name}: is a copy of {first.path}, and was left out.")
    return list(recordings.values())


def _open(path: Path, recorded_at: object, progress: Progress, alone: bool) -> Recording:
    try:
        info = probe(path)
    except SoundOnly:
        raise SoundOnly(f"{path}: has only sound, so there is nothing to see in it.") from None
    digest = fingerprint_file(path, progress).digest
    try:
        start = given_start(path, recorded_at, progress)
    except VidwhenError as error:
        if alone:
            raise
        start = None
        warn(f"{error} Its own start, if it has one, was used.")
    return Recording(digest, str(path), False, info, start or start_of_file(path, digest))


def _tracked(selection: Selection, encoder: Encoder, progress: Progress) -> Tracked:
    selection, left, parts = replace(selection, failed=dict(selection.failed)), {}, []
    for recording, span in selection.stretches:
        if selection.library and (stored := _stored_tracks(selection.library, recording, span)):
            parts.append(Part(recording, stored))
            continue
        with selection.passing_over(recording.path):
            if recording.missing:
                raise VidwhenError(
                    f"{recording.path}: is missing or has changed. Plug its drive in."
                )
            left[recording, span] = untracked_seconds(Path(recording.path), encoder, *span)
    if any(left.values()):
        load_detector(progress)
    with progress("Following what moves", max(sum(left.values()), 1e-3)) as advance:
        for (recording, span), seconds in left.items():
            with selection.passing_over(recording.path), _share_of(advance, seconds) as within:
                parts.append(
                    Part(recording, track_video(Path(recording.path), encoder, *span, within))
                )
    selection.require_some(parts)
    return Tracked(Footage(into_runs(parts), selection.failed), lambda: encoder, progress)


def _stored_tracks(library: Library, recording: Recording, span: Span) -> Tracks | None:
    numbers = chunk_numbers(*span)
    chunks = TrackStore(library._store()).chunks(recording.digest, numbers)
    return join_chunks(chunks).between(*span) if len(chunks) == len(numbers) else None


@contextmanager
def _share_of(advance: Advance, amount: float) -> Iterator[Progress]:
    """One file's progress, as that much of a bar for all of them."""
    left = amount

    def step(scale: float, done: float) -> None:
        nonlocal left
        left -= (done := min(done * scale, left))
        advance(done)

    @contextmanager
    def within(label: str, total: float) -> Iterator[Advance]:
        yield partial(step, amount / max(total, 1e-9))

    yield within
    advance(left)


def paths_of(footage: Footage) -> list[Path]:
    """Those that must not be written over."""
    return [Path(path) for path in (*footage.by_path, *footage.failed) if os.path.exists(path)]
