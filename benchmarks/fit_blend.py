"""Fit how --verify blends the search's score with the second model's, and write the weights.

python -m benchmarks.fit_blend [SORT...]

Shots are fitted to the reels' val split, takes to the homes' train split, and tracks to the outdoor
cameras. It takes about 15 minutes of one core. Views are cached, so it carries on if it is stopped.
"""

import itertools
import json
import random
import sys
from collections import Counter
from functools import lru_cache

import numpy as np

from benchmarks import verdict_sets
from benchmarks.accuracy import auc, questions
from benchmarks.common import DATA
from benchmarks.fitting.spans import best_iou
from benchmarks.fitting.take_sets import read_cases
from benchmarks.fitting.takes import logistic
from vidwhen.core.progress import silent
from vidwhen.encoders.load import load_encoder
from vidwhen.features.encoded import encode_video
from vidwhen.features.quality import quality_named
from vidwhen.search.options import choose_models
from vidwhen.search.pipeline import candidates
from vidwhen.search.plan import QueryPlan
from vidwhen.search.query import Query
from vidwhen.search.verify import BLENDS, Looker
from vidwhen.search.video import VideoFootage

FEATURES = ("constant", "search", "look", "later")
CASES_A_SET, LATER_HITS = 60, 2
WHOLE = ("home video", "near misses", "labelled")
"""Each of these is taken whole, and counts three times."""


def labelled(table):
    files = {path.stem: path for path in (DATA / table).parent.rglob("*.mp4")}
    return [(files[case.stem], case.text, case.spans) for case in read_cases(DATA / table)]


def cases_of(sort):
    """Sets of verdicts' cases, and (file, sentence, true spans)."""
    if sort == "track":
        examples, files, cases = questions("outdoor")
        return {"outdoor": cases}, [
            (f, e.text, e.spans) for f, e in zip(files, examples, strict=True)
        ]
    folder, table = ("val", "reels/val.csv") if sort == "shot" else ("videos", "takes/train.csv")
    sets = {}
    for name, cases in verdict_sets.tuning_for_takes().items():
        cases = [c for c in cases if c.video.parent.name == folder and c.span == (0, np.inf)]
        if len({case.present for case in cases}) == 2:
            most = len(cases) if name in (*WHOLE, "reels: captions") else CASES_A_SET
            sets[name] = sorted(random.Random(0).sample(cases, min(most, len(cases))))
    return sets, labelled(table)


@lru_cache(64)
def footage_of(path):
    video = encode_video(path, load_encoder(), quality_named(None))
    return VideoFootage(video.recording, video.features)


def looks(path, text, count, models):
    footage, plan = footage_of(path), QueryPlan(Query(text), models, refuses=False)
    hits = list(itertools.islice(candidates(footage, plan, count), count))
    return list(zip(hits, Looker(footage, plan).looks(hits), strict=True))


def rows_of(sort, models):
    """(set, features, truth). A later hit is true if it is in the right place."""
    sets, queries = cases_of(sort)
    for name, cases in sets.items():
        for case in cases:
            for _, look in looks(case.video, case.text, 1, models):
                if look and look.sort == sort:
                    yield name, look.features, case.present
    for path, text, spans in queries:
        (_, best), *later = looks(path, text, 1 + LATER_HITS, models)
        if best and best.sort == sort == "take":  # as in the fit of the verdict that it corrects
            yield "labelled", best.features, True
        for hit, look in later:
            if look and look.sort == sort:
                yield "later", look.features, best_iou(np.array([hit.span]), spans)[0] >= 0.5


def fit(sort, models):
    names, features, truths = map(np.array, zip(*rows_of(sort, models), strict=True))
    sides = [(name, name != "later" and truth) for name, truth in zip(names, truths, strict=True)]
    sizes, table = Counter(sides), np.array([[row[key] for key in FEATURES] for row in features])
    shares = np.array([(3 if side[0] in WHOLE else 1) / sizes[side] for side in sides])
    # The penalty draws the blend towards the search's own score.
    weights = logistic(FEATURES, table, truths, shares / shares.sum(), 0.005, table[:, 1])
    weights["search"] = round(weights["search"] + 1, 2)
    for name in dict.fromkeys(names[names != "labelled"]):
        rows, truth = table[names == name], truths[names == name]
        before, after = auc(rows[:, 1], truth), auc(rows @ list(weights.values()), truth)
        print(f"{sort}, {name} ({len(rows)}, fitted to): AUC {before:.2f} to {after:.2f}")
    return weights


if __name__ == "__main__":
    models = choose_models(None, load_encoder(), quality_named(None), None, silent)
    for sort in sys.argv[1:] or ("shot", "take", "track"):
        fitted = {sort: fit(sort, models)}
        BLENDS.write_text(json.dumps(json.loads(BLENDS.read_bytes()) | fitted, indent=1) + "\n")
