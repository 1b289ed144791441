"""Whether a span shows a sentence at all: the score behind "not here"."""

import itertools
import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import TypeVar

import numpy as np
from numpy.typing import NDArray

from vidwhen.core.numeric import Floats, sigmoid
from vidwhen.core.spans import Span
from vidwhen.core.video import VideoFeatures
from vidwhen.encoders.base import Embedding
from vidwhen.localize.zero_shot.detectors import Evidence, PartDetectors
from vidwhen.localize.zero_shot.params import ScorerParams, weigh
from vidwhen.text.words import split_words

_RIVALS = 20  # the bank's sentences that are most like the user's
_EXPLAINED_AWAY = 0.4
# The mean of the embeddings round a span is shorter the more they differ. In the training sets its
# length is at most 0.86 in edited footage, and at least 0.90 in single takes.
_CONTEXT_SECONDS, _ONE_SCENE, _ONE_SCENE_SPREAD = 30, 0.87, 0.01
# Of edited footage, people also describe what is only heard, or is off screen or drawn. There a
# veto by anything but a being or a vehicle ranked the training reels worse.
_MORE_DOUBT_IF_EDITED = {"subject": 1.5, "object": 8.0, "person": 8.0, "gender": 8.0}
_SEEN, _MISSING = -1.0, -3.0  # a part's logit, above and below which people are told of it
_MOST_VETOES_IN_A_ROW = 8

T = TypeVar("T")


@dataclass(frozen=True)
class Judgement:
    """How well one span shows the sentence, and which of the things that it names."""

    logit: float
    vetoed: bool = False
    """Whether a part is so plainly missing that the span should go after the others."""
    shows: tuple[str, ...] = ()
    lacks: tuple[str, ...] = ()
    rough: bool = False


class RelevanceScorer:
    """Measures a span's own frames against the query bank and the vocabulary.

    The footage round it only tells whether this is a single take, and is never compared with the
    sentence. That keeps scores comparable between videos, and lets a video match from end to end.
    """

    def __init__(
        self, sentence: str, embedding: Embedding, bank: NDArray[np.float32], params: ScorerParams
    ) -> None:
        self.embedding, self._bank, self._params = embedding, bank, params
        self._centred = embedding - bank.mean(axis=0)
        self._rivals = np.argsort(-(bank @ embedding))[:_RIVALS]
        self._brevity = 1 / max(len(split_words(sentence)), 1)
        self._detectors = PartDetectors(sentence, params.vocabulary) if params.vocabulary else None

    @property
    def names_one_thing(self) -> bool:
        """Whether the sentence is no more than "a dog", or "people"."""
        return bool(self._detectors and self._detectors.parts.alone)

    @property
    def names_things(self) -> bool:
        return bool(self._detectors and self._detectors.parts.things)

    @property
    def names_person(self) -> bool:
        return bool(self._detectors and self._detectors.parts.person)

    @property
    def names_only_people(self) -> bool:
        """People are in most of the bank's sentences, which would explain them away."""
        return self.names_one_thing and self.names_person

    def measure(
        self, video: VideoFeatures, span: Span, in_take: bool = False
    ) -> tuple[dict[str, float], list[Evidence]]:
        """The features of the whole sentence, and the evidence for each of its parts.

        `in_take` says that the footage is known to be continuous.
        """
        shown = video.between(*span)
        pooled = shown.pooled()
        to_bank = self._bank @ pooled
        features = {
            "constant": 1,
            "brevity": self._brevity,  # the fewer the words, the lower a true match's similarity
            "pooled_similarity": float(pooled @ self.embedding),
            "centred_peak": (shown.vectors @ self._centred).max(),
            "rival_similarity": to_bank[self._rivals].mean(),
            "bank_spread": to_bank.std(),
            "best_of_bank": to_bank.max(),
        }
        if self._detectors is None:
            return features, []
        take = 1.0 if in_take else _single_take(video, span)
        evidence = self._detectors.evidence(shown, take)
        features |= self._detectors.features(pooled, evidence)
        # A mixture of two experts. In edited footage, a sentence must beat the bank's sentences
        # that are like it. In a single take those all fit, and its own things and actions decide.
        for name, value in list(features.items()):
            features[f"take_{name}"], features[f"edited_{name}"] = take * value, (1 - take) * value
        return features, evidence

    def best_frame(self, video: VideoFeatures) -> float:
        """Its cosine with what sets the sentence apart from the bank's."""
        return float((video.vectors @ self._centred).max() / np.linalg.norm(self._centred))

    def judge(self, video: VideoFeatures, span: Span, in_take: bool = False) -> Judgement:
        return self.weigh(*self.measure(video, span, in_take), self._params)

    def weigh(
        self, features: dict[str, float], evidence: list[Evidence], params: ScorerParams
    ) -> Judgement:
        """A sentence scores little higher than its weakest part."""
        ceiling, logits = math.inf, dict[str, float]()
        for part in evidence:
            slope, midpoint, doubt = params.detectors[part.detector]
            doubt += _MORE_DOUBT_IF_EDITED[part.detector] * features["edited_constant"]
            logit = slope * float(part.value - midpoint)
            ceiling = min(ceiling, logit if self.names_only_people else logit + doubt)
            # "A woman" stands for "a person" too, unless there is nobody.
            if part.detector == "gender":
                if logits["a person"] < _MISSING:
                    continue
                logit = min(logit, logits.pop("a person"))
            logits[part.name] = logit
        whole = math.inf if self.names_only_people else weigh(features, params.relevance)
        return Judgement(
            min(float(whole), ceiling),
            # In edited footage, the spans of a whole sentence are better left in their order.
            vetoed=ceiling < 0 and (self.names_one_thing or features["take_constant"] > 0.5),
            shows=tuple(name for name, logit in logits.items() if logit > _SEEN),
            lacks=tuple(name for name, logit in logits.items() if logit < _MISSING),
        )

    def query_vector(self) -> NDArray[np.float32]:
        """The vector whose product with a frame is nearest to that frame's logit."""
        if self._detectors and self.names_only_people:
            return np.asarray(self._detectors.person + self._detectors.gender)
        weights = {name.removeprefix("edited_"): w for name, w in self._params.relevance.items()}
        return np.asarray(
            weights["pooled_similarity"] * self.embedding
            + weights["centred_peak"] * self._centred
            + weights["rival_similarity"] * self._bank[self._rivals].mean(axis=0)
        )

    def logits(self, video: VideoFeatures, spans: Sequence[Span]) -> Floats:
        return np.array([self.judge(video, span).logit for span in spans])

    def scores(self, video: VideoFeatures, spans: Sequence[Span]) -> list[float]:
        return ranked_scores(self.logits(video, spans))


def _single_take(video: VideoFeatures, span: Span) -> float:
    """From 0, where the scene keeps changing round a span, to 1, where it stays the same."""
    first, last = video.edges[[0, -1]]
    near = video.between(
        max(span[0] - _CONTEXT_SECONDS, first), min(span[1] + _CONTEXT_SECONDS, last)
    )
    length = np.linalg.norm(np.average(near.vectors, axis=0, weights=np.diff(near.edges)))
    return float(sigmoid(np.asarray((length - _ONE_SCENE) / _ONE_SCENE_SPREAD)))


def vetoed_last(ranked: Iterator[tuple[T, Judgement]], top: int) -> list[tuple[T, Judgement]]:
    """Scores never rise down the list, so an empty room must not stand before a full one.

    The order does not depend on `top`.
    """
    passed, vetoed = list[tuple[T, Judgement]](), list[tuple[T, Judgement]]()
    in_a_row = 0
    for span, judgement in ranked:
        (vetoed if judgement.vetoed else passed).append((span, judgement))
        in_a_row = in_a_row + 1 if judgement.vetoed else 0
        if len(passed) == top or in_a_row == _MOST_VETOES_IN_A_ROW:
            break
    return list(itertools.islice(itertools.chain(passed, vetoed, ranked), top))


def ranked_scores(logits: Floats, explained: bool = True) -> list[float]:
    """For ranked spans. A later one never outscores an earlier, so their order stands.

    If `explained`, a far better match explains the sentence, and the rest count for less.
    """
    logits = logits - explained * _EXPLAINED_AWAY * np.maximum(logits[0] - logits, 0)
    return [float(score) for score in np.minimum.accumulate(sigmoid(logits))]
