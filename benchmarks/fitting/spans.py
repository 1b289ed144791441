"""The weights that place spans, in shots and in takes.

Boundaries are a logistic regression on the reels' train and val splits. Spans are one softmax over
candidates, fitted at once to those reels, to take_sets.py, and to the stand-ins in stand_ins.py and
made_takes.py.
"""

import itertools
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from scipy.optimize import minimize
from scipy.special import expit, log_expit

from benchmarks.fitting import stand_ins
from benchmarks.fitting.made_takes import made_cases
from benchmarks.fitting.take_sets import Footage
from vidwhen.core.spans import iou
from vidwhen.localize.zero_shot.boundaries import boundary_features
from vidwhen.localize.zero_shot.events import event_types
from vidwhen.localize.zero_shot.spans import ShotScorer, nms_with_voting
from vidwhen.localize.zero_shot.take_spans import Curves, TakeSpans

SHARES = {"reels": 2, "quick cuts": 0.3, "one scene": 0.3, "fixed camera": 0.15, "repeats": 0.1}
SHARES |= {"several shots": 0.1, "long shots": 0.15, "single takes": 0.4, "made": 0.35}
SHARES |= {"takes": 1.2, "brief": 0.3, "cameras": 0.5, "lasting": 0.6}
UNSEEN_SHARE = 0.25  # the real takes again, from the index alone
STAND_INS = 800
# People give these several seconds, and the model-labelled brief events under two. People count.
HANDLING = {"taking", "putting", "opening", "closing"}
# Where the fit starts, for a window of the usual length, a run that plainly fits, and a burst of
# movement. A weight keeps its sign, so that unusual footage stays sensible, and 0 stays 0.
START = {
    "constant": (4, -2, -6),
    "ends_on_boundaries": (1.5, 0.1, 0),
    "crosses_no_boundary": (0.7, 0.5, 0),
    "shortness": (-3, -1, 0),
    "longness": (-1.5, -0.1, 0),
    "mean_height": (0.2, 1, 0),
    "soft_peak": (3, 0, 1),
    "lead_over_neighbours": (0.2, 1, 0),
    "steps_at_ends": (2, 3, 0),
    "sag_depth": (0, -0.5, 0),
    "sag_length": (-1, -0.1, 0),
    "steps_if_short": (0, 0.5, 0),
    "steps_if_long": (0, 0.5, 0),
    "cuts_inside": (0, -3, 0),
    "peak_against_best": (1, 1, 0),
    "constant if take": (-1, 0, 4),
    "constant if thing": (-6, 0, 0),
    "constant if change": (0, 0, 3),
    "constant if posture": (0, 0, 3),
    "longness if change": (-1, -1, 0),
    "soft_peak if take": (-2, 0, 0),
    "cut_short if take": (2, 0, 0),
    "whole if take": (0, 5, 0),
    "whole if thing": (0, 5, 0),
    "novelty if take": (0.5, 0, 0),
    "clarity if take": (0, 4, 0),
    "lapse if take": (0, -3, 0),
    "nobody if take": (-3, -3, 0),
    "visit if take": (0, 6, 0),
    "off_pace if take": (0, 0, -4),
    "busy if motion": (1, 0, 1),
    "calm_side if take": (0, 0, 2),
    "side if take": (0, 0, 2),
    "trend if change": (0.7, 0, 0),
    "arrival if change": (0, 0, 6),
    "scene if change": (0, 0, 5),
    "state if change": (0, 0, 3),
    "travel if change": (0, 0, 3),
}
KEYS = [[key for key, weights in START.items() if weights[part]] for part in range(3)]


class Draw(NamedTuple):
    """The candidates for one answer: their spans, each component's features, and their IoUs."""

    spans: np.ndarray
    tables: list
    overlaps: np.ndarray
    clarity: np.ndarray | None


def table(features, names):
    return np.column_stack([features[name] for name in names])


def logistic(rows, truth):
    signs, scales = 2.0 * np.asarray(truth) - 1, np.abs(rows).mean(axis=0)
    rows = rows / scales

    def loss(weights):
        margins = signs * (rows @ weights)
        return -log_expit(margins).sum(), -(signs * expit(-margins)) @ rows

    return minimize(loss, np.zeros(rows.shape[1]), jac=True).x / scales


def fit_boundaries(params):
    reels = stand_ins.reels("train") + stand_ins.reels("val")
    rows = np.concatenate([table(boundary_features(reel.video), params.boundary) for reel in reels])
    gaps = [np.abs(reel.video.edges[1:-1, None] - reel.spans[:, 0]).min(axis=1) for reel in reels]
    weights = logistic(rows, np.concatenate(gaps) < 0.4)
    return replace(params, boundary=named(params.boundary, rounded(weights)))


def span_cases(reels, localizer):
    for reel in reels:
        proposals = ShotScorer(reel.video, localizer.params).proposals
        curve = localizer.curves(reel.video)
        for sentence, span in zip(reel.sentences, reel.spans, strict=True):
            yield proposals, curve(sentence), span


def best_iou(spans, truths):
    return iou(spans[:, None], np.reshape(truths, (-1, 2))).max(axis=1)


def columns(features, traits, keys):
    parts = (key.partition(" if ") for key in keys)
    none = 0 * features["constant"]
    return [features[name] if trait in ("", *traits) else none for name, _, trait in parts]


def draws(spans, features, traits, occurrences, each=False):
    """With `each`, every occurrence is to be found once the others are taken."""
    tables = [np.array(columns(features, traits, keys), "f4").T for keys in KEYS]
    for truths in [[span] for span in occurrences] if each else [occurrences]:
        others = [span for span in occurrences if span not in truths] if each else []
        kept = best_iou(spans, others) < 0.35 if others else slice(None)
        overlaps = best_iou(spans[kept], truths)
        clarity = features["clarity"][kept] if "take" in traits else None
        yield Draw(spans[kept], [table[kept] for table in tables], overlaps, clarity)


def shot_draws(cases):
    for proposals, curve, truths in cases:
        yield from draws(proposals.spans, proposals.features(curve), (), truths)


def take_draws(cases, each=True):
    for spans, traits, truths in cases:
        yield from draws(spans.spans, spans.features(), traits, truths, each)


def real_takes(footage, name, seen):
    localizers = footage.localizers(footage.scorer.params, seen)
    for case in footage.sets[name]:
        traits = footage.traits(case.text)
        if not (name == "brief" and HANDLING & traits):
            spans, _ = localizers[case.stem].spans(case.text, footage.encoder.embed_text(case.text))
            yield spans, traits, case.spans


def gain(name, overlaps):
    """How good an answer is, from 0 to 1. The truth of a made take is known to the tick."""
    return 0.002 + (overlaps**8 if name == "made" else expit(18 * (overlaps - 0.58)))


def fit_spans(sets, shares):
    """Maximises the chance of drawing a candidate that overlaps the truth well."""
    cases = [(name, draw) for name, drawn in sets.items() for draw in drawn]
    tables = [np.concatenate([draw.tables[part] for _, draw in cases]) for part in range(3)]
    gains = np.concatenate([gain(name, draw.overlaps) for name, draw in cases], dtype="f4")
    shares = np.array([shares[name] / len(sets[name]) for name, _ in cases], "f4")
    counts = np.array([len(draw.spans) for _, draw in cases])
    firsts, seams = np.cumsum(counts) - counts, np.cumsum(list(map(len, KEYS)))[:-1]

    def loss(weights):
        parts = np.split(weights.astype("f4"), seams)
        logits = np.array([table @ part for table, part in zip(tables, parts, strict=True)])
        logits -= np.repeat(np.maximum.reduceat(logits.max(axis=0), firsts), counts)
        odds = np.exp(np.maximum(logits, -40))
        every, good = (np.add.reduceat(odds.sum(axis=0) * part, firsts) for part in (1, gains))
        odds *= np.repeat(shares / every, counts) - gains * np.repeat(shares / good, counts)
        slope = np.concatenate([a @ b for a, b in zip(odds, tables, strict=True)])
        penalty = 2e-3 * weights
        return float(shares @ np.log(every / good)) + penalty @ weights / 2, slope + penalty

    starts = [(key, START[key][part]) for part, keys in enumerate(KEYS) for key in keys]
    bounds = [
        (None, None) if key.startswith("constant") else (0, None) if start > 0 else (None, 0)
        for key, start in starts
    ]
    start = np.array([start for _, start in starts], float)
    fitted = minimize(loss, start, jac=True, bounds=bounds, options={"maxiter": 80})
    return np.split(fitted.x, seams)


def best_overlap(draw, parts):
    logits = np.logaddexp.reduce([a @ b for a, b in zip(draw.tables, parts, strict=True)])
    return draw.overlaps[next(nms_with_voting(draw.spans, logits, draw.clarity))]


def rounded(values):
    return tuple(float(f"{value:.3g}") for value in values)


def named(names, values):
    return dict(zip(names, values, strict=True))


def fit(params):
    random, types = np.random.default_rng(0), event_types(params.events)
    reels = stand_ins.reels("train") + stand_ins.reels("val")
    made = {
        "reels": reels,
        "quick cuts": [stand_ins.quick_cuts(reel, random) for reel in reels * 2],
        "fixed camera": [stand_ins.fixed_camera(reel, random) for reel in reels * 3],
        "repeats": [stand_ins.repeats(reel, random) for reel in reels * 5],
        "one scene": [stand_ins.one_scene(reel, random) for reel in reels * 2],
        "several shots": [stand_ins.several_shots(reel, random) for reel in reels],
    }
    footage = Footage(params)
    sets = {name: shot_draws(span_cases(videos, footage.scorer)) for name, videos in made.items()}
    sets["long shots"] = shot_draws(itertools.islice(stand_ins.long_shots(random), STAND_INS))
    sets["single takes"] = take_draws(
        (TakeSpans(take, types["action"], Curves(curve, None, None)), {"take"}, [truth])
        for take, curve, truth in itertools.islice(stand_ins.single_takes(random), STAND_INS)
    )
    sets["made"], shares = take_draws(made_cases(types)), dict(SHARES)
    for name in footage.sets:
        for key, seen in ((name, True), (f"{name}, index alone", False)):
            sets[key] = take_draws(real_takes(footage, name, seen), each=name != "takes")
            shares[key] = SHARES[name] * (1 if seen else UNSEEN_SHARE)
    sets = {name: list(drawn) for name, drawn in sets.items()}
    parts = fit_spans(sets, shares)

    print("On the data that they were fitted to:")
    for name, drawn in sets.items():
        overlaps = np.array([best_overlap(draw, parts) for draw in drawn])
        print(f"{name}: R@1 {np.mean(overlaps >= 0.5):.1%} / {np.mean(overlaps >= 0.7):.1%}")
    parts = [named(keys, rounded(part)) for keys, part in zip(KEYS, parts, strict=True)]
    return replace(params, span={key: tuple(p.get(key, 0.0) for p in parts) for key in START})
