"""The weights of the localizer for continuous footage.

The three sorts of span are one softmax over every candidate in a take. `again` is a logistic
regression on the spans that follow the best. Of `verdict`, two constants are fitted and the rest
are set by reason. The footage is the train split of the takes, the bottle camera, the people
camera's first three visits and the car camera. The tables in labels/ add model-labelled brief
events, lasting states, cars and near misses to that footage.
"""

import csv
import itertools
import math
from collections import defaultdict
from dataclasses import dataclass, replace

import numpy as np
from scipy.optimize import minimize
from scipy.special import expit, log_expit

from benchmarks import verdict_sets
from benchmarks.common import DATA
from benchmarks.fitting.spans import best_iou
from vidwhen.core.blocks import block_numbers
from vidwhen.encoders.load import load_encoder
from vidwhen.features.close_look import CloseLook
from vidwhen.features.encoded import encode_video
from vidwhen.features.quality import QUALITIES
from vidwhen.localize.zero_shot.events import event_of
from vidwhen.localize.zero_shot.localizer import ZeroShotLocalizer
from vidwhen.localize.zero_shot.params import DEFAULT
from vidwhen.localize.zero_shot.takes import BATCH, against, best_of, overlap_gain

LABELS, TAKES = verdict_sets.LABELS, DEFAULT.takes
TUNED_UNTIL = {"one-by-one-person-detection": 74.4}
SHARES = {"takes": 1.0, "brief": 0.5, "cameras": 0.5, "lasting": 0.35}
UNSEEN_SHARE = 0.25  # the same again from the index alone
SORTS = ("window", "run", "burst")
# The footage has too few lights, falls, sides and tight labels to fit these to.
SET_BY_REASON = ("light", "side", "constant if falls", "frozen if moves")
SET_BY_REASON += ("nobody if sight",)  # a span that is mostly without its person is vetoed
# A feature may only count in the direction that it means, so that unusual footage stays sensible.
EITHER_WAY = ("constant", "length", "unseen", "whole")
# Cross-validated, a constant for each other kind of verb gained nothing more.
VERDICT_KEYS = ("constant if stays", "constant if moves")
VERDICT_SHARES = {"home video": 3, "near misses": 3, "homes: sentences": 1.5, "people": 0}
VERDICT_SHARES |= {"homes: empty rooms": 0.15}


@dataclass(frozen=True)
class Case:
    stem: str
    text: str
    spans: list


def read_cases(*paths):
    spans = defaultdict(list)
    for path in paths:
        with path.open(newline="") as file:
            for row in csv.DictReader(file):
                stem = row["video"].rpartition("/")[2].removesuffix(".mp4")
                start, end, last = float(row["start"]), float(row["end"]), TUNED_UNTIL.get(stem)
                if last is None or start < last - 1:
                    spans[stem, row["text"]].append((start, min(end, last or end)))
    return [Case(*key, found) for key, found in spans.items()]


def tuning_sets():
    return {
        "takes": read_cases(DATA / "takes/train.csv"),
        "brief": read_cases(LABELS / "brief-events.csv"),
        "cameras": read_cases(DATA / "cameras/labels.csv", LABELS / "cars.csv"),
        "lasting": read_cases(LABELS / "lasting.csv"),
    }


class Footage:
    """Each video's features and blocks."""

    def __init__(self, stems, params, quality="balanced"):
        self.encoder, self._params, self._videos = load_encoder(), params, {}
        look = CloseLook(self.encoder, quality)
        for stem in sorted(stems):
            paths = (DATA / folder / f"{stem}.mp4" for folder in ("takes/videos", "cameras"))
            path = next(path for path in paths if path.exists())
            video = encode_video(path, self.encoder, QUALITIES[quality])
            end = TUNED_UNTIL.get(stem, video.features.edges[-1])
            blocks = look.blocks(video.recording, block_numbers(0, end))
            self._videos[stem] = video.features.between(0, end), blocks

    def localizers(self, weights, seen=True):
        scorer = ZeroShotLocalizer(self.encoder, replace(self._params, takes=weights))
        return {
            stem: scorer.take_localizer(video, blocks if seen else ())
            for stem, (video, blocks) in self._videos.items()
        }


def columns(features, traits, keys):
    parts = (key.partition(" if ") for key in keys)
    return [features[name] * (not trait or trait in traits) for name, _, trait in parts]


def draws(case, localizer, each):
    """(features, gains). With `each`, every occurrence is to be found once the others are taken."""
    event = event_of(case.text, DEFAULT.verbs)
    spans, _ = localizer.spans(case.text, event)
    features = spans.features()
    tables = [
        np.array(columns(features, event.traits, getattr(TAKES, sort)), "f4").T for sort in SORTS
    ]
    for truths in [[span] for span in case.spans] if each else [case.spans]:
        others = [span for span in case.spans if span not in truths]
        gains = overlap_gain(best_iou(spans.spans, truths))
        kept = best_iou(spans.spans, others) < 0.35 if others else slice(None)
        yield [table[kept] for table in tables], gains[kept]


def fit_spans(sets, footage):
    """Maximises the chance of drawing a candidate that overlaps the truth well."""
    cases, shares = [], []
    for seen, share in ((True, 1), (False, UNSEEN_SHARE)):
        localizers = footage.localizers(TAKES, seen)
        for name, in_set in sets.items():
            drawn = [d for c in in_set for d in draws(c, localizers[c.stem], name != "takes")]
            cases += drawn
            shares += [share * SHARES[name] / len(drawn)] * len(drawn)
    tables = [np.concatenate(parts) for parts in zip(*(tables for tables, _ in cases), strict=True)]
    gains, shares = np.concatenate([gains for _, gains in cases]), np.array(shares)
    counts = np.array([len(gains) for _, gains in cases])
    firsts = np.cumsum(counts) - counts
    seams = np.cumsum([table.shape[1] for table in tables])[:-1]

    def loss(weights):
        parts = np.split(weights.astype("f4"), seams)
        logits = np.array([table @ part for table, part in zip(tables, parts, strict=True)], "f8")
        odds = np.exp(logits - np.repeat(np.maximum.reduceat(logits.max(axis=0), firsts), counts))
        every, good = (np.add.reduceat(odds.sum(axis=0) * part, firsts) for part in (1, gains))
        slopes = odds * (
            np.repeat(shares / every, counts) - gains * np.repeat(shares / good, counts)
        )
        slope = np.concatenate([a.astype("f4") @ b for a, b in zip(slopes, tables, strict=True)])
        penalty = 2e-3 * weights
        return shares @ np.log(every / good) + penalty @ weights / 2, slope + penalty

    start = [pair for sort in SORTS for pair in getattr(TAKES, sort).items()]
    fitted = minimize(
        loss,
        [weight for _, weight in start],
        jac=True,
        bounds=list(itertools.starmap(limits, start)),
        options={"maxiter": 60},
    )
    parts = zip(SORTS, np.split(fitted.x, seams), strict=True)
    return TAKES._replace(**{sort: named(getattr(TAKES, sort), part) for sort, part in parts})


def limits(key, weight):
    if key in SET_BY_REASON:
        return weight, weight
    if key.partition(" if ")[0] in EITHER_WAY:
        return None, None
    return (0, None) if weight > 0 else (None, 0)


def named(names, values):
    return {name: round(float(value), 2) for name, value in zip(names, values, strict=True)}


def first_batch(localizer, text):
    """The candidates among which a search picks its best."""
    return itertools.islice(localizer.candidates(text), BATCH)


def fit_verdict(footage, weights):
    """A logistic regression on the best span of each sentence, present or absent."""
    weights = weights._replace(verdict=weights.verdict | dict.fromkeys(VERDICT_KEYS, 0.0))
    localizers, rows = footage.localizers(weights), []
    for name, every in verdict_sets.tuning_with_near_misses().items():
        cases = [c for c in every if c.video.stem in localizers and c.span == (0, math.inf)]
        for case in cases:
            best = best_of(first_batch(localizers[case.video.stem], case.text))
            share = VERDICT_SHARES.get(name, 1) / sum(c.present == case.present for c in cases)
            terms = columns(best.features, event_of(case.text, DEFAULT.verbs).traits, VERDICT_KEYS)
            rows.append([2 * case.present - 1, share, best.judgement.logit, *terms])
    signs, shares, logits, *table = np.transpose(rows)

    def loss(trial):
        return 0.05 * trial @ trial - shares @ log_expit(signs * (logits + trial @ table))

    fitted = minimize(loss, np.zeros(len(VERDICT_KEYS))).x
    return weights._replace(verdict=weights.verdict | named(VERDICT_KEYS, fitted))


def fit_again(sets, footage, weights):
    """Only a span that passes by its own frames can become a false alarm."""
    rows, signs, shares = [], [], []
    localizers = footage.localizers(weights)
    for name, cases in sets.items():
        for case in cases:
            found = list(first_batch(localizers[case.stem], case.text))
            best, traits = best_of(found), event_of(case.text, DEFAULT.verbs).traits
            for later in found:
                if later is not best and later.judgement.logit > -1:
                    rows.append(columns(against(later, best), traits, TAKES.again))
                    signs.append(2 * (best_iou(np.array([later.span]), case.spans)[0] >= 0.5) - 1)
                    # Only the cameras' labels hold every occurrence.
                    shares.append(1 if name == "cameras" else 0.15)
    rows, signs, shares = np.array(rows), np.array(signs), np.array(shares)

    def loss(trial):
        margins = signs * (rows @ trial)
        value = 0.05 * trial @ trial - shares @ log_expit(margins)
        return value, 0.1 * trial - (shares * signs * expit(-margins)) @ rows

    fitted = minimize(loss, np.zeros(rows.shape[1]), jac=True).x
    return weights._replace(again=named(TAKES.again, fitted))


def report(sets, footage, weights):
    for seen in (True, False):
        localizers = footage.localizers(weights, seen)
        for name, cases in sets.items():
            firsts, right, listed = [], 0, 0
            for case in cases:
                ranked = list(itertools.islice(localizers[case.stem].ranked(case.text), 24))
                hits = best_iou(np.array([span for span, _ in ranked]), case.spans) >= 0.5
                matches = np.array([judgement.logit >= 0 for _, judgement in ranked])
                firsts.append(hits[0])
                right, listed = right + (hits & matches).sum(), listed + matches.sum()
            labelled = sum(len(case.spans) for case in cases)
            print(
                f"{name}, {'looked at' if seen else 'index alone'}: R@1 {np.mean(firsts):.1%}, "
                f"{right} right of {listed} listed and {labelled} labelled, "
                f"F1 {2 * right / (listed + labelled):.2f}"
            )


def fit(params):
    sets = tuning_sets()
    footage = Footage({case.stem for cases in sets.values() for case in cases}, params)
    weights = fit_again(sets, footage, fit_verdict(footage, fit_spans(sets, footage)))
    print("On the data that they were fitted to:")
    report(sets, footage, weights)
    return replace(params, takes=weights)
