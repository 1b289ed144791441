"""The tables and figures of Wang et al. 2023. Every one leaves each scene out in turn."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from vidwhen.evaluation.figures import saved_figure
from vidwhen.experiments import published
from vidwhen.experiments.protocols import seen_scenes, supervised, unseen_scenes
from vidwhen.experiments.report import Report, Spread, Table
from vidwhen.experiments.scene_features import compare_features
from vidwhen.experiments.study import Row, Study
from vidwhen.experiments.tables import draw_bars, group_columns, results_table
from vidwhen.experiments.timelines import draw_timelines

_NAME = "scene-robust"
_GAMMAS = (0.0, 0.1, 0.3, 0.5)
_WEIGHT_FACTORS = (0.0, 0.2, 1.0, 5.0)


def _variant(name: str, headline: bool = False, **options: Any) -> Row:
    return Row(name, {"methods": [_NAME], "options": {_NAME: options}}, headline, unseen_scenes)


BASE, METHOD = Row("Base", {}, True, unseen_scenes), _variant("Scene-robust", True)


def leave_one_scene_out(study: Study, folder: Path) -> Report:
    names = ("MMD", "DANN", "JSD", "MMD-AAE", "MMA")
    baselines = [Row(name, {"methods": [name.lower()]}, False, unseen_scenes) for name in names]
    table = _table(study, [BASE, METHOD, *baselines, Row("Supervised", {}, True, supervised)])
    return Report([table], [draw_bars(folder / "average.png", table, ["Avg"])])


def leave_one_cluster_out(study: Study, folder: Path) -> Report:
    study.data = study.data.clustered(study.progress)
    return leave_one_scene_out(study, folder)


def scene_gap(study: Study, folder: Path) -> Report:
    """What a method could win back. Where it is nothing, a trial says nothing about the method."""
    table = _table(study, [BASE, Row("Having seen the scene", {}, True, seen_scenes)])
    table.note += " Both rows train on as many labels, so the gain is the gap."
    return Report([table])


def cluster_gap(study: Study, folder: Path) -> Report:
    study.data = study.data.clustered(study.progress)
    return scene_gap(study, folder)


def ablation(study: Study, folder: Path) -> Report:
    alone = {"mixup": False, "frd": False}
    rows = [
        BASE,
        *(_variant(f"align {name}", align=[name], **alone) for name in ("text", "video", "fused")),
        _variant("align both", **alone),
        _variant("align both, mixup", frd=False),
        METHOD,
        _variant("without intra", intra=False),
        _variant("without inter", inter=False),
    ]
    table = _table(study, rows)
    return Report([table], [draw_bars(folder / "average.png", table, ["Avg"])])


def gamma_sweep(study: Study, folder: Path) -> Report:
    return _sweep(study, folder, "gamma", "gamma", _GAMMAS)


def lambda_sweep(study: Study, folder: Path) -> Report:
    weight = study.config(METHOD.layer).options[_NAME]["weight"]
    return _sweep(study, folder, "lambda", "weight", [weight * f for f in _WEIGHT_FACTORS])


def features(study: Study, folder: Path) -> Report:
    rows = [
        Row(row.name, row.layer, False, lambda d: unseen_scenes(d)[:1]) for row in (BASE, METHOD)
    ]
    study.require_even_clips()
    return compare_features(study, study.run(rows), folder)


def timelines(study: Study, folder: Path) -> Report:
    rows = [Row(row.name, row.layer, False, unseen_scenes) for row in (BASE, METHOD)]
    return Report([], [draw_timelines(folder / "timelines.png", study.run(rows))])


def _table(study: Study, rows: Sequence[Row]) -> Table:
    results = study.run(rows)
    scenes = [example.scene for example in results["Base"][0].examples]
    columns = group_columns(scenes, study.data.target_scenes())
    quoted = published.SCENE_RESULTS.get(study.data.dataset or "", {})
    if study.data.unscored is not None:
        quoted = {}  # clusters are not the paper's scenes
    title = "R@1 at IoU 0.5 in the scene left out"
    return results_table(title, study, results, columns, quoted, dict.fromkeys(results, "Base"))


def _sweep(study: Study, folder: Path, symbol: str, option: str, values: Sequence[float]) -> Report:
    rows = [_variant(f"{symbol} = {value:g}", False, **{option: value}) for value in values]
    table = _table(study, [Row("Base", {}, False, unseen_scenes), *rows])
    averages = [table.rows[row.name]["Avg"] for row in (BASE, *rows)]
    base, *points = (cell for cell in averages if isinstance(cell, Spread))
    with saved_figure(path := folder / f"{symbol}.png", 6, 3.8) as figure:
        axes = figure.add_subplot(xlabel=symbol, ylabel="average R@1 at IoU 0.5 (%)")
        means, spreads = [p.mean for p in points], [p.spread or 0 for p in points]
        axes.errorbar([f"{value:g}" for value in values], means, spreads, fmt="o-", label=_NAME)
        axes.axhline(base.mean, color="grey", linestyle="--", label="Base")
        axes.margins(y=0.5)
        axes.legend(frameon=False)
    return Report([table], [path])
