"""Hits in what is said, by words and by meaning, and their place among those in the picture."""

import heapq
import itertools
import threading
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace

from vidwhen.core.errors import warn
from vidwhen.core.progress import Progress, silent
from vidwhen.core.spans import MATCH_SCORE, Moment, Span
from vidwhen.core.video import Recording
from vidwhen.search.hit import Hit
from vidwhen.search.plan import QueryPlan
from vidwhen.speech.cues import Cue
from vidwhen.speech.embedding import sentence_encoder
from vidwhen.speech.meaning import BEST_SCORE, Meaning, Passages, overlap_much
from vidwhen.speech.text_match import Phrase, asks_about_speech, stems

_PICTURE_SHARE = 0.3  # of its score, which leaves it a plain guess
_WORTH_A_LOOK = 0.2  # a picture's score, from which speech gives way to it
_BESIDE_THE_PICTURE = 2  # hits of each kind


@dataclass(frozen=True)
class SpeechHit(Hit):
    """A hit in what is said."""

    by_meaning: bool = False
    gives_way: bool = False
    """The sentence describes something seen."""


def is_loose(hit: Hit) -> bool:
    """Whether it is speech that is only like a description of something seen."""
    return (
        isinstance(hit, SpeechHit) and hit.gives_way and (hit.by_meaning or hit.score < MATCH_SCORE)
    )


def speech_hits(
    by_words: Iterable[Moment],
    by_meaning: Iterable[Moment],
    meaning: Meaning | None,
    recording_of: Callable[[str], Recording | None],
) -> Iterator[Hit]:
    """Best first, as each list is. Where both find a place, the better stands."""
    taken, gives_way = (
        defaultdict[tuple[str, bool], list[Span]](list),
        bool(meaning and meaning.is_seen),
    )
    both = zip(by_words, itertools.repeat(False)), zip(by_meaning, itertools.repeat(True))
    for moment, meant in heapq.merge(*both, key=lambda pair: -pair[0].score):
        span, others = (moment.start, moment.end), taken[moment.video, not meant]
        if not any(overlap_much(span, other) for other in others):
            taken[moment.video, meant].append(span)
            if recording := recording_of(moment.video):
                own = (recording, *span, moment.score, moment.matched, moment.quote)
                yield SpeechHit(*own, by_meaning=meant, gives_way=gives_way)


def overruled(hits: list[Hit], plan: QueryPlan) -> list[Hit]:
    """Where it is known what is said, a picture of someone talking does not show the subject."""
    sentence = plan.query.text
    if not (hits and sentence and asks_about_speech(sentence) and plan.is_heard(hits[0].recording)):
        return hits
    return [replace(hit, score=round(hit.score * _PICTURE_SHARE, 6)) for hit in hits]


def making_room(said: Iterable[Hit], seen: Iterator[Hit]) -> tuple[Iterable[Hit], Iterator[Hit]]:
    """For a description of something seen, a little speech goes beside the picture's hits.

    The first exact phrases keep their place. The other matches of its words follow the picture's
    matches, and what is only like it is a guess, unless the picture has nothing to offer.
    """
    said = list(said)
    if not any(isinstance(hit, SpeechHit) and hit.gives_way for hit in said):
        return said, seen
    if (best := next(seen, None)) is None:
        return said, seen
    kept, exact, loose = [], 0, 0
    for hit in said:
        most = hit.score
        if is_loose(hit):
            if (loose := loose + 1) > _BESIDE_THE_PICTURE:
                continue
            most = min(best.score, MATCH_SCORE) - 1e-4 if best.score >= _WORTH_A_LOOK else most
        elif isinstance(hit, SpeechHit) and best.score >= MATCH_SCORE:
            exact += hit.score > BEST_SCORE
            most = most if most > BEST_SCORE and exact <= _BESIDE_THE_PICTURE else MATCH_SCORE
        kept.append(replace(hit, score=round(min(hit.score, most), 6)))
    return sorted(kept, key=lambda hit: -hit.score), itertools.chain([best], seen)


class RecordingSpeech:
    """One recording's cues. Their passages are embedded when they are first searched."""

    def __init__(
        self, recording: Recording, cues: Sequence[Cue], progress: Progress = silent
    ) -> None:
        self._recording, self._cues, self._progress = recording, cues, progress
        self._words = stems([cue.text for cue in cues]) if cues else []
        self._passages: dict[str, Passages] = {}
        self._lock = threading.Lock()

    def hits(self, sentence: str) -> list[Hit]:
        if not self._cues:
            return []
        digest, meaning, meant = self._recording.digest, None, list[Moment]()
        if encoder := sentence_encoder(self._progress):
            with self._lock:
                if encoder.id not in self._passages:
                    with self._progress("Reading what is said", len(self._cues)) as advance:
                        own = Passages.embed(encoder, digest, self._cues, advance)
                    self._passages[encoder.id] = own
            meaning, passages = Meaning(encoder, sentence), self._passages[encoder.id]
            meant = meaning.moments(passages, len(passages.cues), every=True)
        said = Phrase(sentence).moments(digest, self._cues, self._words)
        return list(speech_hits(said, meant, meaning, lambda _: self._recording))


def warn_if_unheard(recording: Recording, sentence: str | None) -> None:
    """For a recording with no subtitles, which was not transcribed."""
    if sentence and asks_about_speech(sentence):
        warn(
            f"{recording.path}: has no transcript or subtitles, so only its picture was searched, "
            "and not what is said. "
            + ("Transcribe it with --speech." if recording.info.has_audio else "It has no sound.")
        )
