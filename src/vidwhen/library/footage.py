"""A library as the footage to search."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from datetime import datetime, timedelta
from functools import cache
from itertools import chain, pairwise, zip_longest
from pathlib import Path

from vidwhen.core.errors import VidwhenError, is_disk_full, warn
from vidwhen.core.follow_on import MOST_GAP_SECONDS, timelines
from vidwhen.core.period import Period
from vidwhen.core.progress import Progress
from vidwhen.core.region import Region
from vidwhen.core.spans import Span
from vidwhen.core.track import Tracks
from vidwhen.core.video import CHUNK_SECONDS, Recording, VideoFeatures, chunk_numbers
from vidwhen.encoders.base import Embedding
from vidwhen.features.encoded import EncodedVideo
from vidwhen.library.db.catalogue import Catalogue
from vidwhen.library.db.code_scan import load_scan
from vidwhen.library.db.embeddings import Embeddings
from vidwhen.library.db.passages import is_heard
from vidwhen.library.db.scope import Scope
from vidwhen.library.db.screen_texts import written_moments
from vidwhen.library.db.sounds import SOUNDS, labelled_sounds, listened_to, stored_sounds
from vidwhen.library.db.store import Store
from vidwhen.library.db.tracks import TrackStore
from vidwhen.library.db.vector_index import VectorIndex
from vidwhen.library.speech import LibrarySpeech
from vidwhen.search.footage import Footage, Probe
from vidwhen.search.hit import Hit
from vidwhen.sounds.listening import Sounds
from vidwhen.tracking.join import join_chunks


class LibraryFootage(Footage):
    """The recordings in `scope`, as they are for one search."""

    def __init__(
        self,
        store: Store,
        index_of: Callable[[str], VectorIndex],
        speech: LibrarySpeech,
        scope: Scope,
        progress: Progress,
        region: Region | None = None,
    ) -> None:
        super().__init__(scope.period, region, progress)
        self._store, self._index_of, self._speech, self._scope = store, index_of, speech, scope
        self._catalogue, self._embeddings = Catalogue(store), Embeddings(store)
        self._recording = cache(lambda digest: self._catalogue.recording(digest, scope.folder))
        self._neighbours, self._is_listed = cache(self._find_neighbours), False

    def recordings(self) -> list[Recording]:
        self._is_listed = True
        return self._within(self._scope)

    def _within(self, scope: Scope) -> list[Recording]:
        return list(filter(None, map(self._recording, self._catalogue.digests_within(scope))))

    def neighbour(self, recording: Recording, step: int) -> Recording | None:
        if recording.recorded_at is None:
            return None
        scope = self._scope
        if not self._is_listed:  # a ranking must not wait for every file of a large library
            began, slack = datetime.fromisoformat(recording.recorded_at), 2 * MOST_GAP_SECONDS
            ends = (began + timedelta(seconds=s) for s in (-slack, recording.info.duration + slack))
            scope = Scope(scope.folder, Period(*ends))
        return self._neighbours(scope).get((recording.digest, step))

    def _find_neighbours(self, scope: Scope) -> dict[tuple[str, int], Recording]:
        pairs = [pair for line in timelines(self._within(scope)) for pair in pairwise(line)]
        return {(a.digest, 1): b for a, b in pairs} | {(b.digest, -1): a for a, b in pairs}

    def likeliest(self, probes: Mapping[str, Probe]) -> Iterator[Hit] | None:
        """The streams take turns. One recording is gone through whole, as `find` would."""
        if self.region or len(self._catalogue.digests_within(self._scope)) == 1:
            return None
        with ThreadPoolExecutor(1) as pool:
            pool.submit(load_scan)  # while the sentence is embedded
            held = (name for name in probes if self._index_of(name).count(None))
            vectors = {name: probes[name]() for name in held}
        rankings = [self._ranked_chunks(name, v) for name, v in vectors.items() if v is not None]
        return filter(None, chain.from_iterable(zip_longest(*rankings)))

    def _ranked_chunks(self, stream: str, probe: Embedding) -> Iterator[Hit]:
        embeddings = Embeddings(self._store, stream)
        allowed = embeddings.searched_within(self._scope)
        for number, chunk in self._index_of(stream).ranked_chunks(probe, allowed):
            # It may have been removed, or be being encoded again.
            if (digest := embeddings.digest_of(number)) and (recording := self._recording(digest)):
                yield Hit(recording, chunk * CHUNK_SECONDS, (chunk + 1) * CHUNK_SECONDS, 0)

    def stored_tracks(self, recording: Recording, span: Span) -> Tracks | None:
        numbers = chunk_numbers(*span)
        chunks = TrackStore(self._store).chunks(recording.digest, numbers)
        return join_chunks(chunks).between(*span) if len(chunks) == len(numbers) else None

    def may_track(self, recording: Recording) -> bool:
        return not (recording.missing or TrackStore(self._store).is_finished(recording.digest))

    def features(self, recording: Recording, span: Span) -> list[VideoFeatures]:
        if not (encoding := self._embeddings.searched(recording.digest)):
            return []
        stored = self._embeddings.stretches(encoding.id, chunk_numbers(*span))
        return [f.between(*span) for f in stored if f.edges[0] < span[1] and span[0] < f.edges[-1]]

    def said(self, sentence: str, every: bool) -> Iterator[Hit]:
        return self._speech.hits(sentence, self._scope, every)

    def written(self, sentence: str, every: bool) -> Iterator[Hit]:
        for moment in written_moments(self._store, sentence, self._scope, every, self.region):
            if recording := self._recording(moment.video):
                yield Hit.of(recording, moment)

    def listened(self, probe: Callable[[], Embedding] | None) -> Iterator[tuple[Recording, Sounds]]:
        digests = listened_to(self._store, self._scope)
        order: Iterable[int] = list(digests)
        if probe and len(digests) > 1:
            order = (n for n, _ in self._index_of(SOUNDS).ranked_chunks(probe(), list(digests)))
        for encoding in order:
            if (digest := digests.pop(encoding, None)) and (recording := self._recording(digest)):
                yield recording, stored_sounds(self._store, encoding)

    def labelled_sounds(self, sentence: str, is_heard: bool) -> Embedding | None:
        return labelled_sounds(self._store, sentence, in_videos=is_heard)

    def is_heard(self, recording: Recording) -> bool:
        return is_heard(self._store, recording.digest)


class RegionFootage(LibraryFootage):
    """The library's features are of whole frames, and can miss a small thing altogether.

    So the region is encoded in all of the footage in scope, into the cache that `find` uses.
    """

    def __init__(
        self,
        store: Store,
        index_of: Callable[[str], VectorIndex],
        speech: LibrarySpeech,
        scope: Scope,
        progress: Progress,
        region: Region,
        encode: Callable[[Path, Span], EncodedVideo],
    ) -> None:
        super().__init__(store, index_of, speech, scope, progress, region)
        self._encode = encode

    def features(self, recording: Recording, span: Span) -> list[VideoFeatures]:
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
