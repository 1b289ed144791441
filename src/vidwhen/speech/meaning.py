"""Matching a sentence to what is said by its meaning. benchmarks/speech_meaning.py tries it."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np

from vidwhen.core.nms import distinct, shared
from vidwhen.core.progress import Advance
from vidwhen.core.spans import MATCH_SCORE, Moment
from vidwhen.encoders.gemma.cached import Vectors
from vidwhen.speech.cues import Cue
from vidwhen.speech.embedding import BATCH, SentenceEncoder, embed_passages
from vidwhen.speech.figures import Figures
from vidwhen.speech.passages import PAUSE_SECONDS, joined, passages_of
from vidwhen.speech.stemming import stems
from vidwhen.speech.text_match import SAME_SHARE, asks_about_speech, said_part

SHORTLIST = 192
"""How many of the nearest passages are judged, unless every match is asked for."""

BEST_SCORE = 0.79
"""Just under that of the least exact phrase, a word of two letters."""

_TOPIC_PIECES, _SENTENCE_PIECES = 4, 12
# The similarity that makes a match, for a short topic and for a whole sentence. It is higher for
# a description of something seen, and among more passages, where chance resemblances are likelier.
_TOPIC_LINE, _SENTENCE_LINE, _SEEN_EXTRA = 0.28, 0.335, 0.06
_AN_E_FOLD, _MOST_EXTRA, _FEW_PASSAGES = 0.02, 0.07, 50
_SEEN_FROM = -0.1
_LONGEST = 60.0  # seconds of passages that are joined
_GUESS_MARGIN, _MOST_GUESSES = -0.08, 3
_GOES_ON = -0.04  # the margin with which a passage beside a match is still on its topic
_OTHER_FIGURES = -0.05  # the best margin of a passage with another number or date


@dataclass(frozen=True)
class Passages:
    """Some passages, each with its recording's digest and its embedding."""

    digests: Sequence[str] = ()
    cues: Sequence[Cue] = ()
    vectors: Sequence[Vectors] = ()

    @classmethod
    def embed(
        cls, encoder: SentenceEncoder, digest: str, cues: Sequence[Cue], advance: Advance
    ) -> Self:
        """Those that a recording's cues make. `advance` counts cues."""
        passages, vectors = passages_of(cues), list[Vectors]()
        for first in range(0, len(passages), BATCH):
            batch = passages[first : first + BATCH]
            vectors.extend(embed_passages(encoder, digest, batch))
            advance(len(cues) * len(batch) / len(passages))
        return cls([digest] * len(passages), passages, vectors)

    @classmethod
    def join(cls, several: Sequence["Passages"]) -> Self:
        return cls(
            [digest for part in several for digest in part.digests],
            [cue for part in several for cue in part.cues],
            [vector for part in several for vector in part.vectors],
        )


class _Judged(NamedTuple):
    margin: float
    digest: str
    cue: Cue

    @property
    def start(self) -> float:
        return self.cue.start

    @property
    def end(self) -> float:
        return self.cue.end


class Meaning:
    """What a sentence means, or the part of it that is said: "rent", of `he talks about rent`."""

    def __init__(self, encoder: SentenceEncoder, sentence: str) -> None:
        text = said_part(sentence) or sentence
        pieces = len(encoder.tower.token_ids(text)) - 2
        self._whole = float(np.interp(pieces, (_TOPIC_PIECES, _SENTENCE_PIECES), (0, 1)))
        self._is_topic = self._whole < 0.5
        self.vector, leaning = encoder.sentence(text, is_topic=self._is_topic)
        """Passages are ranked by their product with `vector`."""
        self.is_seen = not said_part(sentence) and leaning > _SEEN_FROM
        """Whether it reads like a description of a picture."""
        self._asks, self._figures = asks_about_speech(sentence), Figures(stems([text])[0])

    def line(self, among: int) -> float:
        """The similarity that makes a match, among that many passages."""
        more = min(_AN_E_FOLD * math.log(max(among / _FEW_PASSAGES, 1)), _MOST_EXTRA)
        least = _TOPIC_LINE + self._whole * (_SENTENCE_LINE - _TOPIC_LINE)
        return least + more + _SEEN_EXTRA * self.is_seen

    def may_match(self, passages: Passages, among: int) -> bool:
        return any(vector @ self.vector >= self.line(among) for vector in passages.vectors)

    def moments(self, passages: Passages, among: int, *, every: bool = False) -> list[Moment]:
        """The matches, or else a few guesses: best first, and none overlapping.

        `passages` are the nearest of `among`, or all of them. A moment's `video` is a digest.
        """
        if not passages.cues:
            return []
        margins = np.array(passages.vectors) @ self.vector - self.line(among)
        count = max(SHORTLIST, int((margins >= 0).sum()) * every)
        nearest = np.argsort(-margins, kind="stable")[:count].tolist()
        texts = [passages.cues[n].text for n in nearest]
        for n, said in zip(nearest, stems(texts) if self._figures else (), strict=False):
            if self._figures.differ(said):
                margins[n] = min(margins[n], _OTHER_FIGURES)
        judged = [
            _Judged(float(margins[n]), passages.digests[n], passages.cues[n]) for n in nearest
        ]
        judged.sort(key=lambda entry: (-round(entry.margin, 5), entry.digest, entry.cue))
        if judged[0].margin < 0:
            guesses = [entry for entry in judged if self._asks or entry.margin > _GUESS_MARGIN]
            return _as_moments(_distinct(guesses)[:_MOST_GUESSES])
        matches = [entry for entry in judged if entry.margin >= 0]
        if not self._is_topic:
            return _as_moments(_distinct(matches))
        # Of a topic, a moment is as much of the talk as is on it.
        nearly = [entry for entry in judged if _GOES_ON <= entry.margin < 0]
        talks = _joined(_distinct([*matches, *nearly]))
        return _as_moments([talk for talk in talks if talk.margin >= 0])


def _distinct(ranked: Iterable[_Judged]) -> list[_Judged]:
    def same(first: _Judged, second: _Judged) -> bool:
        return shared(first, second) > SAME_SHARE

    return list(distinct(ranked, same, lambda entry: entry.digest))


def _joined(judged: list[_Judged]) -> list[_Judged]:
    """Passages that follow one another in a track are one, with the better margin."""
    talks: list[_Judged] = []
    for entry in sorted(judged, key=lambda entry: (entry.digest, entry.cue.track, entry.cue)):
        last = talks[-1] if talks else None
        if (
            last
            and (last.digest, last.cue.track) == (entry.digest, entry.cue.track)
            and entry.start <= last.end + PAUSE_SECONDS
            and entry.end - last.start <= _LONGEST
        ):
            margin = max(last.margin, entry.margin)
            talks[-1] = _Judged(margin, entry.digest, joined(last.cue, entry.cue))
        else:
            talks.append(entry)
    return talks


def _as_moments(judged: list[_Judged]) -> list[Moment]:
    moments = (
        Moment(digest, cue.start, cue.end, _score(margin), "speech", cue.text, speaker=cue.speaker)
        for margin, digest, cue in judged
    )
    return sorted(moments, key=lambda moment: -moment.score)


def _score(margin: float) -> float:
    if margin < 0:
        return round(min(MATCH_SCORE / (1 - 30 * margin), MATCH_SCORE - 1e-4), 4)
    return round(MATCH_SCORE + (BEST_SCORE - MATCH_SCORE) * margin / (margin + 0.08), 4)
