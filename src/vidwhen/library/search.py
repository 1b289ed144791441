"""Searching a library: shortlist with the index, then localize as `find` does."""

import heapq
import itertools
import threading
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from functools import lru_cache
from pathlib import Path

from vidwhen.core.errors import VidwhenError
from vidwhen.core.progress import Progress, silent
from vidwhen.core.spans import Moment, Span, iou
from vidwhen.core.video import CHUNK_SECONDS, VideoFeatures, chunk_numbers
from vidwhen.encoders.base import Encoder
from vidwhen.features.encoded import encode_video
from vidwhen.features.quality import DEFAULT_QUALITY, quality_named
from vidwhen.library.asking import Asking, doubting, excluding, for_example, for_sentence
from vidwhen.library.db.catalogue import Catalogue
from vidwhen.library.db.embeddings import Embeddings
from vidwhen.library.db.store import Store
from vidwhen.library.db.text_search import spoken_moments
from vidwhen.library.db.vector_index import VectorIndex
from vidwhen.library.encoder import encoder_of
from vidwhen.library.query import Query
from vidwhen.localize.base import Localizer
from vidwhen.localize.trained.manifest import MANIFEST, ModelManifest
from vidwhen.localize.trained.model import TrainedModel
from vidwhen.localize.zero_shot.localizer import Vector, training_free
from vidwhen.runtime.cpu import one_blas_thread
from vidwhen.search.batch import as_moments
from vidwhen.search.by_example import picture_vector, pooled
from vidwhen.search.video import MAX_TOP
from vidwhen.speech.text_match import Phrase

MAX_DEPTH = 10_000

# A long video is localized a tile at a time, with a minute of context either side.
_TILE_CHUNKS, _WHOLE_CHUNKS = 2, 4
_PER_TILE = 6
_ROUND_TILES, _ROUND_MOMENTS = 14, 10
_MOST_BARREN_ROUNDS = 20
_SAME_MOMENT = 0.3


class Searcher:
    """Safe to call from several threads."""

    def __init__(self, store: Store, encoder: str | None, progress: Progress = silent) -> None:
        self._store, self._choice, self._progress = store, encoder, progress
        self._catalogue, self._frames = Catalogue(store), Embeddings(store)
        self.vector_index = VectorIndex(store)
        self._ranking = lru_cache(16)(lambda query, *_: _Ranking(self._ranked(query)))
        self._model = lru_cache(2)(lambda folder, _: self._open_model(folder))

    @property
    def encoder(self) -> Encoder:
        return encoder_of(self._store, self._choice, self._progress)

    def search(self, query: Query, top: int, offset: int = 0) -> list[Moment]:
        if not 1 <= top <= MAX_TOP or not 0 <= offset <= MAX_DEPTH:
            raise VidwhenError(
                f"Cannot list {top} moments after {offset}. "
                f"Ask for 1 to {MAX_TOP:,}, after at most {MAX_DEPTH:,}."
            )
        ranking = self._ranking(
            query, self._store.version(), _stamp(query.like), _stamp(query.model)
        )
        try:
            with one_blas_thread():
                page = ranking.first(offset + top)[offset:]
        except BaseException:
            self._ranking.cache_clear()  # or it would next be taken for a list that had ended
            raise
        return [
            replace(moment, video=recording.path, missing=recording.missing)
            for moment in page
            if (recording := self._catalogue.recording(moment.video, query.folder))
        ]

    def _ranked(self, query: Query) -> Iterator[Moment]:
        """Each moment's `video` is a digest."""
        if query.folder and not self._catalogue.holds(query.folder):
            raise VidwhenError(f"{query.folder}: nothing there is in the library. Index it first.")
        if not self._store.value("SELECT 1 FROM files LIMIT 1"):
            return
        encoder, taken = self.encoder, defaultdict[str, list[Span]](list)
        if query.text:
            model = query.model and self._model(query.model, _stamp(query.model))
            asking = for_sentence(query.text, encoder, model or training_free(encoder))
        else:
            assert query.like
            asking = for_example(self._example(query.like, query.span, encoder), encoder)
            if query.span and (digest := self._catalogue.digest_at(query.like)):
                taken[digest].append(query.span)
        said = spoken_moments(self._store, query.text, query.scope()) if query.text else []
        heard: Iterator[Moment] = (m for m in said if self._catalogue.recording(m.video))
        if query.without:
            asking = excluding(asking, query.without, query.text, encoder)
            unwanted = Phrase(query.without)
            heard = (moment for moment in heard if not unwanted.is_in(moment.quote or ""))
        if query.text:
            scope, values = query.scope() or ("SELECT digest FROM files", [])
            total = f"SELECT total(duration) FROM recordings WHERE digest IN ({scope})"
            asking = doubting(asking, self._store.value(total, *values))
        seen = _distinct(_in_rounds(self._tiles(asking, query)), taken)
        yield from heapq.merge(heard, seen, key=lambda moment: -moment.score)

    def _tiles(self, asking: Asking, query: Query) -> Iterator[list[Moment]]:
        encodings = None
        if scope := query.scope():
            rows = self._store.rows(
                f"SELECT id FROM searched WHERE digest IN ({scope[0]})", *scope[1]
            )
            encodings = [encoding for (encoding,) in rows]
        done: set[tuple[int, range]] = set()
        for encoding, minute in self.vector_index.ranked_chunks(asking.probe, encodings):
            for digest, duration in self._store.rows(
                "SELECT digest, duration FROM searched JOIN recordings USING (digest) "
                "WHERE id = ? AND EXISTS (SELECT 1 FROM files WHERE digest = recordings.digest)",
                encoding,
            ):
                tile = chunk_numbers(0, duration)
                if len(tile) > _WHOLE_CHUNKS:
                    first = minute - minute % _TILE_CHUNKS
                    tile = range(first, first + _TILE_CHUNKS)
                if (encoding, tile) not in done:
                    done.add((encoding, tile))
                    yield self._localize(asking, digest, encoding, tile)

    def _localize(self, asking: Asking, digest: str, encoding: int, tile: range) -> list[Moment]:
        found = [
            span
            for stretch in self._frames.stretches(encoding, range(tile.start - 1, tile.stop + 1))
            for span in asking.locate(stretch, _PER_TILE)
            if span.end > tile.start * CHUNK_SECONDS and span.start < tile.stop * CHUNK_SECONDS
        ]
        return as_moments(digest, found)

    def _example(self, path: Path, span: Span | None, encoder: Encoder) -> Vector:
        if span is None:
            return picture_vector(path, encoder)
        digest = self._catalogue.digest_at(path)
        searched = self._frames.searched(digest) if digest else None
        for stretch in (
            self._frames.stretches(searched[0], chunk_numbers(*span)) if searched else ()
        ):
            if stretch.edges[0] < span[1] and span[0] < stretch.edges[-1]:
                return pooled(stretch.between(*span))
        quality = quality_named(self._store.setting("quality") or DEFAULT_QUALITY)
        features: VideoFeatures = encode_video(
            path, encoder, quality, *span, self._progress
        ).features
        return pooled(features)

    def _open_model(self, folder: Path) -> Localizer:
        origin = ModelManifest.read(folder).features.origin
        if origin.encoder_id != self.encoder.info.id:
            raise VidwhenError(
                f"{folder}: was trained on the features {origin.name}, and the library holds those "
                f"of {self.encoder.info.name}. Train it on raw video, with that encoder."
            )
        return TrainedModel(folder, self._choice or self._store.setting("encoder"), self._progress)


class _Ranking:
    """A query's results so far, so that the next page starts where the last one ended."""

    def __init__(self, moments: Iterator[Moment]) -> None:
        self._moments, self._given, self._lock = moments, list[Moment](), threading.Lock()

    def first(self, count: int) -> list[Moment]:
        with self._lock:
            self._given += itertools.islice(self._moments, max(count - len(self._given), 0))
            return self._given[:count]


def _in_rounds(tiles: Iterator[list[Moment]]) -> Iterator[Moment]:
    """Each round localizes in more tiles, and gives out the best moments in hand.

    So the order does not depend on how many are asked for, and pages neither repeat nor skip.
    """
    held, ceiling, barren = list[Moment](), 1.0, 0
    while (fresh := list(itertools.islice(tiles, _ROUND_TILES))) or held:
        held = sorted(itertools.chain(held, *fresh), key=lambda moment: -moment.score)
        barren = 0 if held else barren + 1
        if barren > _MOST_BARREN_ROUNDS:
            return  # the phrase to exclude rules out everything that fits
        for moment in held[:_ROUND_MOMENTS]:
            ceiling = min(ceiling, moment.score)  # a late find never outscores an earlier one
            yield replace(moment, score=ceiling)
        del held[:_ROUND_MOMENTS]


def _distinct(moments: Iterator[Moment], taken: dict[str, list[Span]]) -> Iterator[Moment]:
    """Neighbouring tiles both see a moment that lies across their edge."""
    for moment in moments:
        span, others = (moment.start, moment.end), taken[moment.video]
        if not others or iou(span, others).max() <= _SAME_MOMENT:
            others.append(span)
            yield moment


def _stamp(path: Path | None) -> int | None:
    """So that a picture or a model that was replaced is read again."""
    try:
        return (path / MANIFEST if path.is_dir() else path).stat().st_mtime_ns if path else None
    except OSError:
        return None
