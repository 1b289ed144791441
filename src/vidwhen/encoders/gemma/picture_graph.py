"""The picture tower, written out as an ONNX graph."""

from pathlib import Path

import numpy as np

from vidwhen.encoders.gemma.layers import Layers
from vidwhen.encoders.gemma.picture import MOST_PATCHES_A_SIDE, PATCH, POOLED
from vidwhen.runtime.checkpoint import Checkpoint
from vidwhen.runtime.graph import ints

_TOWER = "vision_tower"


def write_picture_graph(checkpoint: Checkpoint, path: Path, *, quantised: bool) -> None:
    """From `patches` [patches, pixels] and their `places` [patches, 2] to tokens [tokens, width].

    The patches of each token come together. None is merged on the way, as the encoder's are: at
    the same cost, a smaller picture stays far closer to the full model.
    """
    layers = Layers(checkpoint, "vision_config", path, quantised=quantised)
    graph, op, config = layers.graph, layers.op, layers.config
    plain = not (config["standardize"] or config["use_clipped_linears"])
    if not plain or (config["patch_size"], config["pooling_kernel_size"]) != (PATCH, POOLED):
        raise checkpoint.unusable("its picture tower is of another design")
    width, size = config["hidden_size"], config["head_dim"]
    patches = graph.input("patches", np.float32, ("patches", 3 * PATCH**2))
    places = graph.input("places", np.int64, ("patches", 2))
    x = graph.float_linear(patches, layers.weight(f"{_TOWER}.patch_embedder.input_proj"))
    table = checkpoint[f"{_TOWER}.patch_embedder.position_embedding_table"]
    for axis in (0, 1):
        place = op("Gather", places, np.int64(axis), axis=1)
        x = op("Add", x, op("Gather", table[axis, :MOST_PATCHES_A_SIDE], place))

    # Half of each head turns with the column, and half with the row.
    rates = config["rope_parameters"]["rope_theta"] ** -(np.arange(0, size // 2, 2) / (size // 2))
    angles = np.tile(np.outer(np.arange(MOST_PATCHES_A_SIDE), rates), 2)
    signs = np.repeat([-1, 1], size // 4)
    cos, sin = (
        op("Reshape", op("Gather", turn.astype(np.float32), places), ints(-1, 1, size))
        for turn in (np.cos(angles), np.sin(angles) * signs)
    )
    for number in range(config["num_hidden_layers"]):
        layer = f"{_TOWER}.encoder.layers.{number}"
        step = layers.rms_norm(x, f"{layer}.input_layernorm")
        step = _attend(layers, step, f"{layer}.self_attn", cos, sin)
        x = op("Add", x, layers.rms_norm(step, f"{layer}.post_attention_layernorm"))
        step = layers.rms_norm(x, f"{layer}.pre_feedforward_layernorm")
        step = layers.gated(step, *(f"{layer}.mlp.{part}_proj.linear" for part in layers.GATED))
        x = op("Add", x, layers.rms_norm(step, f"{layer}.post_feedforward_layernorm"))
    x = op("ReduceMean", op("Reshape", x, ints(-1, POOLED**2, width)), ints(1), keepdims=0)
    x = layers.rms_norm(op("Mul", x, np.float32(width**0.5)), np.ones(width, np.float32))
    graph.save(graph.float_linear(x, layers.weight("embed_vision.embedding_projection")))


def _attend(layers: Layers, x: str, name: str, cos: str, sin: str) -> str:
    op, heads, size = layers.op, layers.config["num_attention_heads"], layers.config["head_dim"]
    joined = layers.linear(x, *(f"{name}.{part}_proj.linear" for part in "qkv"))
    joined = op("Reshape", joined, ints(-1, 3 * heads, size))
    queries, keys, values = layers.graph.op_outputs("Split", 3, joined, axis=1, num_outputs=3)

    def turned(part: str, scale: str) -> str:
        part = layers.rms_norm(part, scale)
        pairs = op("Reshape", part, ints(-1, 2, size // 4))
        swapped = op("Reshape", op("Gather", pairs, ints(1, 0), axis=1), ints(-1, heads, size))
        return op("Add", op("Mul", part, cos), op("Mul", swapped, sin))

    queries = op("Transpose", turned(queries, f"{name}.q_norm"), perm=[1, 0, 2])
    keys = op("Transpose", turned(keys, f"{name}.k_norm"), perm=[1, 2, 0])
    values = op("Transpose", layers.rms_norm(values, np.ones(size, np.float32)), perm=[1, 0, 2])
    mixed = op("MatMul", op("Softmax", op("MatMul", queries, keys)), values)
    mixed = op("Reshape", op("Transpose", mixed, perm=[1, 0, 2]), ints(-1, heads * size))
    return layers.linear(mixed, f"{name}.o_proj.linear")
