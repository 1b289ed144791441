"""Training on a library's labels in a worker, which keeps torch out of the caller's process."""

from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import closing, contextmanager
from contextvars import copy_context
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from vidwhen.core.errors import VidwhenError
from vidwhen.core.progress import Advance, Progress
from vidwhen.core.spans import Label
from vidwhen.runtime.cluster import WorkerLost
from vidwhen.runtime.executors import ProcessExecutor, run_task
from vidwhen.runtime.tasks import Channel

_POLL_SECONDS = 0.25


@dataclass(frozen=True)
class _Step:
    label: str
    share: float


def train_in_worker(
    library: Path, encoder: str, labels: Sequence[Label], out: Path, progress: Progress
) -> dict[str, Any]:
    """`progress` is told often, so that it can stop the job even while the worker says nothing."""
    executor, result, step = ProcessExecutor(), dict[str, Any](), _Step("Training", 0)

    def keep(produced: _Step | dict[str, Any]) -> None:
        nonlocal step
        if isinstance(produced, _Step):
            step = produced
        else:
            result.update(produced)

    with ThreadPoolExecutor(1) as pool:
        calls = [(library, encoder, labels, out)]
        job = pool.submit(
            copy_context().run, lambda: run_task(executor, _train, calls, keep, lambda _: None)
        )
        try:
            while not job.done():
                shown = _Step(step.label, 0)
                with progress(shown.label, 1) as advance:
                    while not job.done() and (latest := step).label == shown.label:
                        advance(latest.share - shown.share)
                        shown = latest
                        wait([job], _POLL_SECONDS)
            job.result()
        except WorkerLost as error:
            raise VidwhenError("Training was killed, perhaps for want of memory.") from error
        finally:
            executor.stop()
    return result


def _train(
    channel: Channel, library: Path, choice: str, labels: Sequence[Label], out: Path
) -> None:
    from vidwhen.datasets.labels import Example
    from vidwhen.datasets.queries import pool_rows
    from vidwhen.library.db.store import Store
    from vidwhen.library.encoder import encoder_of
    from vidwhen.library.features import LibraryFeatures
    from vidwhen.training.request import train_on

    @contextmanager
    def progress(label: str, total: float) -> Iterator[Advance]:
        done = 0.0

        def advance(amount: float) -> None:
            nonlocal done
            done += amount
            channel.produce(_Step(label, min(done / (total or 1), 1)))

        advance(0)
        yield advance

    rows = [
        Example(label.video, label.text, ((label.start, label.end),), f"label {label.number}")
        for label in labels
    ]
    examples = pool_rows(rows)
    with closing(Store(library)) as store:
        source = LibraryFeatures(store, encoder_of(store, choice, progress), examples)
        channel.produce(train_on(source, examples, None, {}, out, choice, progress, lambda _: None))
