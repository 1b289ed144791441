"""The prepared picture tower: a picture to a unit vector in the texts' space."""

from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from vidwhen.encoders.gemma.cached import Vectors
from vidwhen.encoders.gemma.text import GRAPH, TextTower
from vidwhen.runtime.onnx import Session

PATCH, POOLED = 16, 3
TOKEN_PIXELS = PATCH * POOLED
"""The side of the square that becomes one token."""
MOST_PATCHES_A_SIDE = 96

_MARKS = "<|image>", "<image|>"


class PictureTower:
    """Several threads may use it at once."""

    def __init__(self, folder: Path, text: TextTower) -> None:
        self.text, self._session = text, Session(folder / GRAPH, on_cpu=True, varying_sizes=True)

    def embed(self, pixels: NDArray[np.uint8]) -> Vectors:
        """RGB [height, width, 3], whose sides are multiples of `TOKEN_PIXELS`."""
        rows, columns = (side // TOKEN_PIXELS for side in pixels.shape[:2])
        patches = pixels.reshape(rows, POOLED, PATCH, columns, POOLED, PATCH, 3)
        patches = patches.transpose(0, 3, 1, 4, 2, 5, 6).reshape(-1, 3 * PATCH**2)
        row, column, down, across = np.indices((rows, columns, POOLED, POOLED), np.int64)
        places = np.stack([column * POOLED + across, row * POOLED + down], axis=-1).reshape(-1, 2)
        (tokens,) = self._session.run(patches=patches / np.float32(127.5) - 1, places=places)
        return self.text.embed_media(tokens, _MARKS)

    def close(self) -> None:
        self._session.close()
