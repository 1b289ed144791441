"""Matching a sentence to what is said by its meaning. benchmarks/speech_meaning.py tries it."""

import math
import tomllib
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from importlib import resources
from typing import TYPE_CHECKING, Self

import numpy as np

from vidwhen.core.files import cache_home
from vidwhen.core.progress import Advance
from vidwhen.core.spans import MATCH_SCORE, Moment
from vidwhen.speech.cues import Cue
from vidwhen.speech.embedding import BATCH, Vectors, embed_cached, embed_passages
from vidwhen.speech.passages import PAUSE_SECONDS, joined, passages_of
from vidwhen.speech.text_match import asks_about_speech, said_part, shared_words

if TYPE_CHECKING:
    from vidwhen.encoders.sentences.encoder import SentenceEncoder

SHORTLIST = 192
"""How many of the nearest passages are judged, unless every match is asked for."""

BEST_SCORE = 0.79
"""Just under that of the least exact phrase, a word of two letters."""

_TOPIC_PIECES, _SENTENCE_PIECES = 4, 12
# The similarity that makes a match, for a short topic and for a whole sentence. It is higher for
# a description of something seen, and among more passages, where chance resemblances are likelier.
_TOPIC_LINE, _SENTENCE_LINE, _SEEN_EXTRA = 0.315, 0.46, 0.1
_AN_E_FOLD, _MOST_EXTRA, _FEW_PASSAGES = 0.03, 0.09, 100
_SHARED_WORDS = 0.5  # what they add to a whole sentence's similarity, at most
_SEEN_FROM = -0.06
_LONGEST = 60.0  # seconds of passages that are joined
_AS_GOOD = 0.02  # a longer passage within this of the best is given in its place
_GUESS_MARGIN, _MOST_GUESSES = -0.12, 3

_backgrounds: dict[str, list[Vectors]] = {}


@dataclass(frozen=True)
class Passages:
    """Some passages, each with its recording's digest and its embedding."""

    digests: Sequence[str] = ()
    cues: Sequence[Cue] = ()
    vectors: Sequence[Vectors] = ()

    @classmethod
    def embed(
        cls, encoder: "SentenceEncoder", digest: str, cues: Sequence[Cue], advance: Advance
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
            [digest for own in several for digest in own.digests],
            [cue for own in several for cue in own.cues],
            [vector for own in several for vector in own.vectors],
        )


class Meaning:
    """What a sentence means, or the part of it that is said: "rent", of `he talks about rent`."""

    def __init__(self, encoder: "SentenceEncoder", sentence: str) -> None:
        self._text = said_part(sentence) or sentence
        (vector,), (topic, said, seen) = encoder.embed([self._text]), _background(encoder)
        direction = seen - (topic + said) / 2
        self.is_seen = not said_part(sentence) and bool(
            vector @ direction > _SEEN_FROM * np.linalg.norm(direction)
        )
        """Whether it reads like a description of a picture."""
        self._asks = asks_about_speech(sentence)
        pieces = len(encoder.token_ids(self._text)) - 2
        self._whole = float(np.interp(pieces, (_TOPIC_PIECES, _SENTENCE_PIECES), (0, 1)))
        self._slack = _SHARED_WORDS * self._whole / 3
        # All short texts are alike, so "Yes." would be near to every topic.
        vector = vector - (1 - self._whole) * topic - self._whole * said
        self.vector: Vectors = vector / np.linalg.norm(vector)
        """Passages are ranked by their product with this."""

    def line(self, among: int) -> float:
        """The similarity that makes a match, among that many passages."""
        more = min(_AN_E_FOLD * math.log(max(among / _FEW_PASSAGES, 1)), _MOST_EXTRA)
        own = _TOPIC_LINE + self._whole * (_SENTENCE_LINE - _TOPIC_LINE)
        return own + more + _SEEN_EXTRA * self.is_seen

    def may_match(self, passages: Passages, among: int) -> bool:
        """Whether any would be a match with a third of its words shared."""
        least = self.line(among) - self._slack
        return any(vector @ self.vector >= least for vector in passages.vectors)

    def moments(self, passages: Passages, among: int, *, every: bool = False) -> list[Moment]:
        """The matches, or else a few guesses: best first, and none overlapping.

        `passages` are the nearest of `among`, or all of them. A moment's `video` is a digest.
        """
        if not passages.cues:
            return []
        margins = np.array(passages.vectors) @ self.vector - self.line(among)
        count = max(SHORTLIST, int((margins >= -self._slack).sum()) * every)
        nearest = np.argsort(-margins, kind="stable")[:count].tolist()
        if self._whole:
            shared = shared_words(self._text, [passages.cues[n].text for n in nearest])
            margins[nearest] += _SHARED_WORDS * self._whole * np.array(shared, np.float32)
        judged = [(float(margins[n]), passages.digests[n], passages.cues[n]) for n in nearest]
        judged.sort(key=lambda entry: (-round(entry[0], 5), *entry[1:]))
        if judged[0][0] >= 0:
            matches = [entry for entry in judged if entry[0] >= 0]
            return _distinct(matches, whole_talk=self._whole < 0.5)
        guesses = [entry for entry in judged if self._asks or entry[0] > _GUESS_MARGIN]
        return _distinct(guesses, whole_talk=False)[:_MOST_GUESSES]


def _distinct(judged: Sequence[tuple[float, str, Cue]], *, whole_talk: bool) -> list[Moment]:
    """With `whole_talk`, each is as much of the talk as is on the subject."""
    margins, taken = defaultdict[str, list[float]](list), defaultdict[str, list[Cue]](list)
    for place, (margin, digest, cue) in enumerate(judged):
        if _overlaps(cue, own := taken[digest]):
            continue
        for other_margin, other_digest, other in judged[place + 1 : place + SHORTLIST]:
            if not whole_talk or other_margin < margin - _AS_GOOD:
                break
            holds = other.start <= cue.start and cue.end <= other.end and cue.text in other.text
            if other_digest == digest and holds and not _overlaps(other, own):
                cue = other
        own.append(cue)
        margins[digest].append(margin)
    moments = [
        Moment(digest, cue.start, cue.end, _score(margin), "speech", cue.text)
        for digest, own in taken.items()
        for cue, margin in _joined(sorted(zip(own, margins[digest], strict=True)), whole_talk)
    ]
    return sorted(moments, key=lambda moment: -moment.score)


def _joined(judged: list[tuple[Cue, float]], wanted: bool) -> list[tuple[Cue, float]]:
    """Passages that follow one another are one, with the better margin."""
    talks = judged[:1]
    for cue, margin in judged[1:]:
        last, best = talks[-1]
        if wanted and cue.start <= last.end + PAUSE_SECONDS and cue.end - last.start <= _LONGEST:
            talks[-1] = joined(last, cue), max(best, margin)
        else:
            talks.append((cue, margin))
    return talks


def _overlaps(cue: Cue, others: Sequence[Cue]) -> bool:
    return any(overlap_much((cue.start, cue.end), (other.start, other.end)) for other in others)


def overlap_much(first: tuple[float, float], second: tuple[float, float]) -> bool:
    """Neighbouring subtitles may overlap a little."""
    shared = min(first[1], second[1]) - max(first[0], second[0])
    return shared > min(first[1] - first[0], second[1] - second[0]) / 5


def _score(margin: float) -> float:
    if margin < 0:
        return round(min(MATCH_SCORE / (1 - 30 * margin), MATCH_SCORE - 1e-4), 4)
    return round(MATCH_SCORE + (BEST_SCORE - MATCH_SCORE) * margin / (margin + 0.08), 4)


def _background(encoder: "SentenceEncoder") -> list[Vectors]:
    """The mean embeddings of topics, of what is said and of what is seen."""
    if encoder.id not in _backgrounds:
        text = resources.files(__package__).joinpath("background-1.toml").read_text("utf-8")
        lists, folder = tomllib.loads(text), cache_home() / "encoders" / "banks"
        own = [embed_cached(encoder, lists[kind], folder) for kind in ("topics", "said", "seen")]
        _backgrounds[encoder.id] = [vectors.mean(axis=0) for vectors in own]
    return _backgrounds[encoder.id]
