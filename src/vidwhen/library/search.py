"""Searching a library a page at a time."""

import itertools
import threading
from collections.abc import Iterator
from dataclasses import replace
from functools import lru_cache
from pathlib import Path

from vidwhen.core.errors import VidwhenError
from vidwhen.core.progress import Progress, silent
from vidwhen.core.spans import Moment, Span
from vidwhen.core.video import VideoFeatures
from vidwhen.encoders.base import Encoder
from vidwhen.features.encoded import EncodedVideo, encode_video
from vidwhen.features.quality import quality_named
from vidwhen.library.db.catalogue import Catalogue
from vidwhen.library.db.embeddings import Embeddings
from vidwhen.library.db.scope import Scope
from vidwhen.library.db.store import Store
from vidwhen.library.db.vector_index import VectorIndex
from vidwhen.library.encoder import encoder_of
from vidwhen.library.retrieve import LibraryRetriever
from vidwhen.localize.trained.manifest import MANIFEST, ModelManifest
from vidwhen.runtime.cpu import one_blas_thread
from vidwhen.search import pipeline
from vidwhen.search.hit import Hit
from vidwhen.search.options import choose_models
from vidwhen.search.plan import Models, QueryPlan
from vidwhen.search.query import Query
from vidwhen.search.verify import RERANKED, Verification

_SPANS_A_STRETCH = 6


class Searcher:
    """Keeps the vector index, the models and recent rankings. Safe to call from several threads."""

    def __init__(self, store: Store, encoder: str | None, progress: Progress = silent) -> None:
        self._store, self._choice, self._progress = store, encoder, progress
        self._catalogue, self._embeddings = Catalogue(store), Embeddings(store)
        self.vector_index = VectorIndex(store)
        self._ranking = lru_cache(16)(lambda asked, *_: _Ranking(self._hits(*asked)))
        self._models = lru_cache(3)(lambda folder, _: self._open_models(folder))

    @property
    def encoder(self) -> Encoder:
        return encoder_of(self._store, self._choice, self._progress)

    def models(self, folder: Path | None = None) -> Models:
        return self._models(folder, (_stamp(folder), self._store.setting("encoder_id")))

    def search(self, query: Query, scope: Scope, model: Path | None, ranks: slice) -> list[Moment]:
        stamps = (self._store.version(), _stamp(query.like), _stamp(model))
        ranking = self._ranking((replace(query, verify=False), scope, model), *stamps)
        needed = slice(max(ranks.stop, RERANKED)) if query.verify else ranks
        try:
            with one_blas_thread():
                hits = ranking.first(needed.stop)[needed]
        except BaseException:
            self._ranking.cache_clear()  # or it would next be taken for a list that had ended
            raise
        # A drive may have come or gone since the ranking was made.
        hits = [
            replace(hit, recording=recording)
            for hit in hits
            if (recording := self._catalogue.recording(hit.recording.digest, scope.folder))
        ]
        if query.verify and query.text and hits:
            stage = Verification(self.encoder, self._features_of, self._progress)
            hits = stage.page(hits, ranks, query.text)
        return [hit.to_moment() for hit in hits]

    def _features_of(self, hit: Hit) -> VideoFeatures | None:
        return self._embeddings.between(hit.recording.digest, hit.span)

    def _hits(self, query: Query, scope: Scope, model: Path | None) -> Iterator[Hit]:
        if scope.folder and not self._catalogue.holds(scope.folder):
            raise VidwhenError(f"{scope.folder}: nothing there is in the library. Index it first.")
        if not self._catalogue.is_empty():
            plan = QueryPlan(query, self.models(model), self._open_example)
            retriever = LibraryRetriever(self._store, self.vector_index, scope)
            yield from pipeline.search(retriever, plan, _SPANS_A_STRETCH)

    def _open_example(self, path: Path, span: Span) -> EncodedVideo:
        digest = self._catalogue.digest_at(path)
        recording = digest and self._catalogue.recording(digest)
        if recording and (features := self._embeddings.between(recording.digest, span)):
            return EncodedVideo(recording, features)
        quality = quality_named(self._store.setting("quality"))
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
        return choose_models(folder, encoder, choice, self._progress)


class _Ranking:
    """A query's results so far, so that the next page starts where the last one ended."""

    def __init__(self, hits: Iterator[Hit]) -> None:
        self._hits, self._given, self._lock = hits, list[Hit](), threading.Lock()

    def first(self, count: int) -> list[Hit]:
        with self._lock:
            self._given += itertools.islice(self._hits, max(count - len(self._given), 0))
            return self._given[:count]


def _stamp(path: Path | None) -> int | None:
    """So that a picture or a model that was replaced is read again."""
    try:
        return (path / MANIFEST if path.is_dir() else path).stat().st_mtime_ns if path else None
    except OSError:
        return None
