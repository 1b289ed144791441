"""The weights of a span's score.

Each part's detector is a logistic regression on searches for that part alone. The whole sentence's
is fitted to every tuning set at once, on the cases that no part has vetoed.
"""

import zlib
from dataclasses import replace
from functools import cache

import numpy as np
from scipy.optimize import minimize
from scipy.special import expit, log_expit

from benchmarks import verdict_sets
from benchmarks.accuracy import auc
from vidwhen.encoders.load import load_encoder
from vidwhen.features.encoded import encode_video
from vidwhen.features.quality import QUALITIES
from vidwhen.localize.zero_shot.localizer import ZeroShotLocalizer
from vidwhen.localize.zero_shot.params import RELEASE_0_1
from vidwhen.localize.zero_shot.spans import ShotScorer

SHARES = {
    "reels: captions": 5,
    "home video": 3,
    "reels: plain words": 1.5,
    "homes: another action": 1.5,
    "homes: sentences": 1,
    "homes: plain words": 1,
    "homes: another subject": 0.7,
    "homes: another colour": 0.6,
    "reels: another subject": 0.15,
    "reels: another object": 0.15,
}
OTHER_SHARE, FOLDS = 0.4, 4
# The captions' nouns are too often wrong to fit a detector to.
DETECTOR_SETS = {"reels: plain words", "homes: plain words", "people", "homes: man or woman"}


def logistic(features, truth, shares, penalty):
    """With a ridge penalty on standardised features. The first column is the constant."""
    mean, spread = features.mean(axis=0), features.std(axis=0)
    mean[0], spread[0] = 0, 1
    standard, signs, shares = (features - mean) / spread, 2.0 * truth - 1, shares / shares.sum()

    def loss(weights):
        margins = signs * (standard @ weights)
        slope = -(shares * signs * expit(-margins)) @ standard + 2 * penalty * weights
        return -shares @ log_expit(margins) + penalty * weights @ weights, slope

    weights = minimize(loss, np.zeros(len(mean)), jac=True).x / spread
    weights[0] -= weights @ mean
    return weights


def balanced(truth):
    return np.where(truth, 1 / truth.sum(), 1 / (~truth).sum())


def rounded(value):
    return float(f"{value:.3g}")


class Cases:
    """Each tuning case, measured at the localizer's first span."""

    def __init__(self, params):
        self._params, encoder = params, load_encoder()
        localizer = ZeroShotLocalizer(encoder, params)

        @cache
        def watched(path, span):
            video = encode_video(path, encoder, QUALITIES["balanced"], *span).features
            return video, localizer.curves(video), ShotScorer(video, params)

        sets = verdict_sets.tuning()
        self.cases = [case for cases in sets.values() for case in cases]
        self.sets = np.array([name for name, cases in sets.items() for _ in cases])
        self.truth = np.array([case.present for case in self.cases])
        self.folds = np.array([zlib.crc32(case.video.name.encode()) % FOLDS for case in self.cases])
        self.shares = np.zeros(len(self.cases))
        for name in sets:
            members = self.sets == name
            self.shares[members] = SHARES.get(name, OTHER_SHARE) * balanced(self.truth[members])
        self.scorers = [localizer.relevance(case.text) for case in self.cases]
        self.measures = []
        for case, scorer in zip(self.cases, self.scorers, strict=True):
            video, curve, spans = watched(case.video, case.span)
            self.measures.append(scorer.measure(video, spans.best(curve(case.text), 1)[0]))

    def judged(self, params):
        return [
            scorer.weigh(*measures, params)
            for scorer, measures in zip(self.scorers, self.measures, strict=True)
        ]

    def fit(self, used):
        detectors = {name: self._fit_detector(name, used) for name in self._params.detectors}
        params = replace(self._params, detectors=detectors)
        vetoed = np.array([judgement.vetoed for judgement in self.judged(params)])
        used = used & ~vetoed & ~np.array([scorer.names_only_people for scorer in self.scorers])
        table = np.array(
            [[features[name] for name in self._params.relevance] for features, _ in self.measures]
        )
        weights = logistic(table[used], self.truth[used], self.shares[used], 1e-4)
        relevance = dict(zip(self._params.relevance, map(rounded, weights), strict=True))
        return replace(params, relevance=relevance)

    def _fit_detector(self, name, used):
        values, truth = [], []
        for number in np.flatnonzero(used & np.isin(self.sets, list(DETECTOR_SETS))):
            _, evidence = self.measures[number]
            if self.scorers[number].names_one_thing and evidence[-1].detector == name:
                values.append([1, evidence[-1].value])
                truth.append(self.truth[number])
        truth = np.array(truth)
        constant, slope = logistic(np.array(values), truth, balanced(truth), 1e-3)
        detector = self._params.detectors[name]
        return detector._replace(slope=rounded(slope), midpoint=rounded(-constant / slope))


def summary(logits, truth):
    found, refused = 100 * np.mean(logits[truth] >= 0), 100 * np.mean(logits[~truth] < 0)
    return f"{(found + refused) / 2:.1f} ({found:.0f} and {refused:.0f}), {auc(logits, truth):.2f}"


def fit(params):
    cases = Cases(params)
    fitted = cases.fit(np.ones(len(cases.cases), bool))
    held_out = np.zeros(len(cases.cases))
    for fold in range(FOLDS):
        left_out = cases.folds == fold
        judged = cases.judged(cases.fit(~left_out))
        held_out[left_out] = np.array([judgement.logit for judgement in judged])[left_out]
    whole = RELEASE_0_1.relevance
    released = np.array(
        [sum(features[n] * w for n, w in whole.items()) for features, _ in cases.measures]
    )
    print("The mean (present found and absent refused), and AUC. Blind is 50 and 0.5.\n")
    print("| Tuning set | Cases | Whole sentences only | Cross-validated by video |")
    print("|---|---|---|---|")
    for name in dict.fromkeys(cases.sets):
        members = cases.sets == name
        figures = [
            summary(logits[members], cases.truth[members]) for logits in (released, held_out)
        ]
        print("|", " | ".join([name, str(members.sum()), *figures]), "|")
    return fitted
