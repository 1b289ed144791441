"""A SigLIP checkpoint: the shapes of its towers, its preprocessing and its vocabulary."""

import hashlib
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from vidwhen.encoders.siglip.tokenizer import JSON_VOCABULARY, VOCABULARY_FILES
from vidwhen.runtime.checkpoint import Checkpoint

# Libraries and models store ids that were made from this text. It must never change.
_TOWER_IN_AN_ID = (
    "Tower(hidden_size={0.hidden_size!r}, num_hidden_layers={0.num_hidden_layers!r}, "
    "num_attention_heads={0.num_attention_heads!r}, layer_norm_eps={0.layer_norm_eps!r}, "
    "hidden_act={0.hidden_act!r}, image_size={0.image_size!r}, patch_size={0.patch_size!r}, "
    "max_position_embeddings={0.max_position_embeddings!r})"
)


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


@dataclass(frozen=True)
class Normalisation:
    """The vision tower takes (pixel - mean) / spread, for pixels from 0 to 255."""

    mean: NDArray[np.float32]
    spread: NDArray[np.float32]

    @classmethod
    def from_config(cls, config: dict[str, Any]) -> "Normalisation":
        factor = config.get("rescale_factor", 1 / 255) if config.get("do_rescale", True) else 1
        mean, spread = config.get("image_mean", 0.5), config.get("image_std", 0.5)
        if not config.get("do_normalize", True):
            mean, spread = 0, 1
        white = np.float32(1 / factor)
        return cls(white * np.asarray(mean, np.float32), white * np.asarray(spread, np.float32))

    def __str__(self) -> str:
        return f"{self.mean.tolist()!r}, {self.spread.tolist()!r}"

    def per_channel(self) -> list[list[float]]:
        return [np.broadcast_to(values, 3).tolist() for values in (self.mean, self.spread)]


class SiglipCheckpoint(Checkpoint):
    """Fixed-resolution SigLIP or SigLIP 2, as transformers 4 or 5 saves it."""

    def __init__(self, folder: Path) -> None:
        super().__init__(folder, "an encoder", "SigLIP")
        if self.config.get("model_type") != "siglip":
            raise self.unusable(
                f"its model type is {self.config.get('model_type')!r}, and only fixed-resolution "
                "SigLIP and SigLIP 2 ('siglip') can be run"
            )
        self.vision = Tower.from_config(self.config.get("vision_config") or {})
        self.text = Tower.from_config(self.config.get("text_config") or {})
        if {self.vision.hidden_act, self.text.hidden_act} != {"gelu_pytorch_tanh"}:
            raise self.unusable("it uses an activation other than SigLIP's")

        vocabularies = [folder / name for name in VOCABULARY_FILES if (folder / name).is_file()]
        if not vocabularies:
            raise self.unusable(f"it has no {' or '.join(VOCABULARY_FILES)}")
        self.vocabulary = vocabularies[0]

        older = self.read_json("preprocessor_config.json", optional=True)
        newer = self.read_json("processor_config.json", optional=True).get("image_processor")
        try:
            self.pixels = self._pixels_in_id = Normalisation.from_config(newer or older)
            # Models store ids and are never rewritten, so what an id covers cannot grow.
            if self.vocabulary.name != JSON_VOCABULARY:
                read = {key: older[key] for key in older if key in ("image_mean", "image_std")}
                self._pixels_in_id = Normalisation.from_config(read)
            covered = self.pixels.per_channel() == self._pixels_in_id.per_channel()
        except (TypeError, ValueError, AttributeError, ZeroDivisionError) as error:
            raise self.unusable("its image processor's settings are not numbers") from error
        self.variant = "" if covered else str(self.pixels)
        """The preprocessing, where the id does not cover it."""

    def digest(self) -> str:
        """The encoder's id: a hash of its shapes, preprocessing, weights and vocabulary."""
        vision, text = map(_TOWER_IN_AN_ID.format, (self.vision, self.text))
        whole = hashlib.sha256(f"({vision}, {text}, {self._pixels_in_id})".encode())
        for path in (*self.shards, self.vocabulary):
            with path.open("rb") as file:
                whole.update(hashlib.file_digest(file, "sha256").digest())
        return whole.hexdigest()
