"""The stream of speech: hits in what is said, by its words and by its meaning."""

import heapq
import threading
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cache

from vidwhen.core.errors import warn
from vidwhen.core.nms import distinct, shared
from vidwhen.core.progress import Progress, silent
from vidwhen.core.spans import MATCH_SCORE, Moment
from vidwhen.core.video import Recording
from vidwhen.search.footage import Footage
from vidwhen.search.hit import Hit, by_score
from vidwhen.search.plan import QueryPlan
from vidwhen.search.windows import WindowScorer
from vidwhen.speech.cues import Cue
from vidwhen.speech.embedding import sentence_encoder
from vidwhen.speech.meaning import BEST_SCORE, Meaning, Passages
from vidwhen.speech.stemming import stems
from vidwhen.speech.text_match import SAME_SHARE, Phrase, asks_about_speech

_WORTH_A_LOOK = 0.2  # a picture's score, from which speech gives way to it
_MOST_LOOSE_GUESSES = 2


@dataclass(frozen=True)
class SpeechHit(Hit):
    by_meaning: bool = False
    gives_way: bool = False
    """The sentence describes something seen."""


def hits(footage: Footage, plan: QueryPlan, wanted: int) -> list[Hit]:
    """For a description of something seen, only its exact words keep their score.

    Other matches follow the picture's. What is only like it is a guess, unless the picture of
    that recording has nothing to offer.
    """
    scorer, kept, guesses = WindowScorer(footage, plan), [], 0

    @cache
    def pictured(recording: Recording) -> float:
        best = (hit.score for w in scorer.windows(recording) for hit in scorer.rough(w).hits[:1])
        return next((score for score in best if score >= _WORTH_A_LOOK), 0)

    for hit in footage.said(plan.asked.text, plan.asked.all) if plan.asked.text else ():
        if isinstance(hit, SpeechHit) and hit.gives_way and hit.score <= BEST_SCORE:
            score = min(hit.score, MATCH_SCORE)
            if hit.by_meaning and score == MATCH_SCORE and pictured(hit.recording):
                score = round(min(pictured(hit.recording), MATCH_SCORE) - 1e-4, 6)
            guesses += (is_guess := score < min(plan.query.min_score, MATCH_SCORE))
            if is_guess and guesses > _MOST_LOOSE_GUESSES:
                continue
            hit = replace(hit, score=score)
        kept.append(hit)
    return sorted(kept, key=by_score)


def speech_hits(
    by_words: Iterable[Moment],
    by_meaning: Iterable[Moment],
    meaning: Meaning | None,
    recording_of: Callable[[str], Recording | None],
) -> Iterator[Hit]:
    """Best first, as each list is. Where both find a place, the better stands."""

    def as_hits(moments: Iterable[Moment], meant: bool) -> Iterator[SpeechHit]:
        for moment in moments:
            if recording := recording_of(moment.video):
                hit = SpeechHit.of(recording, moment)
                yield replace(hit, by_meaning=meant, gives_way=bool(meaning and meaning.is_seen))

    def is_found_both_ways(hit: SpeechHit, kept: SpeechHit) -> bool:
        return hit.by_meaning != kept.by_meaning and shared(hit, kept) > SAME_SHARE

    merged = heapq.merge(as_hits(by_words, False), as_hits(by_meaning, True), key=by_score)
    return distinct(merged, is_found_both_ways, lambda hit: hit.recording.digest)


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
                        passages = Passages.embed(encoder, digest, self._cues, advance)
                    self._passages[encoder.id] = passages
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
