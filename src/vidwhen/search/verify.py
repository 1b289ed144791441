"""The verify stage: a vision-language model looks at the hits that are about to be shown."""

import math
import statistics
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import numpy as np

from vidwhen.core.errors import warn
from vidwhen.core.progress import Progress
from vidwhen.core.region import Region
from vidwhen.core.spans import MATCH_SCORE
from vidwhen.core.video import VideoFeatures
from vidwhen.encoders.base import Embedding, Encoder
from vidwhen.search.hit import Hit
from vidwhen.verifier.frames import Frame, Unreadable
from vidwhen.verifier.load import load_verifier

RERANKED = 5
"""This many hits are checked and re-ranked, however few are asked for."""

_FRAMES_OF_THE_BEST = 2  # and one of every other hit: six frames fit six seconds on two cores
_SURE = 1e-4

FeaturesOf = Callable[[Hit], VideoFeatures | None]
"""The segments of a hit's span."""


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


class Verification:
    """The stage, for hits whose features `encoder` made."""

    def __init__(
        self,
        encoder: Encoder,
        features_of: FeaturesOf,
        progress: Progress,
        region: Region | None = None,
    ) -> None:
        self._encoder, self._features_of, self._progress = encoder, features_of, progress
        self._region = region

    def page(self, hits: Sequence[Hit], ranks: slice, sentence: str) -> list[Hit]:
        """Those `ranks`, best first, of a ranking that is given up to `RERANKED` at least.

        Only the first few change pages, so that pages neither repeat nor skip a hit.
        """
        first = 0 if ranks.start < RERANKED else ranks.start
        answers = self.log_odds(hits[first:], sentence, first)
        checked = list(map(_rescored, hits[first:], answers))
        if first == 0:
            checked[:RERANKED] = _best_first(checked[:RERANKED])
        return _best_first(checked[ranks.start - first : ranks.stop - first])

    def log_odds(self, hits: Sequence[Hit], sentence: str, first: int = 0) -> list[float | None]:
        """The verifier's, for hits from rank `first` on. None where it has nothing to look at."""
        embedding = self._encoder.embed_text(sentence)
        by_hit = [
            self._frames(hit, embedding, 1 if rank else _FRAMES_OF_THE_BEST)
            for rank, hit in enumerate(hits, first)
        ]
        frames, answers = list(dict.fromkeys(frame for own in by_hit for frame in own)), {}
        if frames:  # or nothing is downloaded
            verifier = load_verifier(self._encoder.info.precision, self._progress)
            with self._progress("Verifying", len(frames)) as advance:
                for frame, answer in zip(frames, verifier.log_odds(frames, sentence), strict=True):
                    if isinstance(answer, Unreadable):
                        warn(f"{answer} Until then, its moments are unchecked.")
                    else:
                        answers[frame] = answer
                    advance(1)
        seen = [[answers[frame] for frame in own if frame in answers] for own in by_hit]
        return [statistics.fmean(own) if own else None for own in seen]

    def _frames(self, hit: Hit, sentence: Embedding, most: int) -> list[Frame]:
        """Its keyframes that fit best, which other sentences will share, or else its middle."""
        if hit.matched != "picture" or hit.recording.missing:
            return []
        times = []
        if features := self._features_of(hit):
            ranked = features.times[np.argsort(-(features.vectors @ sentence), kind="stable")]
            times = [time for time in ranked.tolist() if hit.start <= time < hit.end]
        middle = round((hit.start + hit.end) / 2, 2)
        return [Frame(hit.recording, time, self._region) for time in times[:most] or [middle]]


def _rescored(hit: Hit, log_odds: float | None) -> Hit:
    if log_odds is None:
        return hit
    score = BLEND.score(hit.score, log_odds)
    overruled = log_odds > 0 and score >= MATCH_SCORE  # it saw what the encoder took to be missing
    return replace(hit, score=score, verified=True, lacks=() if overruled else hit.lacks)


def _best_first(hits: list[Hit]) -> list[Hit]:
    return sorted(hits, key=lambda hit: -hit.score)
