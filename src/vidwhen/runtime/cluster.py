"""Running functions on a Ray cluster."""

import logging
import os
import sys
import warnings
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, redirect_stdout
from importlib import util
from pathlib import Path
from typing import Any, TypeVar

from vidwhen.core.errors import VidwhenError
from vidwhen.core.unfinished import scratch_folder
from vidwhen.runtime.cpu import CORES_VARIABLE, core_count

_RETRIES = 3
_HOMES = ("HOME", "USERPROFILE")
_POLL_SECONDS = 0.2
# On every system, 0 means loopback only. Ray reads it once, on import.
_CLUSTER_VARIABLE = "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER"

Result = TypeVar("Result")


class WorkerLost(VidwhenError):
    """The process that was doing a task died."""


class Cluster:
    """Each task has one core. One whose worker is lost is run again on another."""

    def __init__(self, environment: dict[str, str]) -> None:
        import ray

        self._environment = environment | {CORES_VARIABLE: "1"}
        self._remote: Any = ray.remote(num_cpus=1, max_retries=_RETRIES)(_call)
        self.cores = max(1, int(ray.cluster_resources().get("CPU", 1)))

    def run(
        self,
        function: Callable[..., Result],
        calls: Sequence[tuple[Any, ...]],
        check: Callable[[], None] = lambda: None,
    ) -> Iterator[Result]:
        """Results as they finish. `check` is called often, and raises to stop the wait."""
        import ray

        waiting, running = list(reversed(calls)), list[Any]()
        try:
            while waiting or running:
                while waiting and len(running) < 2 * self.cores:
                    running.append(self._remote.remote(self._environment, function, waiting.pop()))
                check()
                done, running = ray.wait(running, timeout=_POLL_SECONDS)
                for reference in done:
                    yield ray.get(reference)
        except ray.exceptions.RayTaskError as error:
            if isinstance(error.cause, VidwhenError):
                raise error.cause from None
            raise VidwhenError(
                f"A Ray worker failed ({error.cause!r:.300}). Check that every node has this "
                "version of vidwhen, and sees the files at the same paths."
            ) from error
        except ray.exceptions.RayError as error:
            raise WorkerLost(
                f"Ray lost this task's worker {_RETRIES + 1} times ({type(error).__name__}). "
                "Check the nodes' memory, and run this again to carry on."
            ) from error
        finally:
            for reference in running:
                ray.cancel(reference, force=True)


def _call(
    environment: dict[str, str], function: Callable[..., Result], arguments: tuple[Any, ...]
) -> Result:
    os.environ.update(environment)
    return function(*arguments)


@contextmanager
def connect(address: str) -> Iterator[Cluster]:
    """`local` starts a cluster on loopback, for as long as the block lasts."""
    if not util.find_spec("ray"):
        raise VidwhenError(
            "--ray needs Ray, which the base install leaves out. "
            'In a clone of vidwhen, run: pip install ".[ray]"'
        )
    with ExitStack() as stack:
        stack.enter_context(redirect_stdout(sys.stderr))  # Ray prints its news of lost nodes
        settings: dict[str, Any] = {"logging_level": logging.CRITICAL, "log_to_driver": False}
        environment: dict[str, str] = {}
        starting = {"RAY_USAGE_STATS_ENABLED": "0"}
        if address == "local":
            starting = private_head(stack.enter_context(scratch_folder()))
            environment = dict.fromkeys(_HOMES, str(Path.home()))
            settings |= {"include_dashboard": False, "num_cpus": core_count()}
        with _variables(starting), warnings.catch_warnings(action="ignore"):
            import ray

            if not ray.is_initialized():  # a program's own connection is used and left open
                if address == "local" and not _keeps_to_loopback():
                    raise VidwhenError(
                        "Ray was imported before it could be told to keep to this machine, so a "
                        "local cluster would be open to the network. Call ray.init() yourself, or "
                        f"set {_CLUSTER_VARIABLE}=0 before importing it."
                    )
                try:
                    ray.init(address, **settings)
                except Exception as error:  # which errors escape depends on the kind of address
                    raise VidwhenError(
                        f"{address}: no Ray cluster can be used there ({str(error)[:200]}). "
                        "Name a running cluster's HOST:PORT, or `local`."
                    ) from error
                stack.callback(ray.shutdown)
        yield Cluster(environment)


def _keeps_to_loopback() -> bool:
    """By what Ray read when it was imported, which the environment may no longer show."""
    constants = sys.modules.get("ray._private.ray_constants")
    return getattr(constants, "ENABLE_RAY_CLUSTER", None) is False


def private_head(home: Path) -> dict[str, str]:
    """The variables under which a Ray node keeps to loopback and asks nothing of anyone."""
    # Even with its statistics off, a head asks three clouds' metadata services where it is
    # running, unless it finds this file in its home folder.
    (home / "ray_bootstrap_config.yaml").write_text("{}")
    return dict.fromkeys(_HOMES, str(home)) | {
        "RAY_USAGE_STATS_ENABLED": "0",
        _CLUSTER_VARIABLE: "0",
    }


@contextmanager
def _variables(values: dict[str, str]) -> Iterator[None]:
    """For the processes that Ray starts, which take no environment as an argument."""
    before = {name: os.environ[name] for name in values if name in os.environ}
    os.environ.update(values)
    try:
        yield
    finally:
        for name in values:
            del os.environ[name]
        os.environ.update(before)
