"""What `train` starts from, scored on every fold of the labels."""

from pathlib import Path

from vidwhen.experiments.protocols import every_fold
from vidwhen.experiments.report import Report
from vidwhen.experiments.study import Row, Study
from vidwhen.experiments.tables import group_columns, results_table


def folds(study: Study, folder: Path) -> Report:
    usual = study.config({})
    name = " + ".join([usual.backbone, *usual.methods])
    rows = [Row(name, {}, True, every_fold)]
    if usual.methods:
        rows.append(Row(usual.backbone, {"methods": []}, False, every_fold))
    results = study.run(rows)
    first = results[name][0]
    fold_of = {example: run.fold.name for run in first.runs for example in run.fold.test}
    columns = group_columns([fold_of[e] for e in first.examples], [r.fold.name for r in first.runs])
    against = {name: usual.backbone} if len(results) > 1 else {}
    return Report([results_table("R@1 at IoU 0.5", study, results, columns, {}, against)])
