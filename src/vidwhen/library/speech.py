"""What is said in a library: embedding its passages, and searching by words and by meaning."""

import json
from collections import defaultdict
from collections.abc import Iterator
from functools import cache, lru_cache

from vidwhen.core.cache import short_key
from vidwhen.core.errors import warn
from vidwhen.core.progress import Progress, silent
from vidwhen.core.spans import Moment
from vidwhen.library.db import passages as stored
from vidwhen.library.db.catalogue import Catalogue
from vidwhen.library.db.embeddings import Embeddings
from vidwhen.library.db.passages import SPEECH, PassageStore
from vidwhen.library.db.scope import Scope
from vidwhen.library.db.store import Store
from vidwhen.library.db.text_search import spoken_moments
from vidwhen.library.db.transcripts import stored_cues
from vidwhen.library.db.vector_index import VectorIndex
from vidwhen.search.hit import Hit
from vidwhen.search.speech import speech_hits
from vidwhen.speech import passages
from vidwhen.speech.embedding import BATCH, SentenceEncoder, embed_passages, sentence_encoder
from vidwhen.speech.meaning import Meaning, Passages
from vidwhen.speech.text_match import asks_about_speech

MOST_WAITING_LINES = 1_000
"""A search embeds up to this many itself, which takes about a minute the first time."""


def embed_speech(store: Store, progress: Progress) -> None:
    """Of every recording whose lines have changed. It reads no media. Hold the writer's lock."""
    stored.forget_unspoken(store)
    if not stored.has_lines(store, Scope()) or not (encoder := sentence_encoder(progress)):
        return
    kept = _passage_store(store, encoder)
    kept.adopt()
    if not (digests := kept.waiting(Scope())):
        return
    with progress("Reading what is said", stored.count_lines(store, digests)) as advance:
        for digest in digests:
            every = passages.passages_of(stored_cues(store, digest))
            key = short_key(json.dumps([(cue.start, cue.end, cue.text) for cue in every]))
            (encoding, done), lines = kept.begin(digest, key), stored.count_lines(store, [digest])
            advance(lines * done / len(every) if every else lines)
            for first in range(done, len(every), BATCH):
                batch = every[first : first + BATCH]
                kept.add(encoding, first, batch, embed_passages(encoder, digest, batch, keep=False))
                advance(lines * len(batch) / len(every))
            kept.finish(digest, encoding)


class LibrarySpeech:
    """Keeps the passages' vector index. Safe to call from several threads."""

    def __init__(self, store: Store, progress: Progress = silent) -> None:
        self._store, self._progress = store, progress
        self._index, self._embeddings = VectorIndex(store, SPEECH), Embeddings(store, SPEECH)
        self._waiting = lru_cache(1)(lambda asked, _: self._embed_waiting(*asked))

    def hits(self, sentence: str, scope: Scope, every: bool) -> Iterator[Hit]:
        """Best first. With `every`, no match is left off."""
        if not stored.has_lines(self._store, scope):
            return iter(())
        meaning, meant, catalogue = None, list[Moment](), Catalogue(self._store)
        if encoder := sentence_encoder(self._progress):
            meaning = Meaning(encoder, sentence)
            meant = self._meant(encoder, meaning, scope, every)
        said = spoken_moments(self._store, sentence, scope, every)
        recording_of = cache(lambda digest: catalogue.recording(digest, scope.folder))
        return speech_hits(said, meant, meaning, recording_of)

    def warn_of_unheard(self, sentence: str | None, scope: Scope) -> None:
        if not (sentence and asks_about_speech(sentence)):
            return
        total, unheard, with_sound = stored.count_unheard(self._store, scope)
        remedy = "Index with --speech to transcribe." if with_sound else "They have no sound."
        if total and unheard == total:
            warn(
                "None of the videos searched has a transcript or subtitles, so only the picture "
                f"was searched, and not what is said. {remedy}"
            )
        elif with_sound:
            warn(
                f"{with_sound} of the videos searched {'has' if with_sound == 1 else 'have'} sound "
                f"but no transcript or subtitles, so what is said there was not searched. {remedy}"
            )

    def _meant(
        self, encoder: SentenceEncoder, meaning: Meaning, scope: Scope, every: bool
    ) -> list[Moment]:
        kept = _passage_store(self._store, encoder)
        with self._store.reading():
            digests, allowed = tuple(kept.waiting(scope)), kept.searched(scope)
            version = self._store.version()
        waiting = Passages()
        if stored.count_lines(self._store, digests, MOST_WAITING_LINES + 1) > MOST_WAITING_LINES:
            warn(
                f"What is said in {len(digests):,} of the videos is searched by its words only, "
                "until `vidwhen index` has read it for its meaning. That decodes nothing again."
            )
        elif digests:
            waiting = self._waiting((encoder, digests), version)
        for ids in self._index.ever_more(meaning.vector, allowed):
            if not every or not len(ids) or not meaning.may_match(kept.read(ids[-1:]), 0):
                break
        nearest, by_digest = Passages.join([kept.read(ids), waiting]), defaultdict(list)
        for digest, cue, vector in zip(nearest.digests, nearest.cues, nearest.vectors, strict=True):
            by_digest[digest].append(Passages([digest], [cue], [vector]))
        # Each recording is judged as `find` would judge it, so other footage moves no match.
        matches = list[Moment]()
        for digest, several in by_digest.items():
            among = len(several) if digest in digests else self._embeddings.count(digest)
            moments = meaning.moments(Passages.join(several), among, every=True)
            matches += (moment for moment in moments if moment.found)
        among = self._index.count(allowed) + len(waiting.cues)
        return sorted(matches, key=lambda moment: -moment.score) or meaning.moments(nearest, among)

    def _embed_waiting(self, encoder: SentenceEncoder, digests: tuple[str, ...]) -> Passages:
        """Into the cache, as `find` would, since a search never writes to the library."""
        lines = stored.count_lines(self._store, digests)
        with self._progress("Reading what is said", lines) as advance:
            cues = ((digest, stored_cues(self._store, digest)) for digest in digests)
            return Passages.join([Passages.embed(encoder, *each, advance) for each in cues])


def _passage_store(store: Store, encoder: SentenceEncoder) -> PassageStore:
    return PassageStore(store, f"{encoder.id}:{passages.VERSION}")
