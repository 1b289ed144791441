"""Methods tried where the test labels break a habit of the training labels."""

from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

import numpy as np

from vidwhen.core.errors import VidwhenError
from vidwhen.datasets.labels import Example
from vidwhen.evaluation.bias import NOUNS, SHUFFLED, SWAPPED
from vidwhen.evaluation.report import Scores
from vidwhen.experiments import shifts
from vidwhen.experiments.data import Data
from vidwhen.experiments.debias import RANDOM_NEGATIVES, bias_table
from vidwhen.experiments.report import Report
from vidwhen.experiments.study import Results, Row, Study
from vidwhen.experiments.tables import HEADLINE, draw_bars, results_table
from vidwhen.text.tagging import Tagged, require_tagger, tag_sentences
from vidwhen.training.runs import Fold

_METRICS = (HEADLINE, "R1@0.7", "dR1@0.5", "mIoU")

_Split = Callable[[list[Example], dict[str, Tagged]], Fold]


def unusual_places(study: Study, folder: Path) -> Report:
    fold = unusual_fold(study.data)
    results = study.run(place_rows(study, fold))
    report = _report(study, folder, "Moments in unusual places", fold, results)
    report.tables.append(bias_table(results))
    return report


def unusual_fold(data: Data) -> Fold:
    """Charades-CD has this shift already, and a test split without it."""
    if data.usual_test:
        return Fold("the dataset's own split", data.train, data.validation, data.test)
    return shifts.unusual_places(data.everything())


def place_rows(study: Study, fold: Fold) -> list[Row]:
    scored = replace(fold, test=[*fold.test, *study.data.usual_test])
    plain, debiased, control = _rows(study, scored, (SWAPPED, NOUNS, SHUFFLED))
    names = ["swad"] if study.reads_proposals() else ["move-moment", "swad"]
    others = [
        Row(f"{plain.name} + {name}", {**plain.layer, "methods": [name]}, True, plain.protocol)
        for name in names
    ]
    return [plain, debiased, control, *others]


def unseen_pairs(study: Study, folder: Path) -> Report:
    return _of_words(study, folder, "Verbs and nouns never seen together", shifts.unseen_pairs)


def made_rare(study: Study, folder: Path) -> Report:
    return _of_words(study, folder, "Frequent words made rare", shifts.made_rare)


def _of_words(study: Study, folder: Path, title: str, split: _Split) -> Report:
    if study.settings.get("extra"):
        raise VidwhenError("extra: it would bring back the words that are held out. Omit it.")
    every = study.data.everything()
    fold = split(every, tag_sentences([e.text for e in every], require_tagger(), study.progress))
    return _report(study, folder, title, fold, study.run(_rows(study, fold)))


def _rows(study: Study, fold: Fold, spoiled: tuple[str, ...] = ()) -> list[Row]:
    (name,) = study.backbones("dtsg")
    plain = Row(name, {"backbone": name}, True, lambda data: [fold], spoiled)
    return [
        plain,
        replace(plain, name=f"{name} + debias", layer={"backbone": name, "methods": ["debias"]}),
        Row("with random negatives", RANDOM_NEGATIVES, False, plain.protocol),
    ]


def _report(study: Study, folder: Path, title: str, fold: Fold, results: Results) -> Report:
    """The first row is the plain one."""
    plain, wanted = next(iter(results)), set(fold.test)
    shifted = np.array([example in wanted for example in results[plain][0].examples])

    def columns(scores: Scores) -> dict[str, float]:
        cells = {name: 100 * scores[name][shifted].mean() for name in _METRICS if name in scores}
        if not shifted.all():
            cells[f"{HEADLINE} with no shift"] = 100 * scores[HEADLINE][~shifted].mean()
        return cells

    against = dict.fromkeys(results, plain)
    table = results_table(title, study, results, columns, {}, against, shifted)
    table.note += f" {len(fold.train):,} labels train and {len(fold.test):,} test: {fold.name}."
    return Report([table], [draw_bars(folder / "shift.png", table, [HEADLINE])])
