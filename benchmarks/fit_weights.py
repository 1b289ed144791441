"""Fit the constants in src/vidwhen/localize/weights.py, and print them.

Edges and presence are logistic regressions on the reels' train and val splits. Spans are a
softmax over candidates, fitted to those reels and to the stand-ins in tuning_sets.py at once, so
that one setting serves edited and single-take footage.
"""

from dataclasses import replace

import numpy as np
from scipy.optimize import minimize
from scipy.special import expit, log_expit

from benchmarks import tuning_sets
from vidwhen.core.spans import iou
from vidwhen.encoders.load import load_encoder
from vidwhen.localize.zero_shot.boundaries import boundary_features
from vidwhen.localize.zero_shot.localizer import SpanScorer, choose_spans, span_logits
from vidwhen.localize.zero_shot.params import FITTED
from vidwhen.localize.zero_shot.query_bank import query_bank
from vidwhen.localize.zero_shot.relevance import RelevanceScorer

SHARES = {
    "reels": 1.0,
    "single takes": 1.0,
    "quick cuts": 0.1,
    "one scene": 0.1,
    "fixed camera": 0.15,
    "repeats": 0.1,
}
# Each cue may only count in the direction that it means, so that unusual footage stays sensible.
SIGNS = "?++--++++--++-+"
# One reading starts out trusting boundaries and usual lengths, and the other steps in the curve.
START = np.array(
    [
        [0, 1.6, 0.7, -3.8, -1.5, 1, 2.6, 0.4, 0, 0, 0, 0, 0, 0, 0],
        [-8, 0, 0, 0, 0, 2, 0, 0, 6, -2, 0, 0, 0, 0, 0],
    ]
)


def logistic(cues, truth):
    signs, scales = 2.0 * np.asarray(truth) - 1, np.abs(cues).mean(axis=0)
    cues = cues / scales

    def loss(weights):
        margins = signs * (cues @ weights)
        return -log_expit(margins).sum(), -(signs * expit(-margins)) @ cues

    return minimize(loss, np.zeros(cues.shape[1]), jac=True).x / scales


def fit_edges(reels):
    cues = np.concatenate([boundary_features(reel.video) for reel in reels])
    gaps = [np.abs(reel.video.edges[1:-1, None] - reel.spans[:, 0]).min(axis=1) for reel in reels]
    return logistic(cues, np.concatenate(gaps) < 0.4)


def span_cases(reels, bank, weights):
    for reel in reels:
        localizer = SpanScorer(reel.video, bank, weights)
        for sentence, span in zip(reel.sentences, reel.spans, strict=True):
            yield localizer.candidates, localizer.curve(sentence), span


def best_iou(spans, truths):
    return iou(spans[:, None], np.reshape(truths, (-1, 2))).max(axis=1)


def fit_spans(sets):
    """Maximises the chance of drawing a candidate that overlaps the truth well."""
    cases = [(case, SHARES[name] / len(own)) for name, own in sets.items() for case in own]
    cues = np.concatenate([candidates.cues(curve) for (candidates, curve, _), _ in cases])
    overlaps = np.concatenate([best_iou(c.spans, truths) for (c, _, truths), _ in cases])
    counts = np.array([len(candidates.spans) for (candidates, _, _), _ in cases])
    firsts, shares = np.cumsum(counts) - counts, np.array([share for _, share in cases])
    gains = 0.01 + expit(25 * (overlaps - 0.6))

    def loss(weights):
        logits = weights.reshape(START.shape) @ cues.T
        odds = np.exp(logits - np.repeat(np.maximum.reduceat(logits.max(axis=0), firsts), counts))
        every, good = (np.add.reduceat(odds.sum(axis=0) * part, firsts) for part in (1, gains))
        slope = odds * (
            np.repeat(shares / every, counts) - gains * np.repeat(shares / good, counts)
        )
        penalty = 3e-3 * weights
        value = shares @ np.log(every / good) + penalty @ weights / 2
        return value, (slope @ cues).ravel() + penalty

    bounds = [{"+": (0, None), "-": (None, 0), "?": (None, None)}[s] for s in SIGNS * len(START)]
    fitted = minimize(loss, START.ravel(), jac=True, bounds=bounds, options={"maxiter": 100})
    return fitted.x.reshape(START.shape)


def presence_cases(reels, bank, weights):
    """Each reel is asked its own sentences, and those of the next reel."""
    cues, truth = [], []
    for reel, following in zip(reels, [*reels[1:], reels[0]], strict=True):
        localizer = SpanScorer(reel.video, bank, weights)
        for present, source in ((True, reel), (False, following)):
            for sentence in source.sentences:
                (best,) = localizer.locate(sentence, 1)
                cues.append(
                    RelevanceScorer(sentence, bank).cues(reel.video, (best.start, best.end))
                )
                truth.append(present)
    return np.array(cues), np.array(truth)


def rounded(values):
    return tuple(float(f"{value:.3g}") for value in values)


def main():
    random, bank = np.random.default_rng(0), query_bank(load_encoder())
    reels = tuning_sets.reels("train") + tuning_sets.reels("val")
    weights = replace(FITTED, edge=rounded(fit_edges(reels)))
    made = {
        "reels": reels,
        "quick cuts": [tuning_sets.quick_cuts(reel, random) for reel in reels * 2],
        "fixed camera": [tuning_sets.fixed_camera(reel, random) for reel in reels * 3],
        "repeats": [tuning_sets.repeats(reel, random) for reel in reels * 5],
        "one scene": [tuning_sets.one_scene(reel, random) for reel in reels * 2],
    }
    sets = {name: list(span_cases(own, bank, weights)) for name, own in made.items()}
    sets["single takes"] = list(tuning_sets.single_takes(random))
    weights = replace(weights, span=tuple(map(rounded, fit_spans(sets).T)))
    cues, truth = presence_cases(reels, bank, weights)
    weights = replace(weights, relevance=rounded(logistic(cues, truth)))

    print(weights)
    print("On the data that they were fitted to:")
    for name, cases in sets.items():
        overlaps = np.array(
            [
                best_iou(
                    c.spans[choose_spans(c.spans, span_logits(c.cues(curve), weights), 1)], span
                )
                for c, curve, span in cases
            ]
        )
        print(f"{name}: R@1 {np.mean(overlaps >= 0.5):.1%} / {np.mean(overlaps >= 0.7):.1%}")
    print(f"present or absent: {np.mean((cues @ weights.presence >= 0) == truth):.1%}")


if __name__ == "__main__":
    main()
