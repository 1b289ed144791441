"""The weights of the localizer for continuous footage. Every one is fitted.

The three sorts of span are one softmax over every candidate in a take. `verdict` and `again` are
logistic regressions, on the best span and on those that follow it. The footage is the train split
of the takes, the bottle camera, the people camera's first three visits and the car camera. The
tables in labels/ add model-labelled brief events, lasting states, cars and near misses to it,
and made_takes.py adds plain events of every length.
"""

import csv
import itertools
import math
from collections import Counter, defaultdict
from dataclasses import dataclass, replace

import numpy as np
from scipy.optimize import minimize
from scipy.special import expit, log_expit

from benchmarks import verdict_sets
from benchmarks.common import DATA
from benchmarks.fitting.made_takes import made_cases
from benchmarks.fitting.spans import best_iou
from vidwhen.core.blocks import block_numbers
from vidwhen.encoders.load import load_encoder
from vidwhen.features.close_look import CloseLook
from vidwhen.features.encoded import encode_video
from vidwhen.features.quality import QUALITIES
from vidwhen.localize.zero_shot.events import VACANCY, event_types
from vidwhen.localize.zero_shot.localizer import ZeroShotLocalizer
from vidwhen.localize.zero_shot.takes import BATCH, against, best_of, overlap_gain

LABELS = verdict_sets.LABELS
TUNED_UNTIL = {"one-by-one-person-detection": 74.4}
SHARES = {"takes": 1.0, "brief": 0.5, "cameras": 0.5, "lasting": 0.6}
MADE_SHARE = 0.25
UNSEEN_SHARE = 0.25  # the same again from the index alone
# Each feature with the direction that it may count in, so that unusual footage stays sensible.
SORTS = {
    "window": {
        "constant if thing": -1,
        "shortness": -1,
        "longness": -1,
        "length": 1,
        "length if motion": -1,
        "peak": 1,
        "novelty": 1,
        "trend": 1,
        "step": 1,
        "nobody": -1,
        "busy if motion": 1,
        "busy if movement": 1,
        "travel": 1,
    },
    "run": {
        "constant": -1,
        "whole": 1,
        "whole if thing": 1,
        "edge": 1,
        "clarity": 1,
        "nobody": -1,
        "visit": 1,
        "length": 1,
        "lapse": -1,
    },
    "burst": {
        "constant": -1,
        "constant if change": 1,
        "off_pace": -1,
        "peak": 1,
        "busy": 1,
        "calm_side": 1,
        "arrival": 1,
        "scene": 1,
        "state": 1,
        "side": 1,
        "travel": 1,
    },
}
CHANGES = ("arrival", "scene", "state", "travel")
VERDICT = ("constant", "relevance", "best_frame", *CHANGES, "side", "still if motion")
VERDICT += (
    "seen if posture",
    "seen if light",
    "constant if change",
    "names_person",
    "names_things",
)
AGAIN = ("constant", "less_support", "less_fit", "step", "arrival", "scene")
AGAIN += ("constant if change", "constant if action")
VERDICT_SHARES = {"home video": 3, "near misses": 3, "homes: sentences": 1.5, "changes": 2}
VERDICT_SHARES |= {"people": 0, "homes: empty rooms": 0, "backwards": 2, "labelled": 2.5}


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
        self.scorer = ZeroShotLocalizer(self.encoder, params)
        look = CloseLook(self.encoder, quality)
        for stem in sorted(stems):
            paths = (DATA / folder / f"{stem}.mp4" for folder in ("takes/videos", "cameras"))
            path = next(path for path in paths if path.exists())
            video = encode_video(path, self.encoder, QUALITIES[quality])
            end = TUNED_UNTIL.get(stem, video.features.edges[-1])
            blocks = look.blocks(video.recording, block_numbers(0, end))
            self._videos[stem] = video.features.between(0, end), blocks

    def traits(self, text):
        return self.scorer.event(text).traits

    def localizers(self, weights, seen=True):
        scorer = ZeroShotLocalizer(self.encoder, replace(self._params, takes=weights))
        return {
            stem: scorer.take_localizer(video, blocks if seen else ())
            for stem, (video, blocks) in self._videos.items()
        }


def columns(features, traits, keys):
    parts = (key.partition(" if ") for key in keys)
    return [features[name] * (not trait or trait in traits) for name, _, trait in parts]


def draws(spans, traits, occurrences, each, gain=overlap_gain):
    """(features, gains). With `each`, every occurrence is to be found once the others are taken."""
    features = spans.features()
    tables = [np.array(columns(features, traits, keys), "f4").T for keys in SORTS.values()]
    for truths in [[span] for span in occurrences] if each else [occurrences]:
        others = [span for span in occurrences if span not in truths]
        gains = gain(best_iou(spans.spans, truths))
        kept = best_iou(spans.spans, others) < 0.35 if others else slice(None)
        yield [table[kept] for table in tables], gains[kept]


def exactness(overlaps):
    """The gain where the truth is known to the tick."""
    return 0.002 + overlaps**8


def fit_spans(sets, footage, takes):
    """Maximises the chance of drawing a candidate that overlaps the truth well."""
    made = made_cases(event_types(footage.scorer.params.events))
    groups = [(MADE_SHARE, [draw for case in made for draw in draws(*case, True, exactness)])]
    for seen, share in ((True, 1), (False, UNSEEN_SHARE)):
        localizers = footage.localizers(takes, seen)
        for name, in_set in sets.items():
            real = (
                (localizers[c.stem].spans(c.text)[0], footage.traits(c.text), c.spans)
                for c in in_set
            )
            drawn = [draw for case in real for draw in draws(*case, each=name != "takes")]
            groups.append((share * SHARES[name], drawn))
    cases = [draw for _, drawn in groups for draw in drawn]
    shares = [share / len(drawn) for share, drawn in groups for _ in drawn]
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

    signs = [sign for keys in SORTS.values() for sign in keys.values()]
    bounds = [(0, None) if sign > 0 else (None, 0) for sign in signs]
    # A mixture has several optima. Each sort starts with its spans' lengths as it means them.
    fitted = minimize(loss, 3.0 * np.array(signs), jac=True, bounds=bounds, options={"maxiter": 90})
    parts = zip(SORTS.items(), np.split(fitted.x, seams), strict=True)
    return takes._replace(**{sort: named(keys, part) for (sort, keys), part in parts})


def named(names, values):
    return {name: round(float(value), 2) for name, value in zip(names, values, strict=True)}


def first_batch(localizer, text):
    """The candidates among which a search picks its best."""
    return itertools.islice(localizer.candidates(text), BATCH)


def logistic(keys, rows, truths, shares, penalty):
    rows, signs, shares = np.array(rows), 2 * np.array(truths) - 1, np.array(shares)

    def loss(trial):
        margins = signs * (rows @ trial)
        value = penalty * trial @ trial / 2 - shares @ log_expit(margins)
        return value, penalty * trial - (shares * signs * expit(-margins)) @ rows

    return named(keys, minimize(loss, np.zeros(len(keys)), jac=True).x)


def made_verdicts(sets, footage, localizers, bests):
    """(set, features, traits, present) for what the footage has too little of.

    A change that is played backwards does not happen, a mirror swaps left and right, nothing moves
    in a frozen picture, and a light that is switched changes the brightness.
    """
    for case in sets["brief"] + sets["cameras"]:
        if (event := footage.scorer.event(case.text)).is_change:
            localizer, relevance = localizers[case.stem], footage.scorer.relevance(case.text)
            spans, shown = localizer.spans(case.text)
            for truth in case.spans:
                number = best_iou(spans.spans, [truth]).argmax()
                row = {name: values[number] for name, values in spans.features().items()}
                row = localizer.judged(relevance, event, shown, truth, row).features
                if row["side"]:
                    yield "mirrored", row, event.traits, True
                    yield "mirrored", row | {"side": -row["side"]}, event.traits, False
                if any(row[name] for name in CHANGES):
                    yield "backwards", row, event.traits, True
                    yield "backwards", row | {n: -row[n] for n in CHANGES}, event.traits, False
    for _, row, traits, present in bests:
        if present and "motion" in traits:
            yield "frozen", row, traits, True
            yield "frozen", row | dict.fromkeys(CHANGES, 0) | {"still": 1}, traits, False
        if "light" in traits:
            yield from (("lights", row | {"scene": lit}, traits, lit) for lit in (0, 1))


def fit_verdict(sets, footage, weights):
    """On the best span of each sentence, present or absent. Each side of a set counts alike."""
    localizers, rows = footage.localizers(weights), []
    for name, cases in verdict_sets.tuning_for_takes().items():
        for case in cases:
            if case.video.stem in localizers and case.span == (0, math.inf):
                best = best_of(first_batch(localizers[case.video.stem], case.text))
                rows.append((name, best.features, footage.traits(case.text), case.present))
    for case in sets["takes"]:
        best = best_of(first_batch(localizers[case.stem], case.text))
        rows.append(("labelled", best.features, footage.traits(case.text), True))
    rows += list(made_verdicts(sets, footage, localizers, rows))
    rows = [row for row in rows if VACANCY not in row[2]]
    sizes = Counter((name, present) for name, _, _, present in rows)
    shares = [VERDICT_SHARES.get(name, 1) / sizes[name, present] for name, _, _, present in rows]
    table = [columns(features, traits, VERDICT) for _, features, traits, _ in rows]
    truths = [present for *_, present in rows]
    verdict = logistic(VERDICT, table, truths, shares, 0.03)
    right = Counter(
        (name, present)
        for (name, _, _, present), logit in zip(
            rows, np.dot(table, [*verdict.values()]), strict=True
        )
        if (logit >= 0) == present
    )
    for side in sorted(sizes):
        print(f"{side[0]}: {right[side] / sizes[side]:.0%} {'found' if side[1] else 'refused'}")
    return weights._replace(verdict=verdict)


def fit_again(sets, footage, weights):
    """Only a span that passes by its own frames can become a false alarm."""
    rows, truths, shares = [], [], []
    localizers = footage.localizers(weights)
    for name, cases in sets.items():
        for case in cases:
            found = list(first_batch(localizers[case.stem], case.text))
            best, traits = best_of(found), footage.traits(case.text)
            for later in found:
                if later is not best and later.judgement.logit > -1:
                    rows.append(columns(against(later, best), traits, AGAIN))
                    truths.append(best_iou(np.array([later.span]), case.spans)[0] >= 0.5)
                    # Only the cameras' labels hold every occurrence.
                    shares.append(1 if name == "cameras" else 0.15)
    return weights._replace(again=logistic(AGAIN, rows, truths, shares, 0.1))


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
    stems = {case.stem for cases in sets.values() for case in cases}
    stems |= {case.video.stem for case in verdict_sets.verdicts("takes/train-verdicts.csv")}
    footage = Footage(stems, params)
    weights = fit_spans(sets, footage, params.takes)
    weights = fit_again(sets, footage, fit_verdict(sets, footage, weights))
    print("On the data that they were fitted to:")
    report(sets, footage, weights)
    return replace(params, takes=weights)
