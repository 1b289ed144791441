"""SigLIP's image and text transformers, written out as ONNX graphs.

Each graph takes one frame or one sentence, so a vector never depends on what else is encoded.
"""

from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from onnx import TensorProto

from vidwhen.encoders.siglip.checkpoint import Normalisation, SiglipCheckpoint, Tower
from vidwhen.runtime.checkpoint import Checkpoint
from vidwhen.runtime.graph import Graph, Value, ints

Weights = tuple[NDArray[np.float32], NDArray[np.float32]]

_MERGE_DEPTHS = (3, 5, 7, 9)  # in twelfths of the tower; merging earlier costs far more accuracy


def write_vision_graph(checkpoint: SiglipCheckpoint, path: Path, *, quantised: bool) -> None:
    """Inputs: `pixels` [side, side, 3], and `merged` [1], the share of tokens a merge removes."""
    tower, graph = checkpoint.vision, Graph(path, quantised=quantised)
    model = Transformer(graph, checkpoint, tower, "vision_model")
    pixels = graph.input("pixels", np.uint8, (tower.image_size, tower.image_size, 3))
    merged = graph.input("merged", np.float32, (1,))
    merging_layers = {tower.num_hidden_layers * twelfths // 12 for twelfths in _MERGE_DEPTHS}

    x = model.embed_patches(pixels, checkpoint.pixels)
    sizes: Value = np.ones(((tower.image_size // tower.patch_size) ** 2, 1), np.float32)
    for layer in range(tower.num_hidden_layers):
        x, keys = model.self_attention(x, layer, sizes)
        if layer in merging_layers:
            x, sizes = merge_tokens(graph, x, sizes, keys, merged)
        x = model.block_mlp(x, layer)
    graph.save(model.attention_pool(model.norm(x, "post_layernorm"), sizes))


def write_text_graph(checkpoint: SiglipCheckpoint, path: Path, *, quantised: bool) -> None:
    """Input: `tokens` [length, width], the sentence's rows of the embedding table."""
    tower, graph = checkpoint.text, Graph(path, quantised=quantised)
    model = Transformer(graph, checkpoint, tower, "text_model")
    positions = checkpoint["text_model.embeddings.position_embedding.weight"]
    x = graph.op("Add", graph.input("tokens", np.float32, positions.shape), positions)
    for layer in range(tower.num_hidden_layers):
        x, _ = model.self_attention(x, layer, None)
        if layer == tower.num_hidden_layers - 1:
            x = graph.op("Gather", x, ints(-1))  # only the last token is read from here on
        x = model.block_mlp(x, layer)
    graph.save(graph.float_linear(model.norm(x, "final_layer_norm"), *model.weights("head")))


class Transformer:
    """The layers that both towers are made of. Activations are [tokens, width]."""

    def __init__(self, graph: Graph, checkpoint: Checkpoint, tower: Tower, prefix: str) -> None:
        self._graph, self._checkpoint, self._tower, self._prefix = graph, checkpoint, tower, prefix
        self._head_width = tower.hidden_size // tower.num_attention_heads
        self._query_scale = np.float32(self._head_width**-0.5)

    def weights(self, name: str, separator: str = ".") -> Weights:
        stem = f"{self._prefix}.{name}{separator}"
        return self._checkpoint[f"{stem}weight"], self._checkpoint[f"{stem}bias"]

    def embed_patches(self, pixels: str, normalisation: Normalisation) -> str:
        """A token for each patch of `pixels` [side, side, 3], with its position added."""
        graph, tower = self._graph, self._tower
        x = graph.op("Sub", graph.op("Cast", pixels, to=TensorProto.FLOAT), normalisation.mean)
        x = graph.op("Transpose", graph.op("Div", x, normalisation.spread), perm=[2, 0, 1])
        x = graph.op(
            "Conv",
            graph.op("Unsqueeze", x, ints(0)),
            *self.weights("embeddings.patch_embedding"),
            strides=[tower.patch_size] * 2,
        )
        x = graph.op("Transpose", graph.op("Reshape", x, ints(tower.hidden_size, -1)))
        positions = self._checkpoint[f"{self._prefix}.embeddings.position_embedding.weight"]
        return graph.op("Add", x, positions)

    def norm(self, x: str, name: str) -> str:
        epsilon = self._tower.layer_norm_eps
        return self._graph.op("LayerNormalization", x, *self.weights(name), epsilon=epsilon)

    def self_attention(self, x: str, layer: int, sizes: Value | None) -> tuple[str, str]:
        """The block's first residual step, and its keys."""
        graph, block = self._graph, f"encoder.layers.{layer}"
        query, key, value = (self.weights(f"{block}.self_attn.{part}_proj") for part in "qkv")
        weight, bias = (
            np.concatenate([query[i] * self._query_scale, key[i], value[i]]) for i in (0, 1)
        )
        joined = graph.linear(self.norm(x, f"{block}.layer_norm1"), weight, bias)
        queries, keys, values = graph.op_outputs("Split", 3, joined, axis=1, num_outputs=3)
        mixed = self._attend(queries, keys, values, sizes)
        step = graph.linear(mixed, *self.weights(f"{block}.self_attn.out_proj"))
        return graph.op("Add", x, step), keys

    def block_mlp(self, x: str, layer: int) -> str:
        return self._mlp(x, f"encoder.layers.{layer}.layer_norm2", f"encoder.layers.{layer}.mlp")

    def attention_pool(self, x: str, sizes: Value) -> str:
        graph = self._graph
        weights, biases = (np.split(t, 3) for t in self.weights("head.attention.in_proj", "_"))
        probe = self._checkpoint[f"{self._prefix}.head.probe"].reshape(1, -1)
        query = (probe @ weights[0].T + biases[0]) * self._query_scale
        keys, values = (graph.linear(x, weights[i], biases[i]) for i in (1, 2))
        mixed = self._attend(query, keys, values, sizes)
        x = graph.linear(mixed, *self.weights("head.attention.out_proj"))
        return self._mlp(x, "head.layernorm", "head.mlp")

    def _mlp(self, x: str, norm: str, name: str) -> str:
        graph = self._graph
        hidden = graph.linear(self.norm(x, norm), *self.weights(f"{name}.fc1"))
        hidden = graph.op("Gelu", hidden, approximate="tanh")
        return graph.op("Add", x, graph.linear(hidden, *self.weights(f"{name}.fc2")))

    def _attend(self, queries: Value, keys: str, values: str, sizes: Value | None) -> str:
        graph = self._graph

        def heads(x: Value, *order: int) -> str:
            shape = ints(-1, self._tower.num_attention_heads, self._head_width)
            return graph.op("Transpose", graph.op("Reshape", x, shape), perm=order)

        logits = graph.op("MatMul", heads(queries, 1, 0, 2), heads(keys, 1, 2, 0))
        if sizes is not None:
            # A merged token draws the attention of all the patches that it stands for.
            logits = graph.op("Add", logits, graph.op("Reshape", graph.op("Log", sizes), ints(-1)))
        mixed = graph.op("MatMul", graph.op("Softmax", logits), heads(values, 1, 0, 2))
        mixed = graph.op("Transpose", mixed, perm=[1, 0, 2])
        return graph.op("Reshape", mixed, ints(-1, self._tower.hidden_size))


def merge_tokens(graph: Graph, x: str, sizes: Value, keys: str, share: str) -> tuple[str, str]:
    """Average the most redundant even tokens into their nearest odd ones. `share` is below half.

    This is bipartite soft matching (Bolya et al. 2023, "Token Merging: Your ViT But Faster").
    A share of 0 only reorders the tokens, which attention cannot see.
    """
    op, end = graph.op, ints(np.iinfo(np.int64).max)

    def halves(tensor: Value) -> list[str]:
        return [op("Slice", tensor, ints(first), end, ints(0), ints(2)) for first in (0, 1)]

    even_keys, odd_keys = halves(op("Div", keys, op("ReduceL2", keys, ints(1))))
    similarity = op("Gemm", even_keys, odd_keys, transB=1)
    nearest = op("ArgMax", similarity, axis=1, keepdims=0)
    redundancy = op("ReduceMax", similarity, ints(1), keepdims=0)
    total = op("Cast", op("Shape", x, end=1), to=TensorProto.FLOAT)
    count = op("Cast", op("Mul", total, share), to=TensorProto.INT64)
    staying = op("Sub", op("Shape", redundancy), count)
    _, kept = graph.op_outputs("TopK", 2, redundancy, staying, largest=0)
    kept, _ = graph.op_outputs("TopK", 2, kept, staying, largest=0)  # back in picture order

    # routes[i, j] is 1 where even token i goes into odd token j. Tokens that stay are sent to a
    # column past the last, which OneHot leaves as a row of zeros.
    columns = op("Shape", similarity, start=1)
    targets = op("ScatterElements", nearest, kept, op("Expand", columns, staying))
    routes = op("OneHot", targets, columns, np.array([0, 1], np.float32))

    def gather(tensor: Value) -> str:
        even, odd = halves(tensor)
        return op(
            "Concat", op("Gather", even, kept), op("Gemm", routes, even, odd, transA=1), axis=0
        )

    merged_sizes = gather(sizes)
    return op("Div", gather(op("Mul", x, sizes)), merged_sizes), merged_sizes
