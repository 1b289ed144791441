"""The weights by which a track is taken for a sentence's subject, from the outdoor cameras.

Of the spans that fit an occurrence, or a sentence that is present, one must pass. Any other must
not. The fit is repeated with each camera left out, and accuracy.py scores that camera with those.
"""

import json
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import numpy as np
from scipy.optimize import minimize
from scipy.special import log_expit, logit

from benchmarks.accuracy import DARKENED, LEFT_OUT, camera_of, darkened, questions
from benchmarks.fitting.relevance import balanced
from benchmarks.scenery import questions as scenery_questions
from vidwhen.core.blocks import block_numbers
from vidwhen.core.spans import iou
from vidwhen.encoders.load import load_encoder
from vidwhen.features.close_look import CloseLook
from vidwhen.features.encoded import encode_video
from vidwhen.features.quality import QUALITIES
from vidwhen.localize.zero_shot.localizer import ZeroShotLocalizer
from vidwhen.things.localizer import ThingLocalizer
from vidwhen.things.motion import Path as TrackPath
from vidwhen.things.motion import all_of
from vidwhen.things.subject import subject_logits
from vidwhen.tracking.tracked import track_video

RISES, EITHER_WAY = (0, None), (None, None)
# Each weight's limits, the value that it is drawn towards, and how far it may easily stray.
PRIORS = {
    "kind_constant": (EITHER_WAY, 0, 2),
    "kind_named": (RISES, 1, 0.3),
    "kind_murky": (EITHER_WAY, 0, 1),
    "kind_behind": (EITHER_WAY, -2, 1),
    "kind_brief": (RISES, 0.7, 0.3),
    "kind_small": (RISES, 0, 0.5),
    "kind_frozen": (EITHER_WAY, -2.5, 1),
    "kind_glimpsed": (EITHER_WAY, -3, 1),
    "looks_constant": (EITHER_WAY, 0, 10),
    "looks_murky": (EITHER_WAY, 0, 2),
    "looks_similarity": (RISES, 0.4, 0.3),
    "looks_gain": (RISES, 0, 1),
    "looks_colour": (RISES, 0.4, 0.2),
    "looks_pixels": (RISES, 2.5, 0.4),
}
FALSE_ALARM_SHARE = 0.5  # the labels of crowds leave out much that is true


class Case(NamedTuple):
    video: Path
    features: dict
    """For each candidate span, those of its track."""
    doing: np.ndarray
    """Each one's logit by its path."""
    right: list
    """Masks, in each of which one must pass."""
    wrong: np.ndarray
    share: float


def sentences():
    """Each with its file, and its true spans or whether it is present."""
    examples, files, verdicts = questions("outdoor")
    yield from ((path, e.text, e.spans) for path, e in zip(files, examples, strict=True))
    yield from (case[:3] for case in verdicts)


def in_the_dark():
    """The same on darkened copies, though not of a camera that accuracy.py darkens."""
    scored = {camera_of(Path(name)) for name in DARKENED}
    for path, text, truth in sentences():
        if camera_of(path) not in {*scored, "pets09-s2l1"}:  # which takes minutes to track
            yield darkened(path), text, truth


def scenery(things):
    """For each sentence that names nothing tracked: its file, its features and its truth."""
    for (path, text), present in scenery_questions().items():
        features = encode_video(path, load_encoder(), QUALITIES["balanced"]).features
        yield path, things.scenery.measure(text, features), present


def fit_scenery(some):
    """A logistic regression, in which present and absent count alike."""
    values, present = np.array([[*row[1].values()] for row in some]), np.array([r[2] for r in some])
    signs, shares = 2 * present - 1, balanced(present) * len(some) / 2
    start = np.zeros(values.shape[1])
    fitted = minimize(lambda w: w @ w / 20 - shares @ log_expit(signs * (values @ w)), start).x
    return {name: round(float(value), 2) for name, value in zip(some[0][1], fitted, strict=True)}


def actions(things, scorer):
    """For each sentence that frames judge: its file, their logit, and whether it is present."""
    look = CloseLook(scorer.encoder, "balanced")
    for path, text, truth in sentences():
        if (request := things.request(text)) and request.acts:
            video = encode_video(path, scorer.encoder, QUALITIES["balanced"])
            blocks = look.blocks(video.recording, block_numbers(0, video.features.edges[-1]))
            (best,) = scorer.prepare(video.features, blocks)(text, 1)
            yield path, logit(best.score), bool(truth)


def cases(things):
    for path, text, truth in (*sentences(), *in_the_dark()):
        request, tracks = things.request(text), track_video(path, load_encoder())
        if not request or request.acts or request.absent or request.count > 1:
            continue
        watched = tracks.start, tracks.end
        stints = [s for t in tracks.tracks for s in TrackPath(t, watched).stints(request.motion)]
        if not stints:
            continue
        spans, every = np.array([s[1:3] for s in stints]), np.ones(len(stints), bool)
        if isinstance(truth, bool):
            right, wrong, share = [every] * truth, every & (not truth), 1
        else:
            overlaps = iou(np.array(truth)[:, None], spans)
            right = [row for row in overlaps >= 0.4 if row.any()]
            wrong, share = overlaps.max(axis=0) < 0.05, FALSE_ALARM_SHARE
        features = things.subjects.measure(request, [stint.track for stint in stints])
        yield Case(path, features, np.array([s.logit for s in stints]), right, wrong, share)


def loss_of(some):
    """A function of the weights, for cases that have the same features."""
    features = {name: np.concatenate([c.features[name] for c in some]) for name in some[0].features}
    doing = np.concatenate([case.doing for case in some])
    firsts = np.cumsum([0, *(len(case.doing) for case in some)])[:-1]
    right = [
        (first + np.flatnonzero(mask), 1 / len(case.right))
        for first, case in zip(firsts, some, strict=True)
        for mask in case.right
    ]
    rows, parts = zip(*right, strict=True)
    heads, rows = np.cumsum([0, *map(len, rows)])[:-1], np.concatenate(rows)
    wrong, shares = np.concatenate([case.wrong for case in some]), [case.share for case in some]

    def loss(weights):
        logits = all_of(doing, subject_logits(features, weights))
        found = log_expit(np.maximum.reduceat(logits[rows], heads))
        refused = np.add.reduceat(log_expit(-logits) * wrong, firsts)
        # The floor keeps a wrong label or a lost track from pulling without limit.
        return -np.logaddexp(found, -4) @ parts - np.logaddexp(refused, -4) @ shares

    return loss


def fit_weights(some):
    limits, priors, spreads = zip(*PRIORS.values(), strict=True)
    sizes = sorted({len(case.features) for case in some})
    losses = [loss_of([case for case in some if len(case.features) == size]) for size in sizes]

    def loss(values):
        total = sum(each(dict(zip(PRIORS, values, strict=True))) for each in losses)
        return total + (((values - priors) / spreads) ** 2).sum() / 2

    values = minimize(loss, priors, bounds=limits, options={"ftol": 1e-6}).x
    return {name: round(float(value), 2) for name, value in zip(PRIORS, values, strict=True)}


def fit_action(some):
    """A logistic regression of one constant, in which present and absent count alike."""
    logits, present = np.array([row[1:] for row in some]).T
    signs, shares = 2 * present - 1, balanced(present > 0) * len(some) / 2
    fitted = minimize(lambda c: c @ c / 2 - shares @ log_expit(signs * (logits + c)), [0]).x
    return {"action_constant": round(float(fitted[0]), 2)}


def fit(params):
    scorer = ZeroShotLocalizer(load_encoder(), params)
    things = ThingLocalizer(scorer)
    parts = {
        fit_weights: list(cases(things)),
        fit_action: list(actions(things, scorer)),
        fit_scenery: list(scenery(things)),
    }

    def without(camera):
        fits = (fit([r for r in rows if camera_of(r[0]) != camera]) for fit, rows in parts.items())
        return {name: value for weights in fits for name, value in weights.items()}

    cameras = sorted({camera_of(row[0]) for rows in parts.values() for row in rows})
    folds = {name: without(name) for name in cameras}
    LEFT_OUT.write_text(json.dumps(folds, indent=1) + "\n", "utf-8")
    return replace(params, things=without(None))
