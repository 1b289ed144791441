"""What is searched: recordings, their cached streams, and the windows that they are cut into."""

import math
import threading
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from vidwhen.core.blocks import Block
from vidwhen.core.period import Period
from vidwhen.core.progress import Progress
from vidwhen.core.region import Region
from vidwhen.core.spans import Span
from vidwhen.core.track import Tracks
from vidwhen.core.video import Recording, VideoFeatures
from vidwhen.encoders.base import Embedding
from vidwhen.localize.base import CloseLocalizer, Localizer, Locate
from vidwhen.search.hit import Hit
from vidwhen.sounds.listening import Sounds

THINGS = "things"
"""The stream of the tracks' crops."""

Probe = Callable[[], Embedding | None]
"""Gives the vector that a stream's embeddings are ranked by, if the query has a use for them."""


class Window(NamedTuple):
    """The unit of searching. Its hits depend on nothing outside `span`, and overlap `core`."""

    recording: Recording
    core: Span
    span: Span


@dataclass(frozen=True)
class Tiling:
    """How a recording is cut into windows, in seconds that are whole chunks."""

    longest_whole: int
    core: int
    context: int

    def windows(self, recording: Recording, part: Span) -> list[Window]:
        start, end = part
        first_seam = (int(start // self.core) + 1) * self.core
        seams = range(first_seam, math.ceil(end), self.core)
        if end - start <= self.longest_whole:
            seams = range(0)
        # A sliver at either end has too little footage to be judged by itself.
        inner = [seam for seam in seams if start + self.context < seam < end - self.context]
        return [
            Window(recording, (a, b), (max(a - self.context, start), min(b + self.context, end)))
            for a, b in zip([-math.inf, *inner], [*inner, math.inf], strict=True)
        ]


class Stretch:
    """A window's features, or those of one piece of it while the rest is still to be indexed.

    With a `region`, they are of that part of the picture, and what decodes again must crop alike.
    """

    def __init__(
        self,
        recording: Recording,
        features: VideoFeatures,
        core: Span = (-math.inf, math.inf),
        region: Region | None = None,
    ) -> None:
        self.recording, self.features, self.core = recording, features, core
        self.region = region
        self._prepared: dict[Localizer, Locate] = {}
        self._blocks: Sequence[Block] = ()
        self._looked_at: tuple[set[int], Stretch] | None = None
        self._tracks: list[Tracks | None] = []
        self._lock = threading.Lock()

    @property
    def span(self) -> Span:
        return float(self.features.edges[0]), float(self.features.edges[-1])

    def tracks(self, fetch: Callable[[], Tracks | None]) -> Tracks | None:
        """Fetched once, however many sentences are asked."""
        with self._lock:
            self._tracks = self._tracks or [fetch()]
            return self._tracks[0]

    def with_blocks(self, numbers: set[int], fetch: Callable[[], Sequence[Block]]) -> "Stretch":
        """The same with a close look. The last is kept, for sentences that want the same blocks."""
        with self._lock:
            if self._looked_at is None or self._looked_at[0] != numbers:
                closer = Stretch(self.recording, self.features, self.core, self.region)
                closer._blocks = fetch()
                self._looked_at = numbers, closer
            return self._looked_at[1]

    def prepared(self, localizer: Localizer) -> Locate:
        """Once, however many sentences are asked."""
        with self._lock:
            if localizer not in self._prepared:
                self._prepared[localizer] = (
                    localizer.prepare(self.features, self._blocks)
                    if isinstance(localizer, CloseLocalizer)
                    else localizer.prepare(self.features)
                )
            return self._prepared[localizer]


class Footage(ABC):
    """One video or a library. Nothing that it stores depends on the sentence."""

    def __init__(self, period: Period, region: Region | None, progress: Progress) -> None:
        self.period, self.region, self.progress = period, region, progress

    @abstractmethod
    def recordings(self) -> Sequence[Recording]: ...

    @abstractmethod
    def features(self, recording: Recording, span: Span) -> list[VideoFeatures]:
        """One, unless there are gaps in what is known of the span."""

    @abstractmethod
    def said(self, sentence: str, every: bool) -> Iterable[Hit]:
        """Where it is said, in these words or in others, best first. `every` leaves none off."""

    @abstractmethod
    def written(self, sentence: str, every: bool) -> Iterable[Hit]:
        """The same for text on screen."""

    @abstractmethod
    def is_heard(self, recording: Recording) -> bool:
        """Whether it is known what is said in it."""

    def listened(self, probe: Callable[[], Embedding] | None) -> Iterator[tuple[Recording, Sounds]]:
        """The recordings whose sounds are known: with `probe`, those that fit it best first."""
        return iter(())

    def labelled_sounds(self, sentence: str, is_heard: bool) -> Embedding | None:
        """A row for each label in these words. One in a video counts only if `is_heard`."""
        return None

    def likeliest(self, probes: Mapping[str, Probe]) -> Iterator[Hit] | None:
        """Chunks, by their fit to each stream's vector. None if all are to be gone through."""
        return None

    def stored_tracks(self, recording: Recording, span: Span) -> Tracks | None:
        """Those that need neither the file nor any waiting."""
        return None

    def may_track(self, recording: Recording) -> bool:
        """Whether its file might give tracks that are not stored."""
        return not recording.missing

    def neighbour(self, recording: Recording, step: int) -> Recording | None:
        """The camera's next file (1) or its previous one (-1), if they follow on."""
        return None

    def extent(self, recording: Recording) -> Span | None:
        """The part of it whose picture is searched."""
        return (0, recording.info.duration) if recording.info.has_picture else None

    def stretches(self, window: Window) -> list[Stretch]:
        found = self.features(window.recording, window.span)
        return [Stretch(window.recording, part, window.core, self.region) for part in found]

    def windows(self, recording: Recording, tiling: Tiling) -> list[Window]:
        extent = self.extent(recording)
        parts = self.parts_within(recording, extent) if extent else []
        return [window for part in parts for window in tiling.windows(recording, part)]

    def parts_within(self, recording: Recording, span: Span) -> list[Span]:
        """Those that lie in the period. A recording with no time of day is left whole."""
        if not self.period or recording.recorded_at is None:
            return [span]
        allowed = self.period.spans(recording.recorded_at, recording.info.duration)
        parts = ((max(span[0], start), min(span[1], end)) for start, end in allowed)
        return [(start, end) for start, end in parts if end - start > 1e-3]
