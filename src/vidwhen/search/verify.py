"""A re-ranker: a vision-language model looks at the hits that are about to be shown."""

import itertools
import math
import statistics
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from vidwhen.core.errors import warn
from vidwhen.core.spans import MATCH_SCORE
from vidwhen.encoders.base import Embedding, Encoder
from vidwhen.search.footage import Footage
from vidwhen.search.hit import PICTURE, Hit, by_score
from vidwhen.search.plan import QueryPlan
from vidwhen.verifier.frames import Frame, Unreadable
from vidwhen.verifier.load import load_verifier

RERANKED = 5
"""This many hits are checked and change places, however few are asked for."""

_FRAMES_OF_THE_BEST = 2  # and one of every other hit: six frames fit six seconds on two cores
_SURE = 1e-4


@dataclass(frozen=True)
class Blend:
    """A verified score's log-odds, as a weighted sum. benchmarks/fit_blend.py fits it."""

    constant: float
    search: float
    verifier: float

    def score(self, unverified: float, log_odds: float) -> float:
        logit = self.constant + self.search * logit_of(unverified) + self.verifier * log_odds
        return round(0.5 + 0.5 * math.tanh(logit / 2), 6)


BLEND = Blend(constant=0.19, search=0.53, verifier=0.74)


def logit_of(score: float) -> float:
    return math.log((score + _SURE) / (1 - score + _SURE))


def rerank(hits: Iterator[Hit], footage: Footage, plan: QueryPlan, wanted: int) -> Iterator[Hit]:
    sentence, encoder = plan.query.text, plan.encoder
    if not (plan.query.verify and sentence and encoder):
        yield from hits
        return
    batch = list(itertools.islice(hits, None if plan.query.all else max(wanted, RERANKED)))
    checked = list(map(_rescored, batch, log_odds(batch, footage, encoder, sentence)))
    yield from sorted(checked[:RERANKED], key=by_score) + checked[RERANKED:]
    for hit in hits:
        yield _rescored(hit, *log_odds([hit], footage, encoder, sentence, frames_of_the_first=1))


def log_odds(
    hits: Sequence[Hit],
    footage: Footage,
    encoder: Encoder,
    sentence: str,
    frames_of_the_first: int = _FRAMES_OF_THE_BEST,
) -> list[float | None]:
    """The verifier's. None where it has nothing to look at."""
    embedding = encoder.embed_text(sentence)
    by_hit = [
        _frames(hit, footage, embedding, 1 if rank else frames_of_the_first)
        for rank, hit in enumerate(hits)
    ]
    frames, answers = list(dict.fromkeys(itertools.chain(*by_hit))), {}
    if frames:  # or nothing is downloaded
        verifier = load_verifier(encoder.info.precision, footage.progress)
        with footage.progress("Verifying", len(frames)) as advance:
            for frame, answer in zip(frames, verifier.log_odds(frames, sentence), strict=True):
                if isinstance(answer, Unreadable):
                    warn(f"{answer} Until then, its moments are unchecked.")
                else:
                    answers[frame] = answer
                advance(1)
    seen = [[answers[frame] for frame in shown if frame in answers] for shown in by_hit]
    return [statistics.fmean(odds) if odds else None for odds in seen]


def _frames(hit: Hit, footage: Footage, sentence: Embedding, most: int) -> list[Frame]:
    """Its keyframes that fit best, which other sentences will share, or else its middle."""
    if hit.matched != PICTURE or hit.recording.missing:
        return []
    times = []
    for features in footage.features(hit.recording, hit.span)[:1]:
        ranked = features.times[np.argsort(-(features.vectors @ sentence), kind="stable")]
        times = [time for time in ranked.tolist() if hit.start <= time < hit.end]
    middle = round((hit.start + hit.end) / 2, 2)
    return [Frame(hit.recording, time, footage.region) for time in times[:most] or [middle]]


def _rescored(hit: Hit, log_odds: float | None) -> Hit:
    if log_odds is None:
        return hit
    score = BLEND.score(hit.score, log_odds)
    overruled = log_odds > 0 and score >= MATCH_SCORE  # it saw what the encoder took to be missing
    return replace(hit, score=score, verified=True, lacks=() if overruled else hit.lacks)
