"""Every experiment by name, and running one."""

from collections.abc import Callable
from dataclasses import asdict
from pathlib import Path
from typing import Any

from vidwhen.core.errors import VidwhenError
from vidwhen.experiments import debias, default_recipe, label_curves, scene_robust, under_shift
from vidwhen.experiments.report import Report
from vidwhen.experiments.study import NO_PAPER, Study
from vidwhen.training.config import Config

Experiment = Callable[[Study, Path], Report]

EXPERIMENTS: dict[str, tuple[str, Experiment]] = {
    "leave-one-scene-out": ("scene-robust", scene_robust.leave_one_scene_out),
    "leave-one-cluster-out": ("scene-robust", scene_robust.leave_one_cluster_out),
    "scene-gap": ("scene-robust", scene_robust.scene_gap),
    "cluster-gap": ("scene-robust", scene_robust.cluster_gap),
    "scene-ablation": ("scene-robust", scene_robust.ablation),
    "gamma-sweep": ("scene-robust", scene_robust.gamma_sweep),
    "lambda-sweep": ("scene-robust", scene_robust.lambda_sweep),
    "scene-features": ("scene-robust", scene_robust.features),
    "scene-timelines": ("scene-robust", scene_robust.timelines),
    "scene-labels": ("scene-robust", label_curves.in_unseen_scenes),
    "debias": ("debias", debias.comparison),
    "debias-ablation": ("debias", debias.ablation),
    "plug-and-play": ("debias", debias.plug_and_play),
    "rare-words": ("debias", debias.rare_words),
    "efficiency": ("debias", debias.efficiency),
    "negatives": ("debias", debias.negatives),
    "debias-timelines": ("debias", debias.timelines),
    "unusual-places": ("debias", under_shift.unusual_places),
    "unseen-pairs": ("debias", under_shift.unseen_pairs),
    "made-rare": ("debias", under_shift.made_rare),
    "place-labels": ("debias", label_curves.in_unusual_places),
    "folds": (NO_PAPER, default_recipe.folds),
}
"""Each with its paper, which decides the splits and the presets."""


def paper_of(name: str) -> str:
    if name not in EXPERIMENTS:
        raise VidwhenError(
            f"There is no experiment {name!r}. Choose from {', '.join(EXPERIMENTS)}."
        )
    return EXPERIMENTS[name][0]


def run_experiment(name: str, study: Study) -> tuple[str, dict[str, Any]]:
    """Writes the report into a folder of that name. Returns it as Markdown and as a document."""
    report, data = EXPERIMENTS[name][1](study, study.out / name), study.data
    about: dict[str, Any] = {
        "labels": data.dataset or study.location.data.resolve().name,
        "features": data.source.spec.name,
    }
    if study.used:
        config, rules = study.used[0].config, asdict(study.conventions)
        trained = (" + ".join([run.config.backbone, *run.config.methods]) for run in study.used)
        about["trained"] = ", ".join(dict.fromkeys(trained))
        words = config.glove or config.text_features
        about["words"] = Path(words).name if words else "the text encoder's"
        if config.extra:
            files = ", ".join(Path(name).name for name in config.extra)
            about["extra labels"] = f"{files}. In the first run, {study.extra_note}"
        about["size"] = _sizes([run.config for run in study.used])
        held = (
            "the validation split" if study.used[0].fold.validation else "held-out training videos"
        )
        about["epoch chosen by"] = f"{config.select_on} on {held}"
        if study.keeps_last_epoch:
            about["epoch chosen by"] = "nothing: the last is kept"
        about["conventions"] = f"IoU {rules['tie']} the threshold, labels clamped, NMS {config.nms}"
    runs = {
        run.folder.name: {"fold": run.fold.name, "config": run.config.model_dump(mode="json")}
        for run in study.used
    }
    return report.markdown(name, about), report.write(study.out / name, about, runs)


def _sizes(configs: list[Config]) -> str:
    """Backbones are named only if they differ."""
    backbones: dict[str, dict[str, None]] = {}
    for config in configs:
        size = f"width {config.width}, {config.clips} clips, up to {config.epochs} epochs"
        backbones.setdefault(size, {})[config.backbone] = None
    if len(backbones) == 1:
        return next(iter(backbones))
    return "; ".join(f"{size} ({', '.join(names)})" for size, names in backbones.items())
