"""The work behind tool calls, which outlasts a client's timeout.

Clients cancel a call after about a minute. Its work then pauses, and the same call takes it up
again, so a job of any length ends.
"""

import threading
import time
from collections.abc import Callable, Iterator
from concurrent.futures import Future
from contextlib import contextmanager
from contextvars import ContextVar, copy_context
from dataclasses import dataclass, field
from typing import Any

from vidwhen.core.progress import Advance

KEPT_SECONDS = 120.0
_REPORT_EVERY_SECONDS = 0.5

Listener = Callable[[str], None]


class Cancelled(BaseException):
    """Nobody wants the result. Like an interrupt, it is not for the work itself to catch."""


@dataclass
class _Job:
    key: str
    result: Future[Any] = field(default_factory=Future)
    listener: Listener | None = None
    """None while no call waits for it."""
    given_up_at: float = 0

    @property
    def is_forgotten(self) -> bool:
        return not self.listener and time.monotonic() > self.given_up_at + KEPT_SECONDS


class Jobs:
    """Each runs on a thread of its own."""

    def __init__(self) -> None:
        self._given_up: list[_Job] = []
        self._calls = 0
        self._changed = threading.Condition()

    @contextmanager
    def waiting_for(
        self, key: str, work: Callable[[], Any], listener: Listener
    ) -> Iterator[Future[Any]]:
        """The result of the job with this key that was given up, or else of a new one."""
        with self._changed:
            self._given_up = [job for job in self._given_up if not job.is_forgotten]
            if job := next((job for job in self._given_up if job.key == key), None):
                self._given_up.remove(job)
            else:
                job = _Job(key)
                job.result.set_running_or_notify_cancel()  # so that no waiter can cancel it
                run = copy_context().run
                threading.Thread(target=run, args=(self._run, job, work), daemon=True).start()
            job.listener = listener
            self._calls += 1
            self._changed.notify_all()
        try:
            yield job.result
        except BaseException as error:
            if not isinstance(error, Exception):  # the call was cancelled; the job did not fail
                with self._changed:
                    job.listener, job.given_up_at = None, time.monotonic()
                    self._given_up.append(job)
            raise
        finally:
            with self._changed:
                self._calls -= 1

    def _run(self, job: _Job, work: Callable[[], Any]) -> None:
        _running.set((self, job))
        try:
            job.result.set_result(work())
        except Cancelled:
            pass
        except BaseException as error:
            job.result.set_exception(error)

    def _pause_if_unwanted(self, job: _Job) -> None:
        """It does not pause while any call waits, since that one may need a lock that it holds."""
        with self._changed:
            while not (job.is_forgotten or self._calls):
                self._changed.wait(job.given_up_at + KEPT_SECONDS - time.monotonic())
            if job.is_forgotten:
                raise Cancelled


_running: ContextVar[tuple[Jobs, _Job]] = ContextVar("running")


@contextmanager
def progress(label: str, total: float) -> Iterator[Advance]:
    """That of whichever job is running."""
    running, done, due = _running.get(None), 0.0, 0.0

    def advance(amount: float) -> None:
        nonlocal done, due
        done += amount
        if not running:
            return
        jobs, job = running
        jobs._pause_if_unwanted(job)
        if (listener := job.listener) and time.monotonic() >= due:
            due = time.monotonic() + _REPORT_EVERY_SECONDS
            listener(f"{label}: {min(done / total, 1):.0%}" if total else label)

    advance(0)
    yield advance
