"""The tables and figures of Liu, Qu and Hu 2022, on a dataset's own test split."""

import itertools
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from vidwhen.evaluation.bias import SWAPPED, find_rare
from vidwhen.evaluation.report import Scores
from vidwhen.experiments import published
from vidwhen.experiments.efficiency import measure_models
from vidwhen.experiments.mined import show_negatives
from vidwhen.experiments.report import Cell, Report, Spread, Table
from vidwhen.experiments.study import Results, Row, Study
from vidwhen.experiments.tables import (
    HEADLINE,
    PUBLISHED_NOTE,
    draw_bars,
    metric_columns,
    results_table,
)
from vidwhen.experiments.timelines import draw_timelines
from vidwhen.text.tagging import require_tagger, tag_sentences
from vidwhen.training.spoiling import TRIALS

RANDOM_NEGATIVES = {"methods": ["debias"], "negatives": "random"}

_BRANCHES = ("video", "noun", "verb")
_HEADLINE_BACKBONES = ("dtsg", "vslnet")


def _pair(study: Study, backbone: str, spoiled: tuple[str, ...] = ()) -> list[Row]:
    is_headline = backbone in study.backbones(*_HEADLINE_BACKBONES)
    plain = Row(backbone, {"backbone": backbone}, is_headline, spoiled=spoiled)
    return [
        plain,
        replace(plain, name=f"{backbone} + debias", layer={**plain.layer, "methods": ["debias"]}),
    ]


def _beside_plain_ones(study: Study, *plain: str) -> list[Row]:
    *others, last = study.backbones(*plain, "dtsg")
    return [*(_pair(study, name)[0] for name in others), *_pair(study, last)]


def _variant(name: str, **options: Any) -> Row:
    return Row(name, {"methods": ["debias"], "options": {"debias": options}})


def comparison(study: Study, folder: Path) -> Report:
    names: Sequence[str] = study.backbones(*_HEADLINE_BACKBONES)
    results = study.run([row for name in names for row in _pair(study, name, TRIALS)])
    table = _table("Plain against debiased", study, results)
    tables = [table, _rare_table(study, results), bias_table(results)]
    if quoted := published.COMPARISON.get(study.data.dataset or ""):
        names = _metrics(study)[:4]
        rows: dict[str, dict[str, Cell]] = {
            method: dict(zip(names, row.split(), strict=True)) for method, row in quoted.items()
        }
        tables.append(Table("Published", rows, PUBLISHED_NOTE))
    return Report(tables, [draw_bars(folder / "comparison.png", table, [HEADLINE])])


def ablation(study: Study, folder: Path) -> Report:
    def others(name: str) -> list[str]:
        return [branch for branch in _BRANCHES if branch != name]

    (backbone,) = study.backbones("dtsg")
    rows = [
        *_pair(study, backbone),
        _variant("no branch", branches=[]),
        *(_variant(f"{name} branch", branches=[name]) for name in _BRANCHES),
        *(
            _variant(f"{a} and {b} branches", branches=[a, b])
            for a, b in itertools.combinations(_BRANCHES, 2)
        ),
        _variant("no BIM", bim=[]),
        *(_variant(f"no {name} BIM", bim=others(name)) for name in _BRANCHES),
        _variant("no negatives", negatives=[]),
        _variant("no negative video", negatives=["query"]),
        _variant("no negative query", negatives=["video"]),
        Row("random negatives", RANDOM_NEGATIVES),
    ]
    table = _table("Ablations", study, study.run(rows), backbone)
    return Report([table], [draw_bars(folder / "ablations.png", table, [HEADLINE])])


def plug_and_play(study: Study, folder: Path) -> Report:
    names = study.backbones(*_HEADLINE_BACKBONES, "cmin", "drn", "cbln", "tan2d")
    results = study.run([row for name in names for row in _pair(study, name, (SWAPPED,))])
    table = _table("Each backbone", study, results)
    for name, cells in bias_table(results).rows.items():
        table.rows[name] |= cells
    return Report([table], [draw_bars(folder / "backbones.png", table, [HEADLINE])])


def rare_words(study: Study, folder: Path) -> Report:
    rows = _beside_plain_ones(study, "tan2d", "drn")
    table = _rare_table(study, study.run(rows))
    columns = [name for name in ("rare", "common") if name in table.rows[rows[-1].name]]
    return Report([table], [draw_bars(folder / "rare.png", table, columns)])


def efficiency(study: Study, folder: Path) -> Report:
    study.require_even_clips()
    rows = _beside_plain_ones(study, "vslnet", "tan2d", "drn")
    table = measure_models(study, study.run([replace(row, headline=False) for row in rows]))
    if study.data.dataset == "tacos":
        for name, figures in published.EFFICIENCY.items():
            table.rows.setdefault(name, {})["published"] = figures
    return Report([table])


def negatives(study: Study, folder: Path) -> Report:
    return show_negatives(study, folder)


def timelines(study: Study, folder: Path) -> Report:
    results = study.run([replace(row, headline=False) for row in _beside_plain_ones(study)])
    return Report([], [draw_timelines(folder / "timelines.png", results)])


def _metrics(study: Study) -> Sequence[str]:
    levels = (0.3, 0.5) if study.data.dataset == "tacos" else (0.5, 0.7)
    return [*(f"R{top}@{level}" for top in (1, 5) for level in levels), "mIoU"]


def _table(title: str, study: Study, results: Results, plain: str | None = None) -> Table:
    against = {name: plain or name.split()[0] for name in results}
    quoted = published.DEBIAS_RESULTS if study.data.dataset == "activitynet" else {}
    return results_table(title, study, results, metric_columns(_metrics(study)), quoted, against)


def _rare_table(study: Study, results: Results) -> Table:
    texts = [example.text for example in next(iter(results.values()))[0].examples]
    counted = Counter(example.text for example in study.data.train)
    tags = tag_sentences([*texts, *counted], require_tagger(), study.progress)
    rare = find_rare(texts, counted, tags)

    def columns(scores: Scores) -> dict[str, float]:
        groups = {"rare": rare, "common": ~rare}
        return {n: 100 * scores[HEADLINE][mask].mean() for n, mask in groups.items() if mask.any()}

    table = results_table(
        "R@1 at IoU 0.5 by how rare the words are", study, results, columns, {}, {}
    )
    table.note += f" {np.sum(rare)} queries are rare and {np.sum(~rare)} are common."
    return table


def bias_table(results: Results) -> Table:
    rows: dict[str, dict[str, Cell]] = {}
    for name, outcomes in results.items():
        if not outcomes[0].runs[0].spoiled:
            continue
        by_seed = [outcome.runs[0].recalls() for outcome in outcomes]
        rows[name] = {
            trial: Spread.of([recalls[trial] for recalls in by_seed])
            for trial in outcomes[0].runs[0].spoiled
        }
    note = "A model that uses the sentence and the video loses much when either is spoiled."
    return Table("R@1 at IoU 0.5 with the inputs spoiled", rows, note)
