"""Searching a library a page at a time."""

from collections.abc import Iterator
from dataclasses import replace
from functools import cache, lru_cache, partial
from pathlib import Path

from vidwhen.core.errors import VidwhenError, warn
from vidwhen.core.progress import Progress, silent
from vidwhen.core.region import Region
from vidwhen.core.spans import Answer, Span
from vidwhen.encoders.base import Encoder
from vidwhen.features.encoded import EncodedVideo, encode_video
from vidwhen.features.quality import quality_named
from vidwhen.library.db.catalogue import Catalogue
from vidwhen.library.db.embeddings import Embeddings
from vidwhen.library.db.scope import Scope
from vidwhen.library.db.sounds import count_not_listened_to
from vidwhen.library.db.store import Store
from vidwhen.library.db.vector_index import VectorIndex
from vidwhen.library.encoder import encoder_of
from vidwhen.library.footage import LibraryFootage, RegionFootage
from vidwhen.library.speech import LibrarySpeech
from vidwhen.localize.trained.manifest import MANIFEST, ModelManifest
from vidwhen.runtime.cpu import one_blas_thread
from vidwhen.search import pipeline
from vidwhen.search.hit import Hit
from vidwhen.search.options import choose_models
from vidwhen.search.plan import Models, QueryPlan
from vidwhen.search.query import Query
from vidwhen.search.select import Ranking
from vidwhen.search.sounds import needs_listening


class Searcher:
    """Keeps the vector index, the models and recent rankings. Safe to call from several threads."""

    def __init__(self, store: Store, encoder: str | None, progress: Progress = silent) -> None:
        self._store, self._choice, self._progress = store, encoder, progress
        self._catalogue, self._embeddings = Catalogue(store), Embeddings(store)
        self.index_of = cache(partial(VectorIndex, store))
        self._speech = LibrarySpeech(store, progress)
        self._ranking = lru_cache(16)(lambda asked, *_: self._new_ranking(*asked))
        self._models = lru_cache(3)(lambda folder, _: self._open_models(folder))

    @property
    def encoder(self) -> Encoder:
        return encoder_of(self._store, self._choice, self._progress)

    def models(self, folder: Path | None = None) -> Models:
        settings = map(self._store.setting, ("encoder_id", "quality"))
        return self._models(folder, (_stamp(folder), *settings))

    def search(self, query: Query, scope: Scope, model: Path | None, ranks: slice) -> Answer:
        if scope.folder and not self._catalogue.holds(scope.folder):
            raise VidwhenError(f"{scope.folder}: nothing there is in the library. Index it first.")
        if self._catalogue.is_empty():
            return Answer()
        self._speech.warn_of_unheard(query.text, scope)
        footage, plan = self._footage(query, scope), self._plan(query, model)
        if needs_listening(plan) and (count := count_not_listened_to(self._store, scope)):
            warn(
                f"{count:,} of the recordings searched {'was' if count == 1 else 'were'} not "
                "listened to, and a picture cannot show a sound. Index with --sounds."
            )
        with one_blas_thread():
            # A region's ranking depends on which files are there, and warns of those that are not.
            if query.all or query.region:
                return pipeline.answer(footage, plan, ranks)
            stamps = (self._store.version(), _stamp(query.like), _stamp(model))
            ranking = self._ranking((replace(query, verify=False), scope, model), *stamps)
            return pipeline.answer(footage, plan, ranks, self._as_now(ranking, scope))

    def _new_ranking(self, query: Query, scope: Scope, model: Path | None) -> Ranking:
        return Ranking(
            lambda: pipeline.candidates(self._footage(query, scope), self._plan(query, model))
        )

    def _as_now(self, ranking: Ranking, scope: Scope) -> Iterator[Hit]:
        """A drive may have come or gone since the ranking was made."""
        for hit in ranking:
            if recording := self._catalogue.recording(hit.recording.digest, scope.folder):
                yield replace(hit, recording=recording)

    def _footage(self, query: Query, scope: Scope) -> LibraryFootage:
        stored = self._store, self.index_of, self._speech, scope, self._progress
        if query.region:
            return RegionFootage(*stored, query.region, partial(self._encode, query.region))
        return LibraryFootage(*stored)

    def _plan(self, query: Query, model: Path | None) -> QueryPlan:
        open_example = partial(self._encode, query.region) if query.region else self._open_example
        return QueryPlan(query, self.models(model), open_example)

    def _open_example(self, path: Path, span: Span) -> EncodedVideo:
        digest = self._catalogue.digest_at(path)
        recording = digest and self._catalogue.recording(digest)
        if recording and (features := self._embeddings.between(recording.digest, span)):
            return EncodedVideo(recording, features)
        return self._encode(None, path, span)

    def _encode(self, region: Region | None, path: Path, span: Span) -> EncodedVideo:
        quality = quality_named(self._store.setting("quality")).within(region)
        return encode_video(path, self.encoder, quality, *span, self._progress)

    def _open_models(self, folder: Path | None) -> Models:
        encoder = self.encoder
        if (
            folder
            and (spec := ModelManifest.read(folder).features.spec).encoder_id != encoder.info.id
        ):
            raise VidwhenError(
                f"{folder}: was trained on the features {spec.name}, and the library holds those "
                f"of {encoder.info.name}. Train it on raw video, with that encoder."
            )
        choice = self._choice or self._store.setting("encoder")
        quality = quality_named(self._store.setting("quality"))
        return choose_models(folder, encoder, quality, choice, self._progress)


def _stamp(path: Path | None) -> int | None:
    """So that a picture or a model that was replaced is read again."""
    try:
        return (path / MANIFEST if path.is_dir() else path).stat().st_mtime_ns if path else None
    except OSError:
        return None
