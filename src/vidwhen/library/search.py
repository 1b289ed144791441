"""Searching a library a page at a time."""

from collections.abc import Iterator
from dataclasses import replace
from functools import lru_cache, partial
from pathlib import Path

from vidwhen.core.errors import VidwhenError
from vidwhen.core.progress import Progress, silent
from vidwhen.core.region import Region
from vidwhen.core.spans import Answer, Span
from vidwhen.core.video import VideoFeatures
from vidwhen.encoders.base import Encoder
from vidwhen.features.encoded import EncodedVideo, encode_video
from vidwhen.features.quality import quality_named
from vidwhen.library.db.catalogue import Catalogue
from vidwhen.library.db.embeddings import Embeddings
from vidwhen.library.db.passages import is_heard
from vidwhen.library.db.scope import Scope
from vidwhen.library.db.store import Store
from vidwhen.library.db.vector_index import VectorIndex
from vidwhen.library.encoder import encoder_of
from vidwhen.library.footage import LibraryFootage, RegionFootage
from vidwhen.library.speech import LibrarySpeech
from vidwhen.localize.trained.manifest import MANIFEST, ModelManifest
from vidwhen.runtime.cpu import one_blas_thread
from vidwhen.search import answer, pipeline
from vidwhen.search.answer import Ranking
from vidwhen.search.hit import Hit
from vidwhen.search.listing import DuringPeriod, Footage, candidates
from vidwhen.search.options import choose_models
from vidwhen.search.plan import Models, QueryPlan
from vidwhen.search.query import Query
from vidwhen.search.verify import Verification

_SPANS_A_STRETCH = 6  # at the least: all of its matches are taken


class Searcher:
    """Keeps the vector index, the models and recent rankings. Safe to call from several threads."""

    def __init__(self, store: Store, encoder: str | None, progress: Progress = silent) -> None:
        self._store, self._choice, self._progress = store, encoder, progress
        self._catalogue, self._embeddings = Catalogue(store), Embeddings(store)
        self.vector_index, self._speech = VectorIndex(store), LibrarySpeech(store, progress)
        self._ranking = lru_cache(16)(lambda asked, *_: Ranking(partial(self._hits, *asked)))
        self._models = lru_cache(3)(lambda folder, _: self._open_models(folder))

    @property
    def encoder(self) -> Encoder:
        return encoder_of(self._store, self._choice, self._progress)

    def models(self, folder: Path | None = None) -> Models:
        settings = map(self._store.setting, ("encoder_id", "quality"))
        return self._models(folder, (_stamp(folder), *settings))

    def search(self, query: Query, scope: Scope, model: Path | None, ranks: slice) -> Answer:
        verifier = None
        if not query.region:
            self._speech.warn_of_unheard(query.text, scope)
        if query.verify and not self._catalogue.is_empty():
            features_of = partial(self._features_of, query.region)
            verifier = Verification(self.encoder, features_of, self._progress, query.region)
        if query.all:
            with one_blas_thread():
                every = list(self._hits(query, scope, model))
            return answer.every_match(every, query, verifier)
        asked = (replace(query, verify=False), scope, model)
        stamps = (self._store.version(), _stamp(query.like), _stamp(model))
        # A region's ranking depends on which files are there, and warns of those that are not.
        ranking = (self._ranking.__wrapped__ if query.region else self._ranking)(asked, *stamps)

        def first(count: int) -> list[Hit]:
            with one_blas_thread():
                return ranking.first(count)

        def as_now(hit: Hit) -> Hit | None:
            """A drive may have come or gone since the ranking was made."""
            recording = self._catalogue.recording(hit.recording.digest, scope.folder)
            return replace(hit, recording=recording) if recording else None

        return answer.page(first, ranks, query, verifier, as_now)

    def _features_of(self, region: Region | None, hit: Hit) -> VideoFeatures | None:
        if region:
            return self._encode(region, Path(hit.recording.path), hit.span).features
        return self._embeddings.between(hit.recording.digest, hit.span)

    def _hits(self, query: Query, scope: Scope, model: Path | None) -> Iterator[Hit]:
        if scope.folder and not self._catalogue.holds(scope.folder):
            raise VidwhenError(f"{scope.folder}: nothing there is in the library. Index it first.")
        if self._catalogue.is_empty():
            return
        place = self._store, self.vector_index, self._speech, scope
        encode = partial(self._encode, query.region)
        plan = QueryPlan(query, self.models(model), encode if query.region else self._open_example)
        if not query.region:
            plan.is_heard = lambda recording: is_heard(self._store, recording.digest)
        footage: Footage = (
            RegionFootage(*place, query.region, encode, self._progress)
            if query.region
            else LibraryFootage(*place, query.all, self._progress)
        )
        footage = DuringPeriod(footage, scope.period) if scope.period else footage
        if query.all:
            yield from candidates(footage, plan)
        else:
            yield from pipeline.search(footage, plan, _SPANS_A_STRETCH, query.min_score)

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
