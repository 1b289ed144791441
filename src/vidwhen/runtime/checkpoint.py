"""A model's folder as its publisher saves it: JSON settings and safetensors weights."""

import json
from pathlib import Path
from types import EllipsisType
from typing import Any

import ml_dtypes  # noqa: F401  (teaches NumPy bfloat16, which fine-tuned checkpoints use)
import numpy as np
from numpy.typing import NDArray
from safetensors import SafetensorError, safe_open

from vidwhen.core.errors import VidwhenError
from vidwhen.runtime.download import WEIGHTS

MAX_CONFIG_BYTES = 1 << 20
_ROWS_AT_ONCE = 16_384


class Checkpoint:
    """Weights by name, read as they are asked for. `role` and `family` are for messages."""

    def __init__(self, folder: Path, role: str, family: str) -> None:
        self.folder, self._role, self._family = folder, role, family
        self.config = self.read_json("config.json")
        self.shards = sorted(folder.glob(WEIGHTS))
        if not self.shards:
            raise self.unusable("it has no model.safetensors (pickled weights are never loaded)")
        self._shard_of: dict[str, Path] = {}
        for shard in self.shards:
            try:
                with safe_open(shard, "np") as file:
                    self._shard_of |= dict.fromkeys(file.keys(), shard)
            except (SafetensorError, OSError) as error:
                raise self.unusable(f"{shard.name} is damaged ({error})") from error

    def __getitem__(self, name: str) -> NDArray[np.float32]:
        return self.rows(name, ...)

    def rows(self, name: str, rows: slice | EllipsisType) -> NDArray[np.float32]:
        # Opened anew each time, so that mapped pages do not pile up as resident memory.
        with safe_open(self._shard(name), "np") as file:
            return np.asarray(file.get_slice(name)[rows], dtype=np.float32)

    def shape(self, name: str) -> tuple[int, ...]:
        with safe_open(self._shard(name), "np") as file:
            return tuple(file.get_slice(name).get_shape())

    def write_table(self, name: str, path: Path) -> None:
        """A large matrix as a float16 npy file, without holding it all in memory."""
        shape = self.shape(name)
        with path.open("wb") as file:
            header = {"descr": "<f2", "fortran_order": False, "shape": shape}
            np.lib.format.write_array_header_1_0(file, header)
            for first in range(0, shape[0], _ROWS_AT_ONCE):
                rows = slice(first, min(first + _ROWS_AT_ONCE, shape[0]))
                file.write(self.rows(name, rows).astype("<f2").tobytes())

    def read_json(self, name: str, *, optional: bool = False) -> dict[str, Any]:
        if optional and not (self.folder / name).exists():
            return {}
        try:
            with (self.folder / name).open("rb") as file:
                content = json.loads(file.read(MAX_CONFIG_BYTES))
        except (OSError, ValueError, RecursionError) as error:
            raise self.unusable(f"{name} is missing or is not JSON") from error
        if not isinstance(content, dict):
            raise self.unusable(f"{name} is not a JSON object")
        return content

    def unusable(self, cause: str) -> VidwhenError:
        return VidwhenError(
            f"{self.folder}: cannot be used as {self._role}: {cause}. "
            f"Name a complete {self._family} checkpoint."
        )

    def _shard(self, name: str) -> Path:
        if name not in self._shard_of:
            raise self.unusable(f"its weights lack {name}")
        return self._shard_of[name]
