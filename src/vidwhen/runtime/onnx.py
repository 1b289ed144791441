"""ONNX Runtime, with its telemetry off and its threads arranged for many small jobs."""

import os
import threading
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from vidwhen.runtime.cpu import core_count

os.environ["ORT_DISABLE_TELEMETRY"] = "1"  # read once, as the library starts

import onnxruntime

onnxruntime.disable_telemetry_events()

_CPU = "CPUExecutionProvider"
_GPUS = (
    "CUDAExecutionProvider",
    "MIGraphXExecutionProvider",
    "ROCMExecutionProvider",
    "DmlExecutionProvider",
)
_MAX_WORKERS = 16


def gpu_provider() -> str | None:
    if os.environ.get("VIDWHEN_DEVICE", "").lower() == "cpu":
        return None
    installed = onnxruntime.get_available_providers()
    return next((provider for provider in _GPUS if provider in installed), None)


def worker_count() -> int:
    """How many inputs to run at once. One per core is faster than splitting each across cores."""
    if gpu_provider() == "DmlExecutionProvider":
        return 1  # DirectML allows one run at a time
    return min(core_count(), _MAX_WORKERS)


_RUNNING = threading.BoundedSemaphore(worker_count())  # however many videos are in hand


class Session:
    """A loaded graph. Each run uses one thread, and several threads may run it at once."""

    def __init__(self, graph: Path, *, on_cpu: bool = False) -> None:
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1
        options.log_severity_level = 3
        gpu = None if on_cpu else gpu_provider()
        options.enable_mem_pattern = gpu is None  # DirectML requires it off
        self._session = onnxruntime.InferenceSession(
            str(graph), options, providers=[gpu, _CPU] if gpu else [_CPU]
        )
        self.shapes = {entry.name: entry.shape for entry in self._session.get_inputs()}
        """Of its inputs."""

    def unit_vector(self, **inputs: NDArray[Any]) -> NDArray[np.float32]:
        vector: NDArray[np.float32] = self.run(**inputs)[0][0]
        return vector / np.linalg.norm(vector)

    def run(self, **inputs: NDArray[Any]) -> list[NDArray[Any]]:
        with _RUNNING:
            return list(self._session.run(None, inputs))
