"""The text tower, which the other towers' tokens go through too, written out as an ONNX graph."""

from pathlib import Path

import numpy as np

from vidwhen.encoders.gemma.layers import Layers
from vidwhen.encoders.gemma.text import MOST_TOKENS
from vidwhen.runtime.checkpoint import Checkpoint
from vidwhen.runtime.graph import ints

_MODEL = "language_model"


def write_text_graph(checkpoint: Checkpoint, path: Path, *, quantised: bool) -> None:
    """From `tokens` [inputs, length, width] to their mean embedding [inputs, dimensions]."""
    layers = Layers(checkpoint, "text_config", path, quantised=quantised)
    graph, op, config = layers.graph, layers.op, layers.config
    width, side = config["hidden_size"], config["hidden_size_per_layer_input"]
    if config["sliding_window"] < MOST_TOKENS:  # which is why no attention is masked
        raise checkpoint.unusable(f"it attends to fewer than {MOST_TOKENS} tokens")
    tokens = graph.input("tokens", np.float32, ("inputs", "length", width))
    rows = op("Shape", tokens, end=2)
    x = first = op("Reshape", tokens, ints(-1, width))
    for number, kind in enumerate(config["layer_types"]):
        layer = f"{_MODEL}.layers.{number}"
        theta = config["rope_parameters"][kind]["rope_theta"]
        step = layers.rms_norm(x, f"{layer}.input_layernorm")
        step = _attend(layers, step, rows, f"{layer}.self_attn", theta)
        x = op("Add", x, layers.rms_norm(step, f"{layer}.post_attention_layernorm"))

        step = layers.rms_norm(x, f"{layer}.pre_feedforward_layernorm")
        step = layers.gated(step, *(f"{layer}.mlp.{part}_proj" for part in layers.GATED))
        x = op("Add", x, layers.rms_norm(step, f"{layer}.post_feedforward_layernorm"))

        # Each layer is also given its own projection of the tokens themselves.
        part = slice(number * side, (number + 1) * side)
        weight = checkpoint.rows(f"{_MODEL}.ple.per_layer_model_projection.weight", part)
        given = graph.linear(first, weight * np.float32(width**-0.5))
        given = layers.rms_norm(given, f"{_MODEL}.ple.per_layer_projection_norm")
        gate = layers.gelu(layers.linear(x, f"{layer}.ple_block.per_layer_input_gate"))
        step = layers.linear(op("Mul", gate, given), f"{layer}.ple_block.per_layer_projection")
        x = op("Add", x, layers.rms_norm(step, f"{layer}.ple_block.post_per_layer_input_norm"))
        x = op("Mul", x, checkpoint[f"{layer}.layer_scalar"])
    x = op("Reshape", layers.rms_norm(x, f"{_MODEL}.norm"), op("Shape", tokens))
    mean = op("ReduceMean", x, ints(1), keepdims=0)
    graph.save(graph.float_linear(mean, layers.weight(f"{_MODEL}.embedding_projection")))


def _attend(layers: Layers, x: str, rows: str, name: str, theta: float) -> str:
    """`rows` is the shape [inputs, length]. A group of query heads shares a key and a value."""
    op, (size,) = layers.op, layers.checkpoint.shape(f"{name}.q_norm.weight")
    names = [f"{name}.{part}_proj" for part in "qkv"]
    widths = [layers.checkpoint.shape(f"{part}.weight")[0] for part in names]
    parts = layers.graph.op_outputs("Split", 3, layers.linear(x, *names), ints(*widths), axis=1)
    angles = np.outer(np.arange(MOST_TOKENS), theta ** -(np.arange(0, size, 2) / size))
    tables = np.cos(angles).astype(np.float32), np.sin(angles).astype(np.float32)

    def by_head(part: str, scale: str | None) -> str:
        part = op("Reshape", part, op("Concat", rows, ints(-1, size), axis=0))
        part = layers.rms_norm(part, scale or np.ones(size, np.float32))
        part = op("Transpose", part, perm=[0, 2, 1, 3])
        return (
            op("RotaryEmbedding", part, ints(0), *tables, domain="com.microsoft") if scale else part
        )

    queries, keys, values = map(by_head, parts, (f"{name}.q_norm", f"{name}.k_norm", None))
    grouped = op("Reshape", queries, ints(0, widths[1] // size, -1, size))
    weights = op("Softmax", op("MatMul", grouped, op("Transpose", keys, perm=[0, 1, 3, 2])))
    mixed = op("Reshape", op("MatMul", weights, values), op("Shape", queries))
    mixed = op("Reshape", op("Transpose", mixed, perm=[0, 2, 1, 3]), ints(-1, widths[0]))
    return layers.linear(mixed, f"{name}.o_proj")
