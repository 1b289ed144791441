"""A library as the footage to search. The vector index says which stretches are worth it."""

from collections.abc import Iterator

from vidwhen.core.region import Region
from vidwhen.core.video import CHUNK_SECONDS, chunk_numbers
from vidwhen.library.db.catalogue import Catalogue
from vidwhen.library.db.embeddings import Embeddings
from vidwhen.library.db.scope import Scope
from vidwhen.library.db.screen_texts import written_moments
from vidwhen.library.db.store import Store
from vidwhen.library.db.vector_index import VectorIndex
from vidwhen.library.speech import LibrarySpeech
from vidwhen.search.hit import Hit, Stretch
from vidwhen.search.pipeline import SAME_MOMENT, fuse
from vidwhen.search.plan import QueryPlan

# A long video is localized two chunks at a time, with one more on either side as context.
_CORE_CHUNKS, _WHOLE_CHUNKS = 2, 4


class LibraryRetriever:
    """A `Retriever` over the recordings in `scope`. With `every`, nothing said is left off."""

    max_overlap = SAME_MOMENT

    def __init__(
        self, store: Store, index: VectorIndex, speech: LibrarySpeech, scope: Scope, every: bool
    ) -> None:
        self._store, self._index, self._speech, self._scope = store, index, speech, scope
        self._every = every
        self._catalogue, self._embeddings = Catalogue(store), Embeddings(store)

    def retrieve(self, plan: QueryPlan) -> Iterator[Stretch]:
        done: set[tuple[int, range]] = set()
        allowed = self._embeddings.searched_within(self._scope)
        for number, chunk in self._index.ranked_chunks(plan.query_vector(), allowed):
            encoding = self._embeddings.searched_with_id(number)
            recording = encoding and self._catalogue.recording(encoding.digest, self._scope.folder)
            if not recording:
                continue  # it was removed, or is being encoded again
            core = chunk_numbers(0, recording.info.duration)
            if len(core) > _WHOLE_CHUNKS:
                first = chunk - chunk % _CORE_CHUNKS
                core = range(first, first + _CORE_CHUNKS)
            if (number, core) not in done:
                done.add((number, core))
                seconds = (core.start * CHUNK_SECONDS, core.stop * CHUNK_SECONDS)
                for features in self._embeddings.stretches(
                    number, range(core.start - 1, core.stop + 1)
                ):
                    yield Stretch(recording, features, seconds)

    def worded(self, sentence: str) -> Iterator[Hit]:
        said = self._speech.hits(sentence, self._scope, self._every)
        return fuse(said, self._written(sentence, None))

    def _written(self, sentence: str, region: Region | None) -> Iterator[Hit]:
        for moment in written_moments(self._store, sentence, self._scope, self._every, region):
            if recording := self._catalogue.recording(moment.video, self._scope.folder):
                yield Hit.of(recording, moment)

    def corpus_seconds(self) -> float:
        return self._catalogue.seconds(self._scope)
