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
from scipy.special import log_expit

from benchmarks.accuracy import LEFT_OUT, SETS, camera_of, queries_of
from vidwhen.core.spans import iou
from vidwhen.encoders.load import load_encoder
from vidwhen.localize.zero_shot.localizer import ZeroShotLocalizer
from vidwhen.things.localizer import ThingLocalizer
from vidwhen.things.motion import Path as TrackPath
from vidwhen.things.motion import all_of
from vidwhen.things.subject import subject_logits
from vidwhen.tracking.tracked import track_video

RISES, FALLS, EITHER_WAY = (0, None), (None, 0), (None, None)
# Each weight's limits, the value that it is drawn towards, and how far it may easily stray.
PRIORS = {
    "kind_constant": (EITHER_WAY, 0, 2),
    "kind_named": (RISES, 1, 0.3),
    "kind_brief": (RISES, 0, 1),
    "kind_small": (RISES, 0, 1),
    "looks_constant": (EITHER_WAY, 0, 10),
    "looks_similarity": (RISES, 0, 1),
    "looks_gain": (RISES, 0, 1),
    "looks_colour": (RISES, 0, 1),
    "looks_background": (FALLS, 0, 1),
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


def cases(things):
    examples, files = queries_of(SETS["outdoor"].labels)
    asked = [(path, e.text, e.spans) for path, e in zip(files, examples, strict=True)]
    for path, text, truth in asked + [case[:3] for case in SETS["outdoor"].verdicts()]:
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


def fit(params):
    every = list(cases(ThingLocalizer(ZeroShotLocalizer(load_encoder(), params))))
    cameras = sorted({camera_of(case.video) for case in every})
    folds = {
        name: fit_weights([c for c in every if camera_of(c.video) != name]) for name in cameras
    }
    LEFT_OUT.write_text(json.dumps(folds, indent=1) + "\n", "utf-8")
    return replace(params, things=fit_weights(every))
