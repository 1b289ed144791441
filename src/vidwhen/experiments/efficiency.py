"""The size and speed of exported models."""

import platform
import time
from collections.abc import Sequence

import numpy as np

from vidwhen.datasets.labels import Example
from vidwhen.experiments.report import Cell, Table
from vidwhen.experiments.study import Results, Study
from vidwhen.features.sources import FeatureSource
from vidwhen.localize.trained.manifest import GRAPH
from vidwhen.localize.trained.model import TrainedModel
from vidwhen.localize.trained.windowed import WindowedModel
from vidwhen.training.answering import open_trained

_QUERIES, _WARM_UP = 200, 5


def measure_models(study: Study, results: Results) -> Table:
    runs = {name: seeds[0].runs[0] for name, seeds in results.items()}
    models = {
        name: open_trained(run.model, run.config, study.location.encoder, study.data.test)
        for name, run in runs.items()
    }
    seconds = query_seconds(list(models.values()), study.data.test, study.data.source)
    rows: dict[str, dict[str, Cell]] = {
        name: {
            "parameters": model.manifest.training["parameters"],
            "graph bytes": (model.folder / GRAPH).stat().st_size,
            "ms a query": round(1000 * median, 2),
        }
        for (name, model), median in zip(models.items(), seconds, strict=True)
    }
    note = (
        f"Median time for five spans, on one {platform.machine()} CPU core, given the features of "
        "the video and of the sentence. The models took turns, after a warm-up."
    )
    return Table("Size and speed", rows, note)


def query_seconds(
    models: Sequence[TrainedModel], examples: Sequence[Example], source: FeatureSource
) -> list[float]:
    """The median for each model."""
    times = []
    for example in [examples[0]] * _WARM_UP + list(examples[:_QUERIES]):
        video = source.load(example)
        for model in models:
            assert isinstance(model, WindowedModel)
            query = model.query_arrays(example.text)
            began = time.perf_counter()
            for window, clips in model.windows(video):
                model.locate_in(window, clips | query, 5)
            times.append(time.perf_counter() - began)
    return [float(t) for t in np.median(np.reshape(times, (-1, len(models)))[_WARM_UP:], axis=0)]
