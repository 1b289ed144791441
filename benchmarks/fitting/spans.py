"""The weights that place spans in edited footage.

Boundaries are a logistic regression on the reels' train and val splits. Spans are a
softmax over candidates, fitted to those reels and to the stand-ins in stand_ins.py at once, so
that one setting serves edited and single-take footage.
"""

from dataclasses import replace

import numpy as np
from scipy.optimize import minimize
from scipy.special import expit, log_expit

from benchmarks.fitting import stand_ins
from vidwhen.core.spans import iou
from vidwhen.encoders.load import load_encoder
from vidwhen.localize.trained.proposal_grid import overlap_gain
from vidwhen.localize.zero_shot.boundaries import boundary_features
from vidwhen.localize.zero_shot.localizer import ZeroShotLocalizer
from vidwhen.localize.zero_shot.params import DEFAULT
from vidwhen.localize.zero_shot.spans import SpanScorer, nms_with_voting, span_logits

SHARES = {
    "reels": 1.0,
    "single takes": 1.0,
    "quick cuts": 0.1,
    "one scene": 0.1,
    "fixed camera": 0.15,
    "repeats": 0.1,
}
# A feature may only count in the direction that it means, so that unusual footage stays sensible.
# One component starts out trusting boundaries and usual lengths, and the other steps in the curve.
RISES, FALLS = (0, None), (None, 0)
SPAN_FEATURES = {
    "constant": ((None, None), (0, -8)),
    "ends_on_boundaries": (RISES, (1.6, 0)),
    "crosses_no_boundary": (RISES, (0.7, 0)),
    "shortness": (FALLS, (-3.8, 0)),
    "longness": (FALLS, (-1.5, 0)),
    "mean_height": (RISES, (1, 2)),
    "soft_peak": (RISES, (2.6, 0)),
    "lead_over_neighbours": (RISES, (0.4, 0)),
    "steps_at_ends": (RISES, (0, 6)),
    "sag_depth": (FALLS, (0, -2)),
    "sag_length": (FALLS, (0, 0)),
    "steps_if_short": (RISES, (0, 0)),
    "steps_if_long": (RISES, (0, 0)),
    "cuts_inside": (FALLS, (0, 0)),
    "peak_against_best": (RISES, (0, 0)),
}
START = np.array([start for _, start in SPAN_FEATURES.values()], float).T


def table(features, names):
    return np.column_stack([features[name] for name in names])


def logistic(rows, truth):
    signs, scales = 2.0 * np.asarray(truth) - 1, np.abs(rows).mean(axis=0)
    rows = rows / scales

    def loss(weights):
        margins = signs * (rows @ weights)
        return -log_expit(margins).sum(), -(signs * expit(-margins)) @ rows

    return minimize(loss, np.zeros(rows.shape[1]), jac=True).x / scales


def fit_edges(reels):
    rows = np.concatenate(
        [table(boundary_features(reel.video), DEFAULT.boundary) for reel in reels]
    )
    gaps = [np.abs(reel.video.edges[1:-1, None] - reel.spans[:, 0]).min(axis=1) for reel in reels]
    return logistic(rows, np.concatenate(gaps) < 0.4)


def span_cases(reels, localizer):
    for reel in reels:
        proposals = SpanScorer(reel.video, localizer.params).proposals
        curve = localizer.curves(reel.video)
        for sentence, span in zip(reel.sentences, reel.spans, strict=True):
            yield proposals, curve(sentence), span


def best_iou(spans, truths):
    return iou(spans[:, None], np.reshape(truths, (-1, 2))).max(axis=1)


def fit_spans(sets):
    """Maximises the chance of drawing a candidate that overlaps the truth well."""
    cases = [(case, SHARES[name] / len(in_set)) for name, in_set in sets.items() for case in in_set]
    rows = np.concatenate(
        [table(proposals.features(curve), SPAN_FEATURES) for (proposals, curve, _), _ in cases]
    )
    overlaps = np.concatenate([best_iou(c.spans, truths) for (c, _, truths), _ in cases])
    counts = np.array([len(proposals.spans) for (proposals, _, _), _ in cases])
    firsts, shares = np.cumsum(counts) - counts, np.array([share for _, share in cases])
    gains = overlap_gain(overlaps)

    def loss(weights):
        logits = weights.reshape(START.shape) @ rows.T
        odds = np.exp(logits - np.repeat(np.maximum.reduceat(logits.max(axis=0), firsts), counts))
        every, good = (np.add.reduceat(odds.sum(axis=0) * part, firsts) for part in (1, gains))
        slope = odds * (
            np.repeat(shares / every, counts) - gains * np.repeat(shares / good, counts)
        )
        penalty = 3e-3 * weights
        value = shares @ np.log(every / good) + penalty @ weights / 2
        return value, (slope @ rows).ravel() + penalty

    bounds = [limits for limits, _ in SPAN_FEATURES.values()] * len(START)
    fitted = minimize(loss, START.ravel(), jac=True, bounds=bounds, options={"maxiter": 100})
    return fitted.x.reshape(START.shape)


def best_span(proposals, curve, params):
    logits = span_logits(proposals.features(curve), params)
    return proposals.spans[[next(nms_with_voting(proposals.spans, logits))]]


def rounded(values):
    return tuple(float(f"{value:.3g}") for value in values)


def named(names, values):
    return dict(zip(names, values, strict=True))


def fit(params):
    random, encoder = np.random.default_rng(0), load_encoder()
    reels = stand_ins.reels("train") + stand_ins.reels("val")
    weights = replace(params, boundary=named(DEFAULT.boundary, rounded(fit_edges(reels))))
    made = {
        "reels": reels,
        "quick cuts": [stand_ins.quick_cuts(reel, random) for reel in reels * 2],
        "fixed camera": [stand_ins.fixed_camera(reel, random) for reel in reels * 3],
        "repeats": [stand_ins.repeats(reel, random) for reel in reels * 5],
        "one scene": [stand_ins.one_scene(reel, random) for reel in reels * 2],
    }
    localizer = ZeroShotLocalizer(encoder, weights)
    sets = {name: list(span_cases(videos, localizer)) for name, videos in made.items()}
    sets["single takes"] = list(stand_ins.single_takes(random))
    weights = replace(weights, span=named(SPAN_FEATURES, map(rounded, fit_spans(sets).T)))

    print("On the data that they were fitted to:")
    for name, cases in sets.items():
        overlaps = np.array([best_iou(best_span(*case[:2], weights), case[2]) for case in cases])
        print(f"{name}: R@1 {np.mean(overlaps >= 0.5):.1%} / {np.mean(overlaps >= 0.7):.1%}")
    return weights
