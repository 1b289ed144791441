"""A SigLIP checkpoint as its publisher saves it: configuration, weights and vocabulary."""

import hashlib
import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import ml_dtypes  # noqa: F401  (teaches NumPy bfloat16, which fine-tuned checkpoints use)
import numpy as np
from numpy.typing import NDArray
from safetensors import SafetensorError, safe_open

from vidwhen.core.errors import VidwhenError
from vidwhen.encoders.siglip.tokenizer import VOCABULARY_FILES

MAX_CONFIG_BYTES = 1 << 20


@dataclass(frozen=True)
class Tower:
    """One transformer's shape. The defaults are SigLIP's, which config.json leaves out."""

    hidden_size: int = 768
    num_hidden_layers: int = 12
    num_attention_heads: int = 12
    layer_norm_eps: float = 1e-6
    hidden_act: str = "gelu_pytorch_tanh"
    image_size: int = 224
    patch_size: int = 16
    max_position_embeddings: int = 64

    @classmethod
    def from_config(cls, config: dict[str, Any]) -> "Tower":
        return cls(**{key: config[key] for key in cls.__dataclass_fields__ if key in config})


class Checkpoint:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        config = self._read_json("config.json")
        if config.get("model_type") != "siglip":
            raise self.unusable(
                f"its model type is {config.get('model_type')!r}, and only fixed-resolution "
                "SigLIP and SigLIP 2 ('siglip') can be run"
            )
        self.vision = Tower.from_config(config.get("vision_config") or {})
        self.text = Tower.from_config(config.get("text_config") or {})
        if {self.vision.hidden_act, self.text.hidden_act} != {"gelu_pytorch_tanh"}:
            raise self.unusable("it uses an activation other than SigLIP's")

        has_preprocessor = (folder / "preprocessor_config.json").exists()
        preprocessor = self._read_json("preprocessor_config.json") if has_preprocessor else {}
        self.pixel_mean = np.float32(255) * np.float32(preprocessor.get("image_mean", 0.5))
        self.pixel_spread = np.float32(255) * np.float32(preprocessor.get("image_std", 0.5))

        vocabularies = [folder / name for name in VOCABULARY_FILES if (folder / name).is_file()]
        if not vocabularies:
            raise self.unusable(f"it has no {' or '.join(VOCABULARY_FILES)}")
        self.vocabulary = vocabularies[0]

        self._shards = sorted(folder.glob("model*.safetensors"))
        if not self._shards:
            raise self.unusable("it has no model.safetensors (pickled weights are never loaded)")
        self._shard_of: dict[str, Path] = {}
        for shard in self._shards:
            try:
                with safe_open(shard, "np") as file:
                    self._shard_of |= dict.fromkeys(file.keys(), shard)
            except (SafetensorError, OSError) as error:
                raise self.unusable(f"{shard.name} is damaged ({error})") from error

    def __getitem__(self, name: str) -> NDArray[np.float32]:
        return self.rows(name, slice(None))

    def rows(self, name: str, rows: slice) -> NDArray[np.float32]:
        # Opened anew each time, so that mapped pages do not pile up as resident memory.
        with safe_open(self._shard(name), "np") as file:
            return np.asarray(file.get_slice(name)[rows], dtype=np.float32)

    def shape(self, name: str) -> tuple[int, ...]:
        with safe_open(self._shard(name), "np") as file:
            return tuple(file.get_slice(name).get_shape())

    def digest(self) -> str:
        """A hash of everything here that affects a feature."""
        whole = hashlib.sha256(
            repr(
                (self.vision, self.text, self.pixel_mean.tolist(), self.pixel_spread.tolist())
            ).encode()
        )
        for path in (*self._shards, self.vocabulary):
            with path.open("rb") as file:
                whole.update(hashlib.file_digest(file, "sha256").digest())
        return whole.hexdigest()

    def _shard(self, name: str) -> Path:
        if name not in self._shard_of:
            raise self.unusable(f"its weights lack {name}")
        return self._shard_of[name]

    def _read_json(self, name: str) -> dict[str, Any]:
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
            f"{self.folder}: cannot be used as an encoder: {cause}. "
            "Name a complete SigLIP checkpoint."
        )
