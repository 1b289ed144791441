"""Fit how --verify blends the search's score with the verifier's, on a sample of the tuning sets.

It takes about 20 minutes of one core. Answers are cached, so it carries on if it is stopped.
"""

import random

import numpy as np
from scipy.optimize import minimize

from benchmarks import verdict_sets
from vidwhen.core.progress import silent
from vidwhen.encoders.load import load_encoder
from vidwhen.features.encoded import encode_video
from vidwhen.features.quality import quality_named
from vidwhen.search.options import choose_models
from vidwhen.search.pipeline import candidates
from vidwhen.search.plan import QueryPlan
from vidwhen.search.query import Query
from vidwhen.search.verify import Blend, log_odds, logit_of
from vidwhen.search.video import VideoFootage

CASES_A_SET = 44
# Each of these is taken whole and counts as much as all other sets together. Actions are what the
# verifier is for. The search's own score was fitted to the others, where it seems to need no help.
WHOLE = ("home video", "near misses")


def terms(case, encoder, models):
    """Of the best hit alone, which gives much the same weights as all five at a third the cost."""
    video = encode_video(case.video, encoder, quality_named(None), *case.span)
    footage = VideoFootage(video.recording, video.features)
    hit = next(candidates(footage, QueryPlan(Query(case.text), models)))
    return 1, logit_of(hit.score), *log_odds([hit], footage, encoder, case.text)


def fit(rows, present, sets):
    """Logistic regression. Present and absent count alike, and a set by the root of its size."""
    rows, present, sets = map(np.array, (rows, present, sets))
    same_set = sets[:, None] == sets
    shares = np.sqrt(same_set.sum(axis=1)) / (same_set & (present[:, None] == present)).sum(axis=1)
    for part in (*(sets == name for name in WHOLE), ~np.isin(sets, WHOLE)):
        shares[part] /= shares[part].sum()

    def loss(weights):
        return shares @ np.logaddexp(0, np.where(present, -1, 1) * (rows @ weights))

    return Blend(*minimize(loss, np.zeros(3)).x.round(2).tolist())


if __name__ == "__main__":
    encoder, sample = load_encoder(), []
    models = choose_models(None, encoder, quality_named(None), None, silent)
    for name, cases in verdict_sets.tuning_with_near_misses().items():
        count = len(cases) if name in WHOLE else min(len(cases), CASES_A_SET)
        chosen = sorted(random.Random(0).sample(cases, count))
        sample += [(terms(case, encoder, models), case.present, name) for case in chosen]
    print(fit(*zip(*sample, strict=True)))
