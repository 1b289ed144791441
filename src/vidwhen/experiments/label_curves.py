"""Each method's gain against the number of training labels."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from vidwhen.datasets.labels import Example
from vidwhen.evaluation.figures import saved_figure
from vidwhen.experiments import scene_robust, under_shift
from vidwhen.experiments.report import Cell, Report, Spread, Table
from vidwhen.experiments.study import Row, SeedResult, Study
from vidwhen.experiments.tables import HEADLINE, Gain, paired_gain
from vidwhen.localize.trained.manifest import ModelManifest

_SHARES = (0.25, 0.5, 1.0)


def in_unseen_scenes(study: Study, folder: Path) -> Report:
    return _curves(study, folder, "in the scene left out", [scene_robust.BASE, scene_robust.METHOD])


def in_unusual_places(study: Study, folder: Path) -> Report:
    fold = under_shift.unusual_fold(study.data)
    rows = [row for row in under_shift.place_rows(study, fold) if row.headline]
    return _curves(study, folder, "in unusual places", rows, set(fold.test))


def _curves(
    study: Study, folder: Path, where: str, rows: Sequence[Row], asked: set[Example] | None = None
) -> Report:
    """The first row is the plain one."""
    plain, *others = (row.name for row in rows)
    table, counts = Table(f"R@1 at IoU 0.5 {where}, by training labels", {}), []
    gains: dict[str, list[Gain]] = {name: [] for name in others}
    for share in _SHARES:
        results = study.run([replace(row, share=share, spoiled=()) for row in rows])
        first = results[plain][0]
        judged = np.array([asked is None or example in asked for example in first.examples])
        counts.append(_labels_trained_on(first))
        recalls = [100 * seed.scores[HEADLINE][judged].mean() for seed in results[plain]]
        cells: dict[str, Cell] = {"labels": counts[-1], plain: Spread.of(recalls)}
        for name in others:
            gains[name].append(paired_gain(results[name], results[plain], judged))
            cells[f"gain of {name}"] = str(gains[name][-1])
        table.rows[f"{share:.0%} of the videos"] = cells
    table.note = "Percent over all queries, with 95% intervals over videos and seeds."
    with saved_figure(path := folder / "gains.png", 6, 3.8) as figure:
        axes = figure.add_subplot(xlabel="training labels", ylabel="points", xscale="log")
        for number, (name, points) in enumerate(gains.items()):
            apart = np.array(counts) * 1.03 ** (number - (len(gains) - 1) / 2)
            means, reaches = [p.mean for p in points], [p.reach or 0 for p in points]
            axes.errorbar(apart, means, reaches, fmt="o-", capsize=3, label=name)
        axes.axhline(0, color="grey", linestyle="--")
        axes.set_title(f"Gain in R@1 at IoU 0.5 {where}")
        axes.set_xticks(counts, [f"{count:,}" for count in counts])
        axes.minorticks_off()
        figure.legend(loc="outside lower center", ncols=len(gains), frameon=False)
    return Report([table], [path])


def _labels_trained_on(outcome: SeedResult) -> int:
    """As the mean over folds."""
    protocols = [ModelManifest.read(run.model).training["protocol"] for run in outcome.runs]
    total: int = sum(p["training_labels"] + p.get("extra_labels", 0) for p in protocols)
    return round(total / len(protocols))
