"""What methods cost in a step, what loading costs in an epoch, and how fast models answer."""

import tempfile
import time
import warnings
from contextlib import ExitStack
from pathlib import Path

import numpy as np
import torch

from benchmarks.common import DATA
from vidwhen.datasets.read import read_labels
from vidwhen.experiments.efficiency import query_seconds
from vidwhen.features.sources import PublishedFeatures
from vidwhen.localize.trained.load import open_model
from vidwhen.training.recipes import choose_config
from vidwhen.training.train import TrainJob, prepare, train_model

PAIRS = {"vslbase": "scene-robust", "dtsg": "debias", "vslnet": "debias"}


def compare(backbone, method, examples, source, scratch):
    shared = {"backbone": backbone, "balance_scenes": method == "scene-robust", "device": "cpu"}
    jobs = [
        TrainJob(choose_config(len(examples), shared, {"methods": methods}), source, examples)
        for methods in ([], [method])
    ]
    random, times = np.random.default_rng(0), []
    with ExitStack() as stack:
        both = [stack.enter_context(prepare(job)) for job in jobs]
        for numbers in both[0].sampler.epoch(random):  # in turns, so that drift hits both alike
            for ready in both:
                began = time.perf_counter()
                batch = ready.loader.batch(ready.trainer.network, numbers, random)
                loaded = time.perf_counter()
                ready.trainer.step(batch, 0.5)
                times.append((loaded - began, time.perf_counter() - loaded))
    loading, stepping = np.median(np.reshape(times, (-1, 2, 2)), axis=0).T

    models = []
    for number, job in enumerate(jobs):
        config = job.config.model_copy(update={"epochs": 1})
        train_model(TrainJob(config, source, examples[:300]), scratch / str(number))
        models.append(open_model(scratch / str(number)))
    answering = query_seconds(models, examples, source)
    for n, name in enumerate((backbone, f"{backbone} + {method}")):
        print(
            f"| {name} | {1000 * stepping[n]:.0f} | {stepping[n] / stepping[0]:.2f}x "
            f"| {loading[n] / (loading[n] + stepping[n]):.1%} "
            f"| {models[n].manifest.training['parameters']:,} | {1000 * answering[n]:.2f} |",
            flush=True,
        )


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    labels = read_labels(DATA / "charades-clip/train.csv").examples
    features = PublishedFeatures(DATA / "charades-clip/features")
    print(f"{torch.get_num_threads()} threads")
    print("| | ms a step | against plain | loading | parameters | ms a query |")
    with tempfile.TemporaryDirectory() as folder:
        for pair in PAIRS.items():
            compare(*pair, labels, features, Path(folder))
