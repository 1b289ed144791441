"""The prepared detector: a picture to boxes with names."""

import json
from functools import lru_cache
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from vidwhen.core.boxes import Detections
from vidwhen.runtime.onnx import Session

GRAPH, NAMES = "detector.onnx", "names.json"

_STRIDE = 32
_TEMPERATURE = 10_000
_LEAST_SCORE = 0.1


class DetrDetector:
    """A `Detector`. It lets go of its files when it is closed, or nothing refers to it."""

    def __init__(self, folder: Path) -> None:
        self._names = np.array(json.loads((folder / NAMES).read_bytes()))
        self._session = Session(folder / GRAPH, varying_sizes=True)

    def detect(self, pixels: NDArray[np.uint8]) -> Detections:
        chances, places = self.outputs(pixels)
        named = chances[:, :-1]  # the last class is "no object"
        middles, halves = places[:, :2], places[:, 2:] / 2
        boxes = np.hstack([middles - halves, middles + halves]).clip(0, 1)
        found = Detections(boxes, self._names[named.argmax(axis=1)], named.max(axis=1))
        return found.chosen(found.scores >= _LEAST_SCORE)

    def outputs(self, pixels: NDArray[np.uint8]) -> list[NDArray[np.float32]]:
        """For each query, the chance of each class, and a box's centre and size."""
        rows, columns = (-(-side // _STRIDE) for side in pixels.shape[:2])
        positions = _positions(rows, columns, self._session.shapes["positions"][1])
        return self._session.run(pixels=pixels, positions=positions)

    def close(self) -> None:
        self._session.close()


@lru_cache(maxsize=16)
def _positions(rows: int, columns: int, width: int) -> NDArray[np.float32]:
    """[rows * columns, width] sines and cosines of each cell's row, then of its column."""
    periods = _TEMPERATURE ** (np.arange(width // 4) / (width // 4))
    places = (np.indices((rows, columns)).reshape(2, -1).T + 1) / (rows, columns)
    angles = 2 * np.pi * places[:, :, None] / periods
    return np.stack([np.sin(angles), np.cos(angles)], -1).reshape(-1, width).astype(np.float32)
