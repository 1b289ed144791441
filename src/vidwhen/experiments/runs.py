"""Training and scoring many runs. Each has a folder named for all that decides it."""

import hashlib
import json
import multiprocessing
import os
import threading
import time
import warnings
from collections.abc import Sequence
from concurrent.futures import ProcessPoolExecutor, as_completed
from concurrent.futures.process import BrokenProcessPool
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import torch

from vidwhen.core.cluster import connect
from vidwhen.core.errors import VidwhenError, VidwhenWarning, warn
from vidwhen.core.files import require_file, write_aside
from vidwhen.core.machine import core_count
from vidwhen.core.progress import Progress, silent
from vidwhen.core.spans import Moment
from vidwhen.datasets.labels import Example, Labels
from vidwhen.datasets.tags import require_tagger
from vidwhen.encoders.source import find_source
from vidwhen.evaluation.bias import bias_report
from vidwhen.evaluation.metrics import MOMENTS_SCORED, Conventions
from vidwhen.evaluation.predictions import read_predictions, write_predictions
from vidwhen.experiments.data import Location, load_data
from vidwhen.experiments.protocols import Fold
from vidwhen.features.sources import FeatureSource
from vidwhen.localize.batch import answer_examples
from vidwhen.localize.trained.folder import MANIFEST, UNFINISHED
from vidwhen.localize.trained.model import TrainedModel
from vidwhen.training.config import Config
from vidwhen.training.contract import Need
from vidwhen.training.train import Job, train_model

PREDICTIONS, BIAS, TIMING = "predictions.jsonl", "bias.json", "timing.json"
_VIDEOS_SAMPLED = 16


@dataclass(frozen=True)
class Run:
    config: Config
    fold: Fold
    inputs: str
    """Tells the features, words and tagger from any others."""
    root: Path
    with_bias: bool = False

    @cached_property
    def folder(self) -> Path:
        parts = (self.fold.train, self.fold.validation or [], self.fold.test)
        labels = [[(e.video, e.text, e.spans, e.scene, e.duration) for e in own] for own in parts]
        whole = json.dumps([self.config.model_dump(exclude={"device"}), labels, self.inputs])
        return self.root / hashlib.sha256(whole.encode()).hexdigest()[:16]

    @property
    def model(self) -> Path:
        return self.folder / "model"

    def is_done(self) -> bool:
        return all((self.folder / n).exists() for n in [PREDICTIONS, *[BIAS] * self.with_bias])

    def answers(self) -> list[list[Moment]]:
        return read_predictions(self.folder / PREDICTIONS, Labels(self.folder, "", self.fold.test))

    def read(self, name: str) -> Any:
        return json.loads((self.folder / name).read_bytes())


def complete(
    runs: Sequence[Run],
    source: FeatureSource,
    origin: tuple[Location, str],
    jobs: int,
    progress: Progress,
) -> None:
    """Does those that are not done. With several `jobs`, each process opens `origin` itself."""
    todo = _undone(runs)
    with progress(f"Training {len(todo)} models", len(todo)) as advance:
        if min(jobs, len(todo)) <= 1:
            for run in todo:
                perform(run, source, origin[0].encoder, progress)
                advance(1)
            return
        context, others = multiprocessing.get_context("spawn"), multiprocessing.active_children()
        with ProcessPoolExecutor(jobs, context, _start_worker, (*origin, jobs)) as pool:
            try:
                for job in as_completed([pool.submit(_work, run) for run in todo]):
                    for message in job.result():
                        warn(message)
                    advance(1)
            except BaseException as error:
                for worker in set(multiprocessing.active_children()) - set(others):
                    worker.terminate()  # its checkpoint stays
                if isinstance(error, BrokenProcessPool):
                    raise VidwhenError(
                        "A training process died, perhaps for want of memory. "
                        "Run this again, with fewer --jobs, to carry on."
                    ) from error
                raise


def complete_on_cluster(
    runs: Sequence[Run], origin: tuple[Location, str], address: str, progress: Progress
) -> None:
    """Every node must see the data, and the runs' folder, at the paths that they have here."""
    if not (todo := _undone(runs)):
        return
    with (
        connect(address) as cluster,
        progress(f"Training {len(todo)} models", len(todo)) as advance,
    ):
        for messages in cluster.run(_work_on_node, [(run, *origin, Path.cwd()) for run in todo]):
            for message in messages:
                warn(message)
            advance(1)
    if _undone(todo):
        raise VidwhenError(
            f"{todo[0].root}: the cluster's results are not here. Put --out on a shared drive."
        )


def _undone(runs: Sequence[Run]) -> list[Run]:
    return list({run.folder: run for run in runs if not run.is_done()}.values())


def describe_inputs(config: Config, features: str, encoder: str | None) -> str:
    """For `Run.inputs`. `features` is what `sample_features` gave."""
    glove = config.glove and require_file(Path(config.glove)).st_size
    tagger = require_tagger().name if config.needs() & {Need.TAGS, Need.PARSE} else None
    return repr((features, glove or find_source(encoder).fingerprint(), tagger))


def sample_features(examples: Sequence[Example], source: FeatureSource, progress: Progress) -> str:
    """A hash of a few videos' features."""
    digest = hashlib.sha256()
    for example in examples[:: -(-len(examples) // _VIDEOS_SAMPLED)]:
        video = source.load(example, progress)
        digest.update(video.vectors.tobytes() + video.edges.tobytes())
    return digest.hexdigest()


def perform(run: Run, source: FeatureSource, encoder: str | None, progress: Progress) -> None:
    """Whatever part of it is not done yet."""
    fold = run.fold
    if (run.model / UNFINISHED).exists() or not (run.model / MANIFEST).exists():
        began = time.perf_counter()
        job = Job(run.config, source, fold.train, fold.validation, encoder, also_known=fold.test)
        train_model(job, run.model, progress)
        _write_json(run.folder / TIMING, {"seconds": time.perf_counter() - began})
    model = TrainedModel(run.model, encoder)
    if not (run.folder / PREDICTIONS).exists():
        answers = answer_examples(fold.test, source, model, MOMENTS_SCORED)
        write_predictions(run.folder / PREDICTIONS, fold.test, answers)
    if run.with_bias:
        conventions, sentences = Conventions(run.config.tie), model.training_sentences()
        _write_json(
            run.folder / BIAS, bias_report(fold.test, source, model, conventions, sentences)
        )


def _write_json(path: Path, document: object) -> None:
    with write_aside(path) as file:
        file.write(json.dumps(document, indent=1).encode())


_worker: dict[str, Any] = {}


def _start_worker(location: Location, paper: str, jobs: int) -> None:
    def leave_with_parent() -> None:
        if parent := multiprocessing.parent_process():
            parent.join()
            os._exit(1)  # or a killed experiment's workers would hold their runs' locks

    threading.Thread(target=leave_with_parent, daemon=True).start()
    _open_data(location, paper, max(1, core_count() // jobs))


def _open_data(location: Location, paper: str, threads: int) -> None:
    torch.set_num_threads(threads)
    if _worker.get("origin") != (location, paper):
        with warnings.catch_warnings(action="ignore"):  # the parent has given them
            source = load_data(location, paper, silent).source
        _worker.update(origin=(location, paper), source=source, encoder=location.encoder)


def _work_on_node(run: Run, location: Location, paper: str, folder: Path) -> list[str]:
    with suppress(OSError):
        os.chdir(folder)  # for paths that were typed relative to it
    _open_data(location, paper, 1)
    return _work(run)


def _work(run: Run) -> list[str]:
    """Returns the warnings, for the parent to give."""
    with warnings.catch_warnings(record=True, action="always") as caught:
        perform(run, _worker["source"], _worker["encoder"], silent)
    return list({str(w.message) for w in caught or [] if w.category is VidwhenWarning})
