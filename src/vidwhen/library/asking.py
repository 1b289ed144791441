"""A query as the two things that search needs: a vector to shortlist by, and a localizer."""

import math
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from vidwhen.core.video import VideoFeatures
from vidwhen.encoders.base import Encoder
from vidwhen.localize.base import Localizer, ScoredSpan
from vidwhen.localize.zero_shot.boundaries import Floats
from vidwhen.localize.zero_shot.localizer import Vector
from vidwhen.localize.zero_shot.query_bank import query_bank
from vidwhen.localize.zero_shot.relevance import RelevanceScorer
from vidwhen.search.by_example import find_alike

_SURE = 1e-6
# The more footage, the likelier a chance resemblance. On the training reels, the best cut-off rose
# by about this much for each e-fold of footage. It is capped, or nothing in an archive would match.
_DOUBT, _MOST_DOUBT, _UNDOUBTED_SECONDS = 0.5, 1.0, 240.0


@dataclass(frozen=True)
class Asking:
    probe: Vector
    locate: Callable[[VideoFeatures, int], list[ScoredSpan]]


def for_sentence(sentence: str, encoder: Encoder, localizer: Localizer) -> Asking:
    probe = RelevanceScorer(encoder.embed_text(sentence), query_bank(encoder)).probe()
    return Asking(probe, lambda video, top: localizer(video)(sentence, top))


def for_example(example: Vector, encoder: Encoder) -> Asking:
    return Asking(example, lambda video, top: find_alike(video, example, query_bank(encoder), top))


def excluding(asking: Asking, phrase: str, sentence: str | None, encoder: Encoder) -> Asking:
    """Drops the spans that show `phrase`."""
    unwanted = encoder.embed_text(phrase)
    relevance, overlap = RelevanceScorer(unwanted, query_bank(encoder)), 0.0
    if sentence:
        # Any car looks somewhat like "a red car". That much does not count against it.
        centre = query_bank(encoder).mean(axis=0)
        a, b = encoder.embed_text(sentence) - centre, unwanted - centre
        overlap = max(float(a @ b / np.linalg.norm(a) / np.linalg.norm(b)), 0)

    def locate(video: VideoFeatures, top: int) -> list[ScoredSpan]:
        found = asking.locate(video, top)
        logits: Floats = relevance.logits(video, [(span.start, span.end) for span in found])
        return [
            span
            for span, logit in zip(found, logits, strict=True)
            if logit <= overlap * max(_logit(span.score), 0)
        ]

    return Asking(asking.probe, locate)


def doubting(asking: Asking, seconds: float) -> Asking:
    """Asks more of a match among `seconds` of footage than `find` does in one short video."""
    doubt = min(_DOUBT * math.log(max(seconds / _UNDOUBTED_SECONDS, 1)), _MOST_DOUBT)

    def lowered(score: float) -> float:
        return score / (score + (1 - score) * math.exp(doubt))

    def locate(video: VideoFeatures, top: int) -> list[ScoredSpan]:
        return [ScoredSpan(f.start, f.end, lowered(f.score)) for f in asking.locate(video, top)]

    return Asking(asking.probe, locate)


def _logit(score: float) -> float:
    return math.log((score + _SURE) / (1 - score + _SURE))
