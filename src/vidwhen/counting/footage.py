"""The tracks of many files, with those that follow on put on one clock."""

import bisect
import itertools
import math
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime
from functools import cached_property

from vidwhen.core.boxes import Box
from vidwhen.core.follow_on import timelines
from vidwhen.core.spans import Span
from vidwhen.core.start import later
from vidwhen.core.track import Track, Tracks
from vidwhen.core.video import Recording
from vidwhen.tracking.individuals import individuals
from vidwhen.tracking.join import joined, seam_pairs

_END_SECONDS = 0.01
_SEAM_SECONDS = 1.5  # a track may fall this far short of its file's end


@dataclass(frozen=True, eq=False)
class Part:
    """One stretch of one file, and its tracks."""

    recording: Recording
    tracks: Tracks
    offset: float = 0
    """When the file's first frame is, on the clock of its run."""

    @property
    def start(self) -> float:
        return self.offset + self.tracks.start

    @property
    def end(self) -> float:
        return self.offset + self.tracks.end

    @property
    def reaches_end(self) -> bool:
        return self.tracks.end > self.recording.info.duration - _END_SECONDS

    @property
    def is_whole(self) -> bool:
        """Whether all of the file was seen."""
        return self.tracks.start == 0 and self.reaches_end and not self.tracks.unreadable

    @property
    def aspect(self) -> float:
        return self.recording.info.width / self.recording.info.height


_Piece = tuple[Part, Track]


@dataclass(frozen=True)
class View:
    """Where one thing is to be seen."""

    recording: Recording
    time: float
    """In that recording."""
    box: Box
    track: int
    """The thing's number in that recording."""

    @property
    def recorded_at(self) -> str | None:
        return later(self.recording.recorded_at, self.time)


@dataclass(frozen=True, eq=False)
class Stay:
    """One thing's unbroken stay in the picture, which may run on from one file into the next."""

    run: int
    """Its place in `Footage.runs`."""
    track: Track
    """On the clock of that run."""
    pieces: tuple[_Piece, ...]
    """The same, as each file has it."""

    def view(self, time: float) -> View:
        """At a time on the clock of its run."""
        place = bisect.bisect(self.pieces, time, lo=1, key=lambda piece: piece[0].start) - 1
        part, piece = self.pieces[place]
        local = min(time - part.offset, part.recording.info.duration)
        box = Box(*(round(side, 4) for side in self.track.box_at(time)))
        return View(part.recording, local, box, piece.individual)

    def best_view(self) -> View:
        return self.view(float(self.track.crop_times[0]))


@dataclass(frozen=True, eq=False)
class Footage:
    """All that is counted, or gone through for events."""

    runs: list[list[Part]]
    """In each, every part begins where the one before it ends."""
    failed: dict[str, str] = field(default_factory=dict)
    """The files that were left out, each with the reason."""

    @property
    def parts(self) -> Iterator[Part]:
        return itertools.chain.from_iterable(self.runs)

    @cached_property
    def by_path(self) -> dict[str, list[tuple[int, Part]]]:
        """Each file's parts, with their runs."""
        parts = defaultdict[str, list[tuple[int, Part]]](list)
        for number, run in enumerate(self.runs):
            for part in run:
                parts[part.recording.path].append((number, part))
        return dict(parts)

    @property
    def recordings(self) -> list[Recording]:
        return [parts[0][1].recording for parts in self.by_path.values()]

    def parts_between(self, run: int, span: Span) -> list[Part]:
        parts = self.runs[run]
        first = bisect.bisect(parts, span[0], lo=1, key=lambda part: part.start) - 1
        return parts[first : bisect.bisect_left(parts, span[1], first + 1, key=lambda p: p.start)]

    @cached_property
    def things(self) -> list[list[Stay]]:
        """Each individual's stays, in the order in which they first appear."""
        return [thing for run in enumerate(self.runs) for thing in _things_of(*run)]


def into_runs(parts: Sequence[Part]) -> list[list[Part]]:
    """Files that follow on make one run, except where a period leaves out what is between."""
    of_file, runs = defaultdict[Recording, list[Part]](list), list[list[Part]]()
    for part in sorted(parts, key=lambda part: part.tracks.start):
        of_file[part.recording].append(part)
    for timeline in timelines(of_file):
        offset = None
        for part in (part for recording in timeline for part in of_file[recording]):
            if offset is None or part.tracks.start > 0:
                offset = 0.0
                runs.append([])
            runs[-1].append(replace(part, offset=offset))
            offset = offset + part.recording.info.duration if part.reaches_end else None
    return sorted(
        runs, key=lambda run: order_of(run[0].recording.recorded_at, run[0].recording.path)
    )


def order_of(recorded_at: str | None, path: str) -> tuple[float, str]:
    """By time, and then those with no time by name."""
    return datetime.fromisoformat(recorded_at).timestamp() if recorded_at else math.inf, path


def _things_of(run: int, parts: list[Part]) -> list[list[Stay]]:
    stays = [
        Stay(run, joined(list(itertools.starmap(_shifted, chain))), tuple(chain))
        for chain in _chains(parts)
    ]
    numbers = [stay.track.individual for stay in stays]
    if len(parts) > 1:  # what left in one file may be back in the next
        cuts = [part.offset + cut for part in parts for cut in part.tracks.cuts]
        numbers = individuals([stay.track for stay in stays], cuts)
    things = defaultdict[int, list[Stay]](list)
    for number, stay in zip(numbers, stays, strict=True):
        things[number].append(stay)
    return list(things.values())


def _chains(parts: list[Part]) -> list[list[_Piece]]:
    """The pieces of each stay, in the order in which stays begin."""
    chains, leaving = list[list[_Piece]](), list[list[_Piece]]()
    for part in parts:
        tracks = part.tracks
        early = min([tracks.start + _SEAM_SECONDS, *tracks.cuts])
        late = max([tracks.end - _SEAM_SECONDS, *tracks.cuts])
        arriving = [track for track in tracks.tracks if track.start < early]
        ends = [_shifted(*chain[-1]) for chain in leaving]
        pairs = seam_pairs(ends, [_shifted(part, track) for track in arriving])
        continued, leaving = {arriving[new]: leaving[old] for old, new in pairs}, []
        for track in tracks.tracks:
            if not (chain := continued.get(track, [])):
                chains.append(chain)
            chain.append((part, track))
            if track.end > late:
                leaving.append(chain)
    return chains


def _shifted(part: Part, track: Track) -> Track:
    if not part.offset:
        return track
    times, crop_times = track.times + part.offset, track.crop_times + part.offset
    return replace(track, times=times, crop_times=crop_times)
