"""Refitting "not here" for a model that knows things which the encoder does not."""

from collections.abc import Sequence
from itertools import islice

import numpy as np
from scipy.optimize import minimize
from scipy.special import log_expit

from vidwhen.core.spans import iou
from vidwhen.core.video import VideoFeatures
from vidwhen.features.sources import FeatureSource, for_each_labelled_video
from vidwhen.localize.trained.load import open_model
from vidwhen.localize.trained.residual import UNCALIBRATED, ResidualModel
from vidwhen.localize.zero_shot.query_bank import bank_sentences
from vidwhen.training.runs import Run

_SAME_MEANING = 0.9
_PULL = np.array([0.5, 2.0, 2.0])  # towards the untrained score, in queries' worth of evidence
_LEAST_GAIN = 0.05
_LEAST_CASES, _TRIES = 10, 10


def calibrate(runs: Sequence[Run], source: FeatureSource, encoder: str | None) -> tuple[float, ...]:
    """From held-out labels. The untrained score stays unless another is clearly more accurate."""
    cases = [case for run in runs for case in _cases(run, source, encoder)]
    cases.sort(key=lambda case: (case[0], *case[1]))  # videos finish in any order
    signs, evidence = np.array([s for s, _ in cases]), np.array([row for _, row in cases])
    if min(np.sum(signs > 0), np.sum(signs < 0)) < _LEAST_CASES:
        return UNCALIBRATED
    shares = np.where(signs > 0, 0.5 / np.mean(signs > 0), 0.5 / np.mean(signs < 0))

    def loss(weights: np.ndarray) -> float:
        pull = _PULL @ (weights - UNCALIBRATED) ** 2 / 2
        return float(pull - shares @ log_expit(signs * (evidence @ weights)))

    def accuracy(weights: Sequence[float]) -> float:
        return float(np.mean(shares * (signs * (evidence @ weights) > 0)))

    fitted = minimize(loss, UNCALIBRATED, bounds=[(None, None), (0, None), (0, None)]).x.round(3)
    better = accuracy(fitted) >= accuracy(UNCALIBRATED) + _LEAST_GAIN
    return tuple(fitted.tolist()) if better else UNCALIBRATED


def _cases(run: Run, source: FeatureSource, choice: str | None) -> list[tuple[int, list[float]]]:
    """A video's own sentences are present. Absent are those sentences anywhere but at their
    labels, and sentences unlike them all: other videos' if there are any, else everyday ones."""
    model, examples = open_model(run.model, choice), run.fold.test
    cases: list[tuple[int, list[float]]] = []
    assert isinstance(model, ResidualModel) and model.scorer
    others, encoder = sorted({example.text for example in run.fold.train}), model.scorer.encoder

    def ask(video: VideoFeatures, numbers: list[int]) -> None:
        random, labelled = np.random.default_rng(numbers[0]), [examples[n] for n in numbers]
        known, weigh = (
            np.array([encoder.embed_text(e.text) for e in labelled]),
            model.evidence(video),
        )
        for example in labelled:
            spans, rows = weigh(example.text, _TRIES)
            truths = [
                span for other in labelled if other.text == example.text for span in other.spans
            ]
            elsewhere = rows[iou(spans[:, None], truths).max(axis=1) == 0]
            drawn = [*random.choice(others, _TRIES), *random.choice(bank_sentences(), 1)]
            unlike = (t for t in drawn if (known @ encoder.embed_text(t)).max() < _SAME_MEANING)
            absent = [*elsewhere[:1], *(weigh(text, 1)[1][0] for text in islice(unlike, 1))]
            cases.extend([(1, rows[0].tolist()), *((-1, row.tolist()) for row in absent)])

    for_each_labelled_video(examples, source, ask, "Calibrating")
    return cases
