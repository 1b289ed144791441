"""Doing many runs, in this process, in several, or on a cluster."""

import multiprocessing
import os
import threading
import warnings
from collections.abc import Sequence
from concurrent.futures import ProcessPoolExecutor, as_completed
from concurrent.futures.process import BrokenProcessPool
from contextlib import closing, suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

import torch

from vidwhen.core.errors import VidwhenError, VidwhenWarning, warn
from vidwhen.core.progress import Progress, silent
from vidwhen.experiments.data import Location, load_data
from vidwhen.features.sources import FeatureSource
from vidwhen.runtime.cluster import connect
from vidwhen.runtime.cpu import core_count
from vidwhen.training.contract import Need
from vidwhen.training.dataset import LastDataset
from vidwhen.training.runs import Run, perform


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
            with closing(LastDataset()) as datasets:
                for run in todo:
                    perform(run, source, origin[0].encoder, progress, datasets)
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
    """Those that can share a dataset are put together."""
    todo: dict[Path, Run] = {}
    for run in runs:
        if not run.is_done():
            asked = (*todo.get(run.folder, run).spoiled, *run.spoiled)
            todo[run.folder] = replace(run, spoiled=tuple(dict.fromkeys(asked)))

    def dataset(run: Run) -> tuple[object, ...]:
        tagged, draws_validation = Need.TAGS in run.config.needs(), run.fold.validation is None
        return run.fold.name, len(run.fold.train), tagged, run.config.seed * draws_validation

    return sorted(todo.values(), key=dataset)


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
