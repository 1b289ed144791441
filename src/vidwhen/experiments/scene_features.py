"""How a model's features group by scene, before and after alignment."""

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
from vidwhen.training.methods.distances import scene_distances
from vidwhen.training.runs import Run
from vidwhen.training.save import read_network

_VIDEOS_A_SCENE = 150
_NEIGHBOURS = 10

Features = NDArray[np.float32]


def compare_features(study: Study, results: Results, folder: Path) -> Report:
    """Of the models of the first fold, on as many videos from each scene."""
    runs = {name: outcomes[0].runs[0] for name, outcomes in results.items()}
    fold = next(iter(runs.values())).fold
    targets, by_scene = study.data.target_scenes(), dict[str, dict[str, Example]]()
    for example in (*fold.train, *fold.test):
        if example.scene in targets:
            by_scene.setdefault(str(example.scene), {})[example.video] = example
    each = min(_VIDEOS_A_SCENE, *map(len, by_scene.values()))
    examples = [example for videos in by_scene.values() for example in list(videos.values())[:each]]
    names = [printable(s[:30]) + " (unseen)" * (s == fold.name) for s in by_scene]
    scenes, rows = np.repeat(np.arange(len(names)), each), dict[str, dict[str, Cell]]()

    with saved_figure(path := folder / "features.png", 9, 8) as figure:
        for row, (name, run) in enumerate(runs.items()):
            for column, (stream, values) in enumerate(_pooled(study, run, examples).items()):
                axes = figure.add_subplot(len(runs), 2, 2 * row + column + 1)
                points = _scene_axes(values, scenes)
                for scene, label in enumerate(names):
                    axes.scatter(
                        points[scenes == scene, 0],
                        points[scenes == scene, 1],
                        s=9,
                        alpha=0.7,
                        label=label,
                    )
                axes.set_title(f"{name}: {stream} features")
                blocks = torch.from_numpy(values).view(len(names), each, -1)
                rows[f"{name}, {stream}"] = {
                    "IIDM": round(float(sum(scene_distances(blocks, "gaussian"))), 3),
                    "neighbours in own scene (%)": round(_own_scene_share(values, scenes), 1),
                    "spread": round(float(values.std(axis=0).mean()), 3),
                }
        figure.legend(*axes.get_legend_handles_labels(), loc="outside lower center", ncols=3)
    note = (
        f"{each} videos a scene. With no trace of the scene, {100 / len(names):.0f}% of a video's "
        "nearest neighbours would share it. The plots' axes are the two directions along which "
        "the scenes' means differ most."
    )
    return Report([Table("How far features give the scene away", rows, note)], [path])


@torch.no_grad()
def _pooled(study: Study, run: Run, examples: Sequence[Example]) -> dict[str, Features]:
    model = open_trained(run.model, run.config, study.location.encoder, examples)
    network = read_network(run.model, run.config)
    assert isinstance(model, WindowedModel)
    traces = []
    for example in examples:
        video = study.data.source.load(example)
        arrays = model.windows(video)[0][1] | model.query_arrays(example.text)
        tensors = {name: torch.from_numpy(array)[None] for name, array in arrays.items()}
        trace = network.backbone(network.clips(tensors), network.query(tensors))
        traces.append(torch.cat([trace.video.mean(), trace.fused.mean()]))
    video, fused = torch.stack(traces, 1).numpy()
    return {"video": video, "fused": fused}


def _scene_axes(values: Features, scenes: NDArray[np.intp]) -> Features:
    centred = values - values.mean(axis=0)
    means = np.array([centred[scenes == scene].mean(axis=0) for scene in np.unique(scenes)])
    return np.asarray(centred @ np.linalg.svd(means)[2][:2].T)


def _own_scene_share(values: Features, scenes: NDArray[np.intp]) -> float:
    rows = torch.from_numpy(values)
    distances = torch.cdist(rows, rows).fill_diagonal_(torch.inf).numpy()
    nearest = np.argsort(distances, axis=1)[:, : min(_NEIGHBOURS, len(values) - 1)]
    return 100 * float((scenes[nearest] == scenes[:, None]).mean())
