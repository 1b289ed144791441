"""Debiasing where the test labels break a habit of the training labels, as its paper intends."""

from dataclasses import replace
from pathlib import Path

import numpy as np

from vidwhen.evaluation.report import Scores
from vidwhen.experiments import shifts
from vidwhen.experiments.data import Data
from vidwhen.experiments.debias import RANDOM_NEGATIVES
from vidwhen.experiments.report import Report
from vidwhen.experiments.study import Row, Study
from vidwhen.experiments.tables import HEADLINE, draw_bars, results_table
from vidwhen.text.tagging import Tagged, require_tagger, tag_sentences
from vidwhen.training.runs import Fold

_METRICS = (HEADLINE, "R1@0.7", "dR1@0.5", "mIoU")


def unusual_places(study: Study, folder: Path) -> Report:
    """Charades-CD has this shift already, and a test split without it."""
    data = study.data
    if data.usual_test:
        fold = Fold("the dataset's own split", data.train, data.validation, data.test)
    else:
        fold = shifts.unusual_places(data.everything())
    return _trial(study, folder, "Moments in unusual places", fold, scores_usual=True)


def unseen_pairs(study: Study, folder: Path) -> Report:
    fold = shifts.unseen_pairs(study.data.everything(), _tags(study))
    return _trial(study, folder, "Verbs and nouns never seen together", fold)


def made_rare(study: Study, folder: Path) -> Report:
    fold = shifts.made_rare(study.data.everything(), _tags(study))
    return _trial(study, folder, "Frequent words made rare", fold)


def _tags(study: Study) -> dict[str, Tagged]:
    texts = [example.text for example in study.data.everything()]
    return tag_sentences(texts, require_tagger(), study.progress)


def _trial(
    study: Study, folder: Path, title: str, fold: Fold, scores_usual: bool = False
) -> Report:
    usual = study.data.usual_test if scores_usual else []

    def protocol(data: Data) -> list[Fold]:
        return [replace(fold, test=[*fold.test, *usual])]

    (plain,) = study.backbones("dtsg")
    rows = [
        Row(plain, {"backbone": plain}, True, protocol),
        Row(f"{plain} + debias", {"backbone": plain, "methods": ["debias"]}, True, protocol),
        Row("with random negatives", RANDOM_NEGATIVES, False, protocol),
    ]
    results, wanted = study.run(rows), set(fold.test)
    shifted = np.array([example in wanted for example in results[plain][0].examples])

    def columns(scores: Scores) -> dict[str, float]:
        cells = {name: 100 * scores[name][shifted].mean() for name in _METRICS if name in scores}
        if usual:
            cells[f"{HEADLINE} with no shift"] = 100 * scores[HEADLINE][~shifted].mean()
        return cells

    against = dict.fromkeys(results, plain)
    table = results_table(title, study, results, columns, {}, against, shifted)
    table.note += f" {len(fold.train):,} labels train and {len(fold.test):,} test: {fold.name}."
    return Report([table], [draw_bars(folder / "shift.png", table, [HEADLINE])])
