"""A re-ranker: the second model looks at the hits that are about to be shown."""

import itertools
import json
import math
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np

from vidwhen.core.boxes import Box
from vidwhen.core.errors import warn
from vidwhen.core.spans import MATCH_SCORE, Span
from vidwhen.core.video import CHUNK_SECONDS, Recording
from vidwhen.encoders.base import Embedding
from vidwhen.encoders.gemma.cached import QUERY, embed_cached, unit
from vidwhen.encoders.gemma.load import load_text_tower
from vidwhen.localize.zero_shot.params import Weights, weigh
from vidwhen.localize.zero_shot.query_bank import bank_sentences
from vidwhen.search.footage import Footage
from vidwhen.search.hit import PICTURE, Hit, by_score
from vidwhen.search.plan import QueryPlan
from vidwhen.search.second_look import GRID_SECONDS, Unreadable, View, embed_views

RERANKED = 5
"""This many hits are checked and change places, however few are asked for."""
BLENDS = Path(__file__).with_name("blends.json")
"""A logistic regression for each sort of hit. benchmarks/fit_blend.py writes them."""

_VIEWS = {"shot": 2, "take": 3, "track": 2}
_SURE, _LOOK_SPREAD = 1e-3, 0.1


class Look(NamedTuple):
    """What a hit's verified score is made from."""

    sort: str
    features: dict[str, float]


def rerank(hits: Iterator[Hit], footage: Footage, plan: QueryPlan, wanted: int) -> Iterator[Hit]:
    if not (plan.query.verify and plan.query.text and plan.encoder):
        yield from hits
        return
    looker = Looker(footage, plan)
    batch = list(itertools.islice(hits, None if plan.query.all else max(wanted, RERANKED)))
    checked = list(map(rescored, batch, looker.looks(batch)))
    yield from sorted(checked[:RERANKED], key=by_score) + checked[RERANKED:]
    for hit in hits:
        yield rescored(hit, *looker.looks([hit]))


class Looker:
    """For one query, whose hits it must be given best first."""

    def __init__(self, footage: Footage, plan: QueryPlan) -> None:
        self._footage, self._plan = footage, plan
        self._best: dict[tuple[str, str], Span] = {}
        self._sentence = cache(self._embed)

    def looks(self, hits: Sequence[Hit]) -> list[Look | None]:
        """None where there is nothing to look at."""
        chosen, wanted = list(map(self._views, hits)), defaultdict[Recording, list[View]](list)
        for hit, (_, views) in zip(hits, chosen, strict=True):
            wanted[hit.recording] += views
        seen = {recording: self._seen(recording, views) for recording, views in wanted.items()}
        return [
            self._look(
                hit, sort, [seen[hit.recording][v] for v in views if v in seen[hit.recording]]
            )
            for hit, (sort, views) in zip(hits, chosen, strict=True)
        ]

    def _seen(self, recording: Recording, views: list[View]) -> dict[View, Embedding]:
        footage = self._footage
        try:  # with no view, nothing is downloaded
            return embed_views(recording, views, footage.region, footage.progress) if views else {}
        except Unreadable as error:
            warn(f"{error} Until then, its moments are unchecked.")
            return {}

    def _look(self, hit: Hit, sort: str, vectors: list[Embedding]) -> Look | None:
        if not vectors:
            return None
        logit = math.log((hit.score + _SURE) / (1 - hit.score + _SURE))
        fit = float(np.max(np.array(vectors) @ self._sentence(sort))) / _LOOK_SPREAD
        # All of a take looks much alike, so a good look alone makes no second occurrence.
        later = self._best.setdefault((hit.recording.digest, sort), hit.span) != hit.span
        return Look(sort, {"constant": 1, "search": logit, "look": fit, "later": later})

    def _embed(self, sort: str) -> Embedding:
        """What sets the sentence apart from everyday ones. A crop shows only its thing's looks."""
        things, tower = self._plan.things, load_text_tower(self._footage.progress)
        sentence = things.looks if things and sort == "track" else self._plan.query.text
        bank = embed_cached(tower, [QUERY + text for text in bank_sentences()])
        return unit(tower.embed([f"{QUERY}{sentence}"])[0] - bank.mean(axis=0))

    def _views(self, hit: Hit) -> tuple[str, list[View]]:
        """Its sort, and views that other sentences are likely to share."""
        plan, middle = self._plan, round((hit.start + hit.end) / 2, 2)
        is_absence = plan.negation and plan.negation.absent
        if hit.matched != PICTURE or hit.recording.missing or hit.unseen or is_absence:
            return "", []
        if (thing := hit.thing) and plan.things and plan.things.looks:
            crops = zip(thing.crop_times.tolist(), thing.crop_boxes.tolist(), strict=True)
            views = [View(time, Box(*box)) for time, box in crops if hit.start <= time < hit.end]
            return "track", views[: _VIEWS["track"]] or [View(middle, thing.box_at(middle))]
        around = max(hit.start - CHUNK_SECONDS, 0), hit.end + CHUNK_SECONDS
        near = self._footage.features(hit.recording, around)
        if any(a <= middle < b for features in near for a, b in plan.takes(features)):
            if plan.is_told_by_order:
                return "", []
            first, last = (time / GRID_SECONDS - 0.5 for time in hit.span)
            steps = np.linspace(math.ceil(first), math.floor(last), _VIEWS["take"]).round()
            times = GRID_SECONDS * (np.unique(steps) + 0.5).clip(0.5)
            return "take", [View(time, of_movement=True) for time in times.tolist()]
        assert plan.encoder and plan.query.text
        sentence, keyframes = plan.encoder.embed_text(plan.query.text), list[float]()
        for features in near:
            ranked = features.times[np.argsort(-(features.vectors @ sentence), kind="stable")]
            keyframes += [time for time in ranked.tolist() if hit.start <= time < hit.end]
        return "shot", [View(time) for time in keyframes[: _VIEWS["shot"]] or [middle]]


def rescored(hit: Hit, look: Look | None) -> Hit:
    if look is None:
        return hit
    logit = float(weigh(look.features, _blends()[look.sort]))
    score = round(0.5 + 0.5 * math.tanh(logit / 2), 6)
    overruled = hit.score < MATCH_SCORE <= score  # it saw what the encoder took to be missing
    return replace(hit, score=score, verified=True, lacks=() if overruled else hit.lacks)


@cache
def _blends() -> dict[str, Weights]:
    return dict(json.loads(BLENDS.read_bytes()))
