"""How a model's features group by scene, before and after alignment."""

from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import torch
from numpy.typing import NDArray

from vidwhen.core.sentence import printable
from vidwhen.datasets.labels import Example
from vidwhen.evaluation.figures import saved_figure
from vidwhen.experiments.report import Cell, Report, Table
from vidwhen.experiments.study import Results, Study
from vidwhen.localize.trained.windowed import WindowedModel
from vidwhen.training.answering import open_trained
from vidwhen.training.contract import Seq
from vidwhen.training.methods.distances import scene_distances
from vidwhen.training.runs import Run
from vidwhen.training.save import read_network

_VIDEOS_A_SCENE = 150
_NEIGHBOURS, _PROBE_FOLDS = 10, 5

Features = NDArray[np.float32]


def compare_features(study: Study, results: Results, folder: Path) -> Report:
    """Of the models of the first fold, on as many videos from each scene."""
    fold = next(iter(results.values()))[0].runs[0].fold
    targets, by_scene = study.data.target_scenes(), dict[str, dict[str, Example]]()
    for example in (*fold.train, *fold.test):
        if example.scene in targets:
            by_scene.setdefault(str(example.scene), {})[example.video] = example
    each = min(_VIDEOS_A_SCENE, *map(len, by_scene.values()))
    examples = [example for videos in by_scene.values() for example in list(videos.values())[:each]]
    names = [printable(s[:30]) + " (unseen)" * (s == fold.name) for s in by_scene]
    scenes, rows = np.repeat(np.arange(len(names)), each), dict[str, dict[str, Cell]]()

    with saved_figure(path := folder / "features.png", 9, 8) as figure:
        for row, (name, outcomes) in enumerate(results.items()):
            by_seed = [_pooled(study, outcome.runs[0], examples) for outcome in outcomes]
            if not rows:
                rows["the input"] = _measures([by_seed[0]["input"]], scenes)
            for column, stream in enumerate(("video", "fused")):
                rows[f"{name}, {stream}"] = _measures([seed[stream] for seed in by_seed], scenes)
                axes = figure.add_subplot(len(results), 2, 2 * row + column + 1)
                points = _scene_axes(by_seed[0][stream][0], scenes)
                for scene, label in enumerate(names):
                    across, up = points[scenes == scene].T
                    axes.scatter(across, up, s=9, alpha=0.7, label=label)
                axes.set_title(f"{name}: {stream} features")
        figure.legend(*axes.get_legend_handles_labels(), loc="outside lower center", ncols=3)
    note = (
        f"{each} videos a scene, as the mean over seeds. A linear probe names the scene of videos "
        "that it was not fitted to, from their features' mean over time, which is what is aligned, "
        f"or from their variation over time. By chance it gets {100 / len(names):.0f}%, and as "
        "many of a video's nearest neighbours share its scene. The plots' axes are the two "
        "directions along which the scenes' means differ most."
    )
    return Report([Table("How far features give the scene away", rows, note)], [path])


def _measures(by_seed: Sequence[Features], scenes: NDArray[np.intp]) -> dict[str, Cell]:
    def measure(means: Features, variations: Features) -> dict[str, float]:
        blocks = torch.from_numpy(means).view(scenes.max() + 1, -1, means.shape[1])
        return {
            "probe, mean (%)": probe_accuracy(means, scenes),
            "probe, variation (%)": probe_accuracy(variations, scenes),
            "neighbours in own scene (%)": _same_scene_share(means, scenes),
            "IIDM": float(sum(scene_distances(blocks, "gaussian"))),
            "spread": float(means.std(axis=0).mean()),
        }

    found = [measure(*pooled) for pooled in by_seed]
    return {
        name: round(float(np.mean([seed[name] for seed in found])), 1 if "%" in name else 3)
        for name in found[0]
    }


def probe_accuracy(values: Features, scenes: NDArray[np.intp]) -> float:
    """Of a ridge regression, in percent. Each fold holds as many videos of every scene."""
    # The floor keeps rounding errors in a constant channel from being read as features.
    rows = (values - values.mean(axis=0)) / np.maximum(values.std(axis=0), 1e-4).astype(np.float64)
    likeness, wanted = rows @ rows.T / rows.shape[1], np.eye(scenes.max() + 1)[scenes]
    folds, right = np.arange(len(scenes)) % np.bincount(scenes).min() % _PROBE_FOLDS, 0
    for held in folds == np.unique(folds)[:, None]:
        fitted = likeness[~held][:, ~held] + np.eye(np.sum(~held))
        guesses = likeness[held][:, ~held] @ np.linalg.solve(fitted, wanted[~held])
        right += np.sum(guesses.argmax(axis=1) == scenes[held])
    return 100 * right / len(scenes)


@torch.no_grad()
def _pooled(study: Study, run: Run, examples: Sequence[Example]) -> dict[str, Features]:
    """[2, videos, width] for each stream: the mean over time, and the standard deviation."""
    model = open_trained(run.model, run.config, study.location.encoder, examples)
    network, pooled = read_network(run.model, run.config), defaultdict(list)
    assert isinstance(model, WindowedModel)
    for example in examples:
        video = study.data.source.load(example)
        arrays = model.windows(video)[0][1] | model.query_arrays(example.text)
        tensors = {name: torch.from_numpy(array)[None] for name, array in arrays.items()}
        trace = network.backbone(network.clips(tensors), network.query(tensors))
        given = Seq(tensors["clips"], tensors["clip_mask"])
        for name, stream in {"input": given, "video": trace.video, "fused": trace.fused}.items():
            rows = stream.values[stream.mask]
            pooled[name].append(torch.stack([rows.mean(0), rows.std(0, correction=0)]))
    return {name: torch.stack(videos, 1).numpy() for name, videos in pooled.items()}


def _scene_axes(values: Features, scenes: NDArray[np.intp]) -> Features:
    centred = values - values.mean(axis=0)
    means = np.array([centred[scenes == scene].mean(axis=0) for scene in np.unique(scenes)])
    return np.asarray(centred @ np.linalg.svd(means)[2][:2].T)


def _same_scene_share(values: Features, scenes: NDArray[np.intp]) -> float:
    rows = torch.from_numpy(values)
    distances = torch.cdist(rows, rows).fill_diagonal_(torch.inf).numpy()
    nearest = np.argsort(distances, axis=1)[:, : min(_NEIGHBOURS, len(values) - 1)]
    return 100 * float((scenes[nearest] == scenes[:, None]).mean())
