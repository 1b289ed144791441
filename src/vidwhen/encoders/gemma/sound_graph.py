"""The sound tower, a causal Conformer, written out as an ONNX graph."""

import math
from pathlib import Path

import numpy as np

from vidwhen.encoders.gemma.layers import Layers
from vidwhen.encoders.gemma.sound import BANDS
from vidwhen.runtime.checkpoint import Checkpoint
from vidwhen.runtime.graph import ints

_MODEL = "audio_tower"


def write_sound_graph(checkpoint: Checkpoint, path: Path, *, quantised: bool) -> None:
    """From `spectrogram` [frames, BANDS] to the two parts of `Heard`."""
    tower = _Conformer(checkpoint, "audio_config", path, quantised=quantised)
    graph, op, config = tower.graph, tower.op, tower.config
    if config["attention_context_right"] or not config["use_clipped_linears"]:
        raise checkpoint.unusable("its sound tower is of another kind")
    x = tower.subsampled(graph.input("spectrogram", np.float32, ("frames", BANDS)))
    reach, states = tower.reach(x), []
    for layer in (f"{_MODEL}.layers.{number}" for number in range(config["num_hidden_layers"])):
        x = tower.feed_forward(x, f"{layer}.feed_forward1")
        step = tower.attend(
            tower.rms_norm(x, f"{layer}.norm_pre_attn"), f"{layer}.self_attn", *reach
        )
        x = op("Add", x, tower.rms_norm(step, f"{layer}.norm_post_attn"))
        x = tower.feed_forward(tower.convolve(x, f"{layer}.lconv1d"), f"{layer}.feed_forward2")
        x = tower.rms_norm(x, f"{layer}.norm_out")
        states.append(x)
    bias = checkpoint[f"{_MODEL}.output_proj.bias"]
    x = graph.float_linear(x, tower.weight(f"{_MODEL}.output_proj"), bias)
    x = tower.rms_norm(x, np.ones_like(bias))
    tokens = graph.float_linear(x, tower.weight("embed_audio.embedding_projection"))
    graph.save(tokens, states[len(states) // 2 - 1])


class _Conformer(Layers):
    def subsampled(self, spectrogram: str) -> str:
        op, name = self.op, f"{_MODEL}.subsample_conv_projection"
        x, epsilon = op("Reshape", spectrogram, ints(1, -1, BANDS, 1)), self.config["rms_norm_eps"]
        for layer in (f"{name}.layer0", f"{name}.layer1"):
            x = op("Transpose", x, perm=[0, 3, 1, 2])
            x = op("Conv", x, self.weight(f"{layer}.conv"), strides=[2, 2], pads=[1] * 4)
            x = op("Transpose", x, perm=[0, 2, 3, 1])
            x = op(
                "Relu", op("LayerNormalization", x, self.weight(f"{layer}.norm"), epsilon=epsilon)
            )
        weight = self.weight(f"{name}.input_proj_linear")
        return self.graph.float_linear(op("Reshape", x, ints(-1, weight.shape[1])), weight)

    def reach(self, x: str) -> tuple[str, str]:
        """For each head and pair of tokens, how far back the second is; and what masks the rest."""
        op, most = self.op, np.int64(self.config["attention_context_left"] - 2)
        places = op("Range", np.int64(0), op("Squeeze", op("Shape", x, end=1)), np.int64(1))
        distances = op("Sub", op("Unsqueeze", places, ints(1)), places)
        near = op("Clip", distances, np.int64(0), most)
        mask = op("Where", op("Equal", near, distances), np.float32(0), np.float32(-1e9))
        return op("Expand", near, ints(self.config["num_attention_heads"], 1, 1)), mask

    def attend(self, x: str, name: str, distances: str, mask: str) -> str:
        op, width, heads = self.op, self.config["hidden_size"], self.config["num_attention_heads"]
        size, cap = width // heads, np.float32(self.config["attention_logit_cap"])
        queries, keys, values = (
            op("Reshape", self._clipped(x, f"{name}.{part}_proj"), ints(-1, heads, size))
            for part in "qkv"
        )
        scale = np.logaddexp(0, self.checkpoint[f"{name}.per_dim_scale"]) * size**-0.5 / math.log(2)
        queries = op("Transpose", op("Mul", queries, scale.astype(np.float32)), perm=[1, 0, 2])
        keys = op("Mul", keys, np.float32(math.log2(1 + math.e)))

        rates = np.geomspace(1, 1e-4, width // 2)
        angles = np.outer(np.arange(self.config["attention_context_left"] - 1), rates)
        places = (
            np.hstack([np.sin(angles), np.cos(angles)]) @ self.weight(f"{name}.relative_k_proj").T
        )
        by_distance = places.reshape(-1, heads, size).transpose(1, 2, 0).astype(np.float32)
        logits = op(
            "Add",
            op("MatMul", queries, op("Transpose", keys, perm=[1, 2, 0])),
            op("GatherElements", op("MatMul", queries, by_distance), distances, axis=2),
        )
        weights = op("Softmax", op("Add", op("Mul", op("Tanh", op("Div", logits, cap)), cap), mask))
        mixed = op("MatMul", weights, op("Transpose", values, perm=[1, 0, 2]))
        mixed = op("Reshape", op("Transpose", mixed, perm=[1, 0, 2]), ints(-1, width))
        return self._clipped(mixed, f"{name}.post")

    def feed_forward(self, x: str, name: str) -> str:
        step = self._clipped(self.rms_norm(x, f"{name}.pre_layer_norm"), f"{name}.ffw_layer_1")
        step = self._clipped(self._silu(step), f"{name}.ffw_layer_2")
        scale = self.weight(f"{name}.post_layer_norm") * np.float32(self.config["residual_weight"])
        return self.op("Add", x, self.rms_norm(step, scale))

    def convolve(self, x: str, name: str) -> str:
        op, kernel = self.op, self.weight(f"{name}.depthwise_conv1d")
        step = self._clipped(self.rms_norm(x, f"{name}.pre_layer_norm"), f"{name}.linear_start")
        step, gate = self.graph.op_outputs("Split", 2, step, axis=1, num_outputs=2)
        step = op("Unsqueeze", op("Transpose", op("Mul", step, op("Sigmoid", gate))), ints(0))
        step = op("Conv", step, kernel, group=len(kernel), pads=[kernel.shape[2] - 1, 0])
        step = self.rms_norm(op("Transpose", op("Squeeze", step, ints(0))), f"{name}.conv_norm")
        return op("Add", x, self._clipped(self._silu(step), f"{name}.linear_end"))

    def _clipped(self, x: str, name: str) -> str:
        def clip(x: str, side: str) -> str:
            bounds = (self.checkpoint[f"{name}.{side}_{end}"] for end in ("min", "max"))
            return self.op("Clip", x, *bounds)

        return clip(self.linear(clip(x, "input"), f"{name}.linear"), "output")

    def _silu(self, x: str) -> str:
        return self.op("Mul", x, self.op("Sigmoid", x))
