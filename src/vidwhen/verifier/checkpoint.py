"""A SmolVLM checkpoint: the shapes of its vision tower and language model."""

from dataclasses import dataclass, fields
from pathlib import Path

from vidwhen.encoders.siglip.checkpoint import Normalisation, Tower
from vidwhen.runtime.checkpoint import Checkpoint


@dataclass(frozen=True)
class LlamaShape:
    """The language model's shape, under the names that config.json gives it."""

    hidden_size: int
    num_hidden_layers: int
    num_attention_heads: int
    num_key_value_heads: int
    head_dim: int
    rms_norm_eps: float
    rope_theta: float


class SmolVlmCheckpoint(Checkpoint):
    """A SigLIP vision tower, a linear connector and a Llama language model."""

    def __init__(self, folder: Path) -> None:
        super().__init__(folder, "a verifier", "SmolVLM2")
        if (kind := self.config.get("model_type")) != "smolvlm":
            raise self.unusable(f"its model type is {kind!r}, and only 'smolvlm' can be run")
        try:
            self.scale_factor = int(self.config["scale_factor"])
            self.vision = Tower.from_config(self.config["vision_config"])
            text = self.config["text_config"]
            text |= text.get("rope_parameters") or {}  # where transformers 5 saves rope_theta
            self.text = LlamaShape(**{key.name: text[key.name] for key in fields(LlamaShape)})
            self.pixels = Normalisation.from_config(
                self.read_json("preprocessor_config.json", optional=True)
            )
        except (KeyError, TypeError, ValueError, AttributeError) as error:
            raise self.unusable(f"its settings are incomplete ({error!r})") from error
