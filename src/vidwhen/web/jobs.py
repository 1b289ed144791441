"""Long work in the background, one job at a time."""

import itertools
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import CancelledError, ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import astuple, dataclass, field
from typing import Any, Literal

from starlette.exceptions import HTTPException

from vidwhen.core.errors import VidwhenError, collecting_warnings
from vidwhen.core.progress import Advance, Progress
from vidwhen.web.progress import Meter
from vidwhen.web.wording import for_page

MAX_WAITING = 500

_REMEMBERED = 50

State = Literal["waiting", "running", "done", "failed", "stopped"]


@dataclass
class Job:
    """Indexing or training, and how far it has got."""

    number: int
    kind: Literal["index", "train"]
    title: str
    state: State = "waiting"
    step: str = ""
    share: float | None = None
    seconds_left: float | None = None
    error: str | None = None
    warnings: list[str] = field(default_factory=list)
    result: dict[str, Any] | None = None


JobFunction = Callable[[Job, Progress], dict[str, Any]]


class Jobs:
    """The queue of jobs, with the last few that ended."""

    def __init__(self, first_number: int) -> None:
        self._jobs: dict[int, Job] = {}
        self._stopping: set[int] = set()
        self._numbers, self._lock = itertools.count(first_number), threading.Lock()
        self._pool = ThreadPoolExecutor(1)

    def all(self) -> list[Job]:
        with self._lock:
            return list(self._jobs.values())

    def add(self, kind: Literal["index", "train"], title: str, work: JobFunction) -> Job:
        with self._lock:
            if kind == "train" and (twin := self._unended(kind, title)):
                return twin  # asked twice, as by a double click
            ended = [n for n, job in self._jobs.items() if job.state not in ("waiting", "running")]
            if len(self._jobs) - len(ended) >= MAX_WAITING:
                raise HTTPException(429, f"{MAX_WAITING} jobs are waiting. Let some finish first.")
            for number in ended[:-_REMEMBERED]:
                del self._jobs[number]
            job = Job(next(self._numbers), kind, title)
            self._jobs[job.number] = job
        self._pool.submit(self._run, job, work)
        return job

    def stop(self, number: int) -> None:
        """One that has ended is forgotten."""
        with self._lock:
            if job := self._jobs.get(number):
                self._stopping.add(number)
                if job.state != "running":
                    del self._jobs[number]

    def close(self) -> None:
        for job in self.all():
            self.stop(job.number)
        self._pool.shutdown(cancel_futures=True)

    def _unended(self, kind: str, title: str) -> Job | None:
        for number, job in self._jobs.items():
            going = job.state in ("waiting", "running") and number not in self._stopping
            if going and (job.kind, job.title) == (kind, title):
                return job
        return None

    def _run(self, job: Job, work: JobFunction) -> None:
        @contextmanager
        def progress(label: str, total: float) -> Iterator[Advance]:
            meter = Meter(label, total)

            def advance(amount: float) -> None:
                if job.number in self._stopping:
                    raise CancelledError
                meter.advance(amount)
                job.step, job.share, job.seconds_left = astuple(meter.read())

            yield advance

        with self._lock:
            if job.number in self._stopping:
                return
            job.state = "running"
        ending: State = "done"
        with collecting_warnings() as warnings:
            try:
                job.result = work(job, progress)
            except CancelledError:
                ending = "stopped"
            except Exception as error:
                known, ending = isinstance(error, VidwhenError), "failed"
                job.error = for_page(str(error)) if known else f"Unexpected {error!r}"
        job.warnings = list(map(for_page, warnings))
        job.state = ending
