"""A query as the two things that search needs: a vector to shortlist by, and a localizer."""

import math
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from vidwhen.core.video import VideoFeatures
from vidwhen.encoders.siglip import Encoder
from vidwhen.localize.boundaries import Floats
from vidwhen.localize.likeness import find_alike
from vidwhen.localize.localizer import Found, Localizer
from vidwhen.localize.presence import Presence
from vidwhen.localize.training_free import Vector

_SURE = 1e-6
# The more footage, the likelier a chance resemblance. On the training reels, the best cut-off rose
# by about this much for each e-fold of footage. It is capped, or nothing in an archive would match.
_DOUBT, _MOST_DOUBT, _UNDOUBTED_SECONDS = 0.5, 1.0, 240.0


@dataclass(frozen=True)
class Asking:
    probe: Vector
    locate: Callable[[VideoFeatures, int], list[Found]]


def for_sentence(sentence: str, encoder: Encoder, localizer: Localizer) -> Asking:
    probe = Presence(encoder.encode_text(sentence), encoder.bank).probe()
    return Asking(probe, lambda video, top: localizer(video)(sentence, top))


def for_example(example: Vector, encoder: Encoder) -> Asking:
    return Asking(example, lambda video, top: find_alike(video, example, encoder.bank, top))


def excluding(asking: Asking, phrase: str, sentence: str | None, encoder: Encoder) -> Asking:
    """Drops the spans that show `phrase`."""
    unwanted = encoder.encode_text(phrase)
    presence, overlap = Presence(unwanted, encoder.bank), 0.0
    if sentence:
        # Any car looks somewhat like "a red car". That much does not count against it.
        centre = encoder.bank.mean(axis=0)
        a, b = encoder.encode_text(sentence) - centre, unwanted - centre
        overlap = max(float(a @ b / np.linalg.norm(a) / np.linalg.norm(b)), 0)

    def locate(video: VideoFeatures, top: int) -> list[Found]:
        found = asking.locate(video, top)
        logits: Floats = presence.logits(video, [(span.start, span.end) for span in found])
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

    def locate(video: VideoFeatures, top: int) -> list[Found]:
        return [Found(f.start, f.end, lowered(f.score)) for f in asking.locate(video, top)]

    return Asking(asking.probe, locate)


def _logit(score: float) -> float:
    return math.log((score + _SURE) / (1 - score + _SURE))
