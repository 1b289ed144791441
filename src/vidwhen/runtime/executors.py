"""Executors, which run tasks: worker processes on this machine, or a Ray cluster.

A decoder can crash outright on a bad file. In a worker, that costs the one file.
"""

import json
import os
import pickle
import subprocess
import sys
import threading
from collections.abc import Callable, Sequence
from concurrent.futures import CancelledError
from contextlib import suppress
from typing import Any, Protocol

from vidwhen.core.errors import warn
from vidwhen.core.progress import Advance
from vidwhen.runtime.cluster import Cluster, WorkerLost
from vidwhen.runtime.onnx import gpu_provider
from vidwhen.runtime.tasks import Advanced, Failed, Message, Produced, Send, Task, Warned, perform

Calls = Sequence[tuple[Any, ...]]

_START = (
    "import json, sys; sys.path[:] = json.loads(sys.argv[1]); "
    "from vidwhen.runtime.worker import serve; serve()"
)


class Executor(Protocol):
    """Runs a task once for each call's arguments. Several threads may use it at once."""

    concurrency: int
    """How many files to have in hand."""
    chunks_per_task: int

    def run(self, task: Task, calls: Calls, receive: Send) -> None: ...

    def stop(self) -> None:
        """From any thread. Those that wait in `run` then raise CancelledError."""


def run_task(
    executor: Executor, task: Task, calls: Calls, keep: Callable[[Any], None], advance: Advance
) -> None:
    """Hands each result to `keep`. The task's warnings and first error become this thread's."""
    errors: list[Exception] = []

    def receive(message: Message) -> None:
        match message:
            case Produced(value):
                keep(value)
            case Advanced(amount):
                advance(amount)
            case Warned(text):
                warn(text)
            case Failed(error):
                errors.append(error)

    executor.run(task, calls, receive)
    if errors:
        raise errors[0]


def result_of(
    executor: Executor, task: Task, call: tuple[Any, ...], advance: Advance = lambda _: None
) -> Any:
    """Of a task that produces one."""
    produced: list[Any] = []
    run_task(executor, task, [call], produced.append, advance)
    return produced[0]


class ProcessExecutor:
    """Worker processes on this machine, started as they are needed."""

    concurrency = 2  # one file is decoded while another is encoded; each uses every core
    chunks_per_task = sys.maxsize

    def __init__(self) -> None:
        self._workers: list[subprocess.Popen[bytes]] = []
        self._idle: list[subprocess.Popen[bytes]] = []
        self._lock, self._stopped = threading.Lock(), False

    def run(self, task: Task, calls: Calls, receive: Send) -> None:
        for arguments in calls:
            worker = self._take()
            try:
                self._send(worker, (task, arguments))
                while (message := self._next(worker)) is not None:
                    receive(message)
            except BaseException:
                _end(worker)
                raise
            self._idle.append(worker)

    def stop(self) -> None:
        with self._lock:
            self._stopped = True
            for worker in self._workers:
                worker.kill()
            for worker in self._idle:
                _end(worker)

    def _take(self) -> "subprocess.Popen[bytes]":
        with self._lock:
            if self._stopped:
                raise CancelledError
            while self._idle:
                if (worker := self._idle.pop()).poll() is None:
                    return worker
                _end(worker)
            # Not multiprocessing, which would run the caller's own script again.
            worker = subprocess.Popen(
                [sys.executable, "-P", "-c", _START, json.dumps(list(map(str, sys.path)))],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                env=os.environ | _worker_variables(),
                **apart_from_ctrl_c(),
            )
            self._workers = [*(old for old in self._workers if old.returncode is None), worker]
            return worker

    def _send(self, worker: "subprocess.Popen[bytes]", call: object) -> None:
        assert worker.stdin
        with suppress(OSError):  # its death shows on reading
            pickle.dump(call, worker.stdin)
            worker.stdin.flush()

    def _next(self, worker: "subprocess.Popen[bytes]") -> Any:
        assert worker.stdout
        try:
            return pickle.load(worker.stdout)  # from our own child, never from a file
        except (EOFError, pickle.UnpicklingError):
            if self._stopped:
                raise CancelledError from None
            raise WorkerLost(
                f"The process reading it died (exit status {worker.wait()}). The file may be "
                "damaged, or memory short. Export it again, or run this again to carry on."
            ) from None


def apart_from_ctrl_c() -> dict[str, Any]:
    """Popen's arguments for a child that only its parent stops."""
    if sys.platform == "win32":
        return {"creationflags": subprocess.CREATE_NEW_PROCESS_GROUP}
    return {"start_new_session": True}


def _worker_variables() -> dict[str, str]:
    # Told of the CPU, workers do not each try a broken GPU and report it.
    return {"OPENBLAS_NUM_THREADS": "1"} | ({} if gpu_provider() else {"VIDWHEN_DEVICE": "cpu"})


def _end(worker: "subprocess.Popen[bytes]") -> None:
    worker.kill()
    with suppress(OSError), worker:
        pass


class RayExecutor:
    """The cores of a Ray cluster. A call's messages arrive together, when it ends."""

    chunks_per_task = 5  # what a lost worker costs, and how a long video is shared out

    def __init__(self, cluster: Cluster) -> None:
        self._cluster, self._stopped = cluster, False
        self.concurrency = min(2 * cluster.cores, 1024)

    def run(self, task: Task, calls: Calls, receive: Send) -> None:
        for messages in self._cluster.run(_collect, [(task, call) for call in calls], self._check):
            for message in messages:
                receive(message)

    def stop(self) -> None:
        self._stopped = True

    def _check(self) -> None:
        if self._stopped:
            raise CancelledError


def _collect(task: Task, arguments: tuple[Any, ...]) -> list[Message]:
    messages: list[Message] = []
    perform(task, arguments, messages.append)
    amount = sum(message.amount for message in messages if isinstance(message, Advanced))
    return [Advanced(amount), *(other for other in messages if not isinstance(other, Advanced))]
