"""SmolVLM's vision tower and language model, written out as ONNX graphs.

Only the log-odds of "Yes" against "No" is wanted, so the language model never generates, and its
output layer is one row.
"""

from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from vidwhen.encoders.siglip.towers import Transformer, merge_tokens
from vidwhen.runtime.graph import Graph, Value, ints
from vidwhen.verifier.checkpoint import SmolVlmCheckpoint

_MERGE_DEPTHS = (0, 2, 5)  # in twelfths of the tower


def write_vision_graph(checkpoint: SmolVlmCheckpoint, path: Path, *, quantised: bool) -> None:
    """Inputs: `pixels` [side, side, 3], and `merged` [1], the share of tokens a merge removes.

    Output: the frame as [tokens, width] embeddings of the language model. That model is lost with
    fewer tokens than it was trained on, so merged patches are copied back to their places.
    """
    tower, graph = checkpoint.vision, Graph(path, quantised=quantised)
    model = Transformer(graph, checkpoint, tower, "model.vision_model")
    pixels = graph.input("pixels", np.uint8, (tower.image_size, tower.image_size, 3))
    merged = graph.input("merged", np.float32, (1,))
    merging_layers = {tower.num_hidden_layers * twelfths // 12 for twelfths in _MERGE_DEPTHS}
    across = tower.image_size // tower.patch_size

    x = model.embed_patches(pixels, checkpoint.pixels)
    sizes: Value = np.ones((across**2, 1), np.float32)
    members: Value = np.eye(across**2, dtype=np.float32)  # averaged along with the tokens
    for layer in range(tower.num_hidden_layers):
        x, keys = model.self_attention(x, layer, sizes if layer else None)
        if layer in merging_layers:
            x, sizes = merge_tokens(
                graph, graph.op("Concat", x, members, axis=1), sizes, keys, merged
            )
            x, members = graph.op_outputs("Split", 2, x, ints(tower.hidden_size, across**2), axis=1)
        x = model.block_mlp(x, layer)
    x = graph.op("Gemm", graph.op("Mul", members, sizes), model.norm(x, "post_layernorm"), transA=1)

    # Pixel shuffle: each square of patches becomes one token.
    square = checkpoint.scale_factor
    x = graph.op("Reshape", x, ints(across // square, square, across // square, -1))
    x = graph.op(
        "Reshape", graph.op("Transpose", x, perm=[0, 2, 1, 3]), ints((across // square) ** 2, -1)
    )
    graph.save(graph.float_linear(x, checkpoint["model.connector.modality_projection.proj.weight"]))


def write_language_graph(
    checkpoint: SmolVlmCheckpoint, path: Path, answers: tuple[int, int], *, quantised: bool
) -> None:
    """Inputs: `tokens` [new, width], and `past`, the keys and values of the tokens before them.

    Outputs: the log-odds that the next token is the first of `answers` and not the second, and the
    new tokens' keys and values. Those are [layers, key heads + value heads, tokens, head width].
    """
    shape, graph = checkpoint.text, Graph(path, quantised=quantised)
    x = graph.input("tokens", np.float32, ("new", shape.hidden_size))
    past = graph.input(
        "past",
        np.float32,
        (shape.num_hidden_layers, 2 * shape.num_key_value_heads, "old", shape.head_dim),
    )
    model = _Llama(graph, checkpoint, x, past)
    present = []
    for layer in range(shape.num_hidden_layers):
        x, keys_and_values = model.self_attention(x, layer)
        x = model.mlp(x, layer)
        present.append(graph.op("Unsqueeze", keys_and_values, ints(0)))
    yes, no = (checkpoint.rows("lm_head.weight", slice(token, token + 1)) for token in answers)
    last = model.norm(graph.op("Gather", x, ints(-1)), "norm")
    graph.save(graph.float_linear(last, yes - no), graph.op("Concat", *present, axis=0))


class _Llama:
    """A decoder with rotary positions and grouped-query attention. Activations are [new, width]."""

    def __init__(self, graph: Graph, checkpoint: SmolVlmCheckpoint, tokens: str, past: str) -> None:
        self._graph, self._checkpoint, self._shape, self._past = (
            graph,
            checkpoint,
            checkpoint.text,
            past,
        )
        op = graph.op
        old = op("Gather", op("Shape", past), np.int64(2))
        total = op("Add", old, op("Gather", op("Shape", tokens), np.int64(0)))
        positions = op("Unsqueeze", op("Range", old, total, np.int64(1)), ints(1))
        ahead = op("Greater", op("Range", np.int64(0), total, np.int64(1)), positions)
        self._mask = op("Where", ahead, np.float32(-np.inf), np.float32(0))

        half = self._shape.head_dim // 2
        rates = np.tile(self._shape.rope_theta ** (-np.arange(half) / half), 2).astype(np.float32)
        angles = op("Mul", op("CastLike", positions, rates), rates)
        self._cosines = op("Cos", angles)
        self._sines = op("Mul", op("Sin", angles), np.repeat([-1, 1], half).astype(np.float32))

    def norm(self, x: str, name: str) -> str:
        # Its scale is not folded into the next layer's weights: that doubles the error of 8 bits.
        return self._graph.op(
            "SimplifiedLayerNormalization",
            *(x, self._weight(name)),
            axis=-1,
            epsilon=self._shape.rms_norm_eps,
        )

    def self_attention(self, x: str, layer: int) -> tuple[str, str]:
        """The block's first residual step, and the new tokens' keys and values."""
        graph, op, block = self._graph, self._graph.op, f"layers.{layer}"
        heads, groups = self._shape.num_attention_heads, self._shape.num_key_value_heads
        width = self._shape.head_dim
        query, key, value = (self._weight(f"{block}.self_attn.{part}_proj") for part in "qkv")
        joined = graph.linear(
            self.norm(x, f"{block}.input_layernorm"),
            np.concatenate([query * np.float32(width**-0.5), key, value]),
        )
        joined = op("Reshape", joined, ints(-1, heads + 2 * groups, width))
        turned, values = self._split(
            op("Transpose", joined, perm=[1, 0, 2]), heads + groups, groups
        )
        queries, keys = self._split(self._rotate(turned), heads, groups)
        new = op("Concat", keys, values, axis=0)

        every = op("Concat", op("Gather", self._past, np.int64(layer)), new, axis=1)
        keys, values = self._split(op("Unsqueeze", every, ints(1)), groups, groups)
        queries = op("Reshape", queries, ints(groups, heads // groups, -1, width))
        logits = op("MatMul", queries, op("Transpose", keys, perm=[0, 1, 3, 2]))
        mixed = op("MatMul", op("Softmax", op("Add", logits, self._mask)), values)
        mixed = op("Reshape", op("Transpose", mixed, perm=[2, 0, 1, 3]), ints(-1, heads * width))
        return op("Add", x, graph.linear(mixed, self._weight(f"{block}.self_attn.o_proj"))), new

    def mlp(self, x: str, layer: int) -> str:
        graph, block = self._graph, f"layers.{layer}"
        joined = graph.linear(
            self.norm(x, f"{block}.post_attention_layernorm"),
            np.concatenate([self._weight(f"{block}.mlp.{part}_proj") for part in ("gate", "up")]),
        )
        gate, up = graph.op_outputs("Split", 2, joined, axis=1, num_outputs=2)
        hidden = graph.op("Mul", graph.op("Mul", gate, graph.op("Sigmoid", gate)), up)
        return graph.op("Add", x, graph.linear(hidden, self._weight(f"{block}.mlp.down_proj")))

    def _rotate(self, x: str) -> str:
        op = self._graph.op
        first, second = self._graph.op_outputs("Split", 2, x, axis=2, num_outputs=2)
        swapped = op("Concat", second, first, axis=2)
        return op("Add", op("Mul", x, self._cosines), op("Mul", swapped, self._sines))

    def _split(self, x: str, *heads: int) -> list[str]:
        return self._graph.op_outputs("Split", len(heads), x, ints(*heads), axis=0)

    def _weight(self, name: str) -> NDArray[np.float32]:
        return self._checkpoint[f"model.text_model.{name}.weight"]
