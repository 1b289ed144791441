"""The weights that say whether a span of a take is a match.

`verdict` and `again` are logistic regressions, on the best span and on those that follow it. The
footage is that of take_sets.py, and the sentences are those of verdict_sets.py.
"""

import itertools
import math
from collections import Counter
from dataclasses import replace

import numpy as np
from scipy.optimize import minimize
from scipy.special import expit, log_expit

from benchmarks import verdict_sets
from benchmarks.fitting.spans import best_iou, columns
from benchmarks.fitting.take_sets import Footage
from vidwhen.localize.zero_shot.events import VACANCY
from vidwhen.localize.zero_shot.takes import BATCH, against, best_of

CHANGES = ("arrival", "scene", "state", "travel")
VERDICT = ("constant", "relevance", "best_frame", *CHANGES, "side", "still if motion")
VERDICT += (
    "seen if posture",
    "travel if posture",
    "seen if light",
    "constant if change",
    "names_person",
    "names_things",
)
AGAIN = ("constant", "less_support", "less_fit", "clarity", "arrival", "scene")
AGAIN += ("constant if change", "constant if action")
VERDICT_SHARES = {"home video": 3, "near misses": 4, "homes: sentences": 1.5, "changes": 2}
VERDICT_SHARES |= {"people": 0, "homes: empty rooms": 0, "backwards": 2, "labelled": 5}


def named(names, values):
    return {name: round(float(value), 2) for name, value in zip(names, values, strict=True)}


def first_batch(localizer, text):
    """The candidates among which a search picks its best."""
    return itertools.islice(localizer.candidates(text), BATCH)


def logistic(keys, rows, truths, shares, penalty, offsets=0):
    rows, signs, shares = np.array(rows), 2 * np.array(truths) - 1, np.array(shares)

    def loss(trial):
        margins = signs * (rows @ trial + offsets)
        value = penalty * trial @ trial / 2 - shares @ log_expit(margins)
        return value, penalty * trial - (shares * signs * expit(-margins)) @ rows

    return named(keys, minimize(loss, np.zeros(len(keys)), jac=True).x)


def made_verdicts(sets, footage, localizers, bests):
    """(set, features, traits, present) for what the footage has too little of.

    A change that is played backwards does not happen, nor one of posture that goes a quarter of the
    way. A mirror swaps left and right, nothing moves in a frozen picture, and a light that is
    switched changes the brightness.
    """
    for case in sets["brief"] + sets["cameras"]:
        if (event := footage.scorer.event(case.text)).is_change:
            localizer, relevance = localizers[case.stem], footage.scorer.relevance(case.text)
            spans, shown = localizer.spans(case.text, relevance.embedding)
            for truth in case.spans:
                number = best_iou(spans.spans, [truth]).argmax()
                row = {name: values[number] for name, values in spans.features().items()}
                row = localizer.judged(relevance, event, shown, truth, row).features
                if row["side"]:
                    yield "mirrored", row, event.traits, True
                    yield "mirrored", row | {"side": -row["side"]}, event.traits, False
                if "posture" in event.traits and row["travel"] > 0:
                    slight = np.tanh(np.arctanh(row["travel"]) / 4)
                    yield "slight", row, event.traits, True
                    yield "slight", row | {"travel": slight}, event.traits, False
                if any(row[name] for name in CHANGES):
                    yield "backwards", row, event.traits, True
                    yield "backwards", row | {n: -row[n] for n in CHANGES}, event.traits, False
    for _, row, traits, present in bests:
        if present and "motion" in traits:
            yield "frozen", row, traits, True
            yield "frozen", row | dict.fromkeys(CHANGES, 0) | {"still": 1}, traits, False
        if "light" in traits:
            yield from (("lights", row | {"scene": lit}, traits, lit) for lit in (0, 1))


def fit_verdict(sets, footage, params):
    """On the best span of each sentence, present or absent. Each side of a set counts alike."""
    localizers, rows = footage.localizers(params), []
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
    return replace(params, takes=params.takes._replace(verdict=verdict))


def fit_again(sets, footage, params):
    """Only a span that passes by its own frames can become a false alarm."""
    rows, truths, shares = [], [], []
    localizers = footage.localizers(params)
    for name, cases in sets.items():
        for case in cases:
            found = list(first_batch(localizers[case.stem], case.text))
            best, traits = best_of(found), footage.traits(case.text)
            for later in found:
                if later is not best and later.judgement.logit > -1:
                    rows.append(columns(against(later, best), traits, AGAIN))
                    truths.append(best_iou(np.array([later.span]), case.spans)[0] >= 0.5)
                    # Only the cameras' labels hold every occurrence.
                    shares.append(1 if name == "cameras" else 0.4)
    again = logistic(AGAIN, rows, truths, shares, 0.1)
    return replace(params, takes=params.takes._replace(again=again))


def report(sets, footage, params):
    for seen in (True, False):
        localizers = footage.localizers(params, seen)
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
    footage = Footage(params)
    params = fit_again(footage.sets, footage, fit_verdict(footage.sets, footage, params))
    print("On the data that they were fitted to:")
    report(footage.sets, footage, params)
    return params
