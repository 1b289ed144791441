"""ONNX Runtime, with its telemetry off and its threads arranged for many small jobs."""

import io
import os
import threading
from contextlib import redirect_stdout
from functools import cache
from pathlib import Path
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from vidwhen.core.errors import warn
from vidwhen.runtime.cpu import core_count

os.environ["ORT_DISABLE_TELEMETRY"] = "1"  # read once, as the library starts

import onnxruntime

onnxruntime.disable_telemetry_events()

CPU = "CPUExecutionProvider"
_CUDA, _DIRECTML = "CUDAExecutionProvider", "DmlExecutionProvider"
_GPUS = (_CUDA, "MIGraphXExecutionProvider", "ROCMExecutionProvider", _DIRECTML)
_MAX_WORKERS = 16
_WARNINGS, _ERRORS, _FATAL = 2, 3, 4  # ONNX Runtime's log levels

_deciding = threading.RLock()


def gpu_provider() -> str | None:
    """The provider of a GPU that works, unless the user has asked for the CPU."""
    if os.environ.get("VIDWHEN_DEVICE", "").lower() == "cpu":
        return None
    with _deciding:
        return _working_gpu()


@cache
def _working_gpu() -> str | None:
    # The list says what was compiled in, whether or not this machine can run it.
    listed = [provider for provider in _GPUS if provider in onnxruntime.get_available_providers()]
    working = next(filter(_passes_trial, listed), None)
    if listed and not working:
        warn(
            f"ONNX Runtime lists {listed[0]}, but it does not work here, so the CPU is used. "
            "Check the GPU's driver and libraries, or set VIDWHEN_DEVICE=cpu."
        )
    return working


def _passes_trial(provider: str) -> bool:
    from vidwhen.runtime.graph import trial_graph

    onnxruntime.set_default_logger_severity(_FATAL)
    try:
        with redirect_stdout(io.StringIO()):  # where it prints its complaints
            if provider == _CUDA:
                onnxruntime.preload_dlls()  # finds CUDA and cuDNN where pip puts them
            session = _start(trial_graph(), provider, _FATAL)
            session.run(None, {"x": np.ones((1, 1, 2, 2), np.float32)})
        return provider in session.get_providers()
    except Exception:  # ONNX Runtime's errors have no closer common base
        return False
    finally:
        onnxruntime.set_default_logger_severity(_WARNINGS)


def _start(
    graph: str | bytes,
    gpu: str | None,
    log_level: int = _ERRORS,
    *,
    optimise: bool = True,
    varying_sizes: bool = False,
) -> Any:
    options = onnxruntime.SessionOptions()
    if not optimise:
        options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
        options.add_session_config_entry("session.disable_prepacking", "1")
    options.intra_op_num_threads = 1
    options.log_severity_level = log_level
    # DirectML requires it off, and it keeps a plan of memory for each size of input.
    options.enable_mem_pattern = gpu is None and not varying_sizes
    providers = [gpu, CPU] if gpu else [CPU]
    # Its own way of falling back prints to stdout, among the results.
    return onnxruntime.InferenceSession(graph, options, providers=providers, enable_fallback=0)


def worker_count() -> int:
    """How many inputs to run at once. One per core is faster than splitting each across cores."""
    if gpu_provider() == _DIRECTML:
        return 1  # DirectML allows one run at a time
    return min(core_count(), _MAX_WORKERS)


@cache
def _turns() -> threading.BoundedSemaphore:
    return threading.BoundedSemaphore(worker_count())  # however many videos are in hand


class Session:
    """A loaded graph. Each run uses one thread, and several threads may run it at once.

    Its weights stay mapped until it is closed, or nothing refers to it.
    """

    def __init__(
        self,
        graph: Path,
        *,
        on_cpu: bool = False,
        optimise: bool = True,
        varying_sizes: bool = False,
    ) -> None:
        with _deciding:
            self._turns = _turns()
        gpu = None if on_cpu else gpu_provider()
        try:
            self._session = _start(str(graph), gpu, optimise=optimise, varying_sizes=varying_sizes)
        except Exception as error:
            if gpu is None:
                raise
            self._session = _start(str(graph), None, optimise=optimise, varying_sizes=varying_sizes)
            warn(f"{gpu} cannot load {graph.name} ({str(error)[:200]}), so the CPU runs it.")
        self.shapes = {entry.name: entry.shape for entry in self._session.get_inputs()}
        """Of its inputs."""
        self.metadata: dict[str, str] = self._session.get_modelmeta().custom_metadata_map

    def unit_vector(self, **inputs: NDArray[Any]) -> NDArray[np.float32]:
        vector: NDArray[np.float32] = self.run(**inputs)[0][0]
        return vector / np.linalg.norm(vector)

    def run(self, **inputs: NDArray[Any]) -> list[NDArray[Any]]:
        with self._turns:
            return list(self._session.run(None, inputs))

    def close(self) -> None:
        self._session = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()
