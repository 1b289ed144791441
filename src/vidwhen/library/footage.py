"""Going through a library without its vector index: for every match, or to look at a region."""

from collections.abc import Callable, Iterator
from pathlib import Path

from vidwhen.core.errors import VidwhenError, is_disk_full, warn
from vidwhen.core.progress import Progress
from vidwhen.core.region import Region
from vidwhen.core.spans import Span
from vidwhen.core.video import Recording, VideoFeatures, chunk_numbers
from vidwhen.features.encoded import EncodedVideo
from vidwhen.library.db.catalogue import Catalogue
from vidwhen.library.db.embeddings import Embeddings
from vidwhen.library.db.scope import Scope
from vidwhen.library.db.store import Store
from vidwhen.library.db.vector_index import VectorIndex
from vidwhen.library.retrieve import LibraryRetriever
from vidwhen.library.speech import LibrarySpeech
from vidwhen.search.hit import Hit, Stretch
from vidwhen.search.listing import windows
from vidwhen.search.plan import QueryPlan


class LibraryFootage(LibraryRetriever):
    """`Footage`, from the features that the library holds."""

    region: Region | None = None

    def __init__(
        self,
        store: Store,
        index: VectorIndex,
        speech: LibrarySpeech,
        scope: Scope,
        every: bool,
        progress: Progress,
    ) -> None:
        super().__init__(store, index, speech, scope, every)
        self._progress = progress

    def every_stretch(self) -> Iterator[Stretch]:
        wanted = self._windows()
        seconds = [min(core[1], span[1]) - max(core[0], span[0]) for _, core, span in wanted]
        with self._progress("Searching", sum(seconds)) as advance:
            for (recording, core, span), amount in zip(wanted, seconds, strict=True):
                for features in self._features(recording, span):
                    yield Stretch(recording, features, core, self.region)
                advance(amount)

    def _windows(self) -> list[tuple[Recording, Span, Span]]:
        catalogue, period, wanted = Catalogue(self._store), self._scope.period, []
        for digest in catalogue.digests_within(self._scope):
            recording = catalogue.recording(digest, self._scope.folder)
            if recording and recording.info.has_picture:
                began, duration = recording.recorded_at, recording.info.duration
                for part in period.spans(began, duration) if began else [(0, duration)]:
                    wanted += [(recording, *window) for window in windows(part)]
        return wanted

    def _features(self, recording: Recording, span: Span) -> list[VideoFeatures]:
        embeddings = Embeddings(self._store)
        if not (encoding := embeddings.searched(recording.digest)):
            return []
        stored = embeddings.stretches(encoding.id, chunk_numbers(*span))
        return [f.between(*span) for f in stored if f.edges[0] < span[1] and span[0] < f.edges[-1]]


class RegionFootage(LibraryFootage):
    """The library's features are of whole frames, and can miss a small thing altogether.

    So the region is encoded in all of the footage in scope, into the cache that `find` uses.
    """

    def __init__(
        self,
        store: Store,
        index: VectorIndex,
        speech: LibrarySpeech,
        scope: Scope,
        region: Region,
        encode: Callable[[Path, Span], EncodedVideo],
        progress: Progress,
    ) -> None:
        super().__init__(store, index, speech, scope, False, progress)
        self.region, self._encode = region, encode

    def retrieve(self, plan: QueryPlan) -> Iterator[Stretch]:
        vector, ranked = plan.query_vector(), []
        for stretch in self.every_stretch():  # not kept, since they may not fit in memory
            features = stretch.features
            span = float(features.edges[0]), float(features.edges[-1])
            best = float((features.vectors @ vector).max())
            ranked.append((best, stretch.recording, stretch.core, span))
        for _, recording, core, span in sorted(ranked, key=lambda entry: -entry[0]):
            for features in self._features(recording, span):
                yield Stretch(recording, features, core, self.region)

    def worded(self, sentence: str) -> Iterator[Hit]:
        return self._written(sentence, self.region)

    def _features(self, recording: Recording, span: Span) -> list[VideoFeatures]:
        if recording.missing:
            warn(
                f"{recording.path}: is missing or has changed, so it was not searched. A region "
                "needs the video itself. Plug its drive in, or index it again."
            )
            return []
        try:
            return [self._encode(Path(recording.path), span).features]
        except VidwhenError as error:
            if is_disk_full(error.__cause__ or error):
                raise
            warn(f"{error} Until then, its region is not searched.")
            return []
