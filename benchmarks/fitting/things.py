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

from benchmarks.accuracy import LEFT_OUT, camera_of, questions
from benchmarks.fitting.relevance import balanced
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
    "kind_brief": (RISES, 0.7, 0.3),
    "kind_small": (RISES, 0, 0.5),
    "kind_frozen": (EITHER_WAY, -2.5, 1),
    "kind_glimpsed": (EITHER_WAY, -3, 1),
    "looks_constant": (EITHER_WAY, 0, 10),
    "looks_similarity": (RISES, 0, 1),
    "looks_gain": (RISES, 0, 1),
    "looks_colour": (RISES, 0, 1),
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
    for path, text, truth in sentences():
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


def fit_weights(some):
    limits, priors, spreads = zip(*PRIORS.values(), strict=True)

    def loss(values):
        weights, total = dict(zip(PRIORS, values, strict=True)), 0
        for case in some:
            logits = all_of(case.doing, subject_logits(case.features, weights))
            # The floor keeps a wrong label or a lost track from pulling without limit.
            found = [np.logaddexp(log_expit(logits[mask].max()), -4) for mask in case.right]
            refused = np.logaddexp(log_expit(-logits[case.wrong]).sum(), -4)
            total -= (np.mean(found) if found else 0) + case.share * refused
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
    subjects, acts = list(cases(things)), list(actions(things, scorer))

    def without(camera):
        kept = [[row for row in rows if camera_of(row[0]) != camera] for rows in (subjects, acts)]
        return fit_weights(kept[0]) | fit_action(kept[1])

    folds = {name: without(name) for name in sorted({camera_of(row[0]) for row in subjects})}
    LEFT_OUT.write_text(json.dumps(folds, indent=1) + "\n", "utf-8")
    return replace(params, things=without(None))
