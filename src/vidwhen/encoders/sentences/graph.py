"""BERT with mean pooling, written out as an ONNX graph."""

from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from vidwhen.encoders.sentences.encoder import MOST_TOKENS
from vidwhen.runtime.checkpoint import Checkpoint
from vidwhen.runtime.graph import Graph, ints


def write_graph(checkpoint: Checkpoint, path: Path, *, quantised: bool) -> None:
    """Input: `tokens` [texts, length, width], the texts' rows of the embedding table."""
    config, graph = checkpoint.config, Graph(path, quantised=quantised)
    width, heads = config["hidden_size"], config["num_attention_heads"]

    def weights(name: str) -> tuple[NDArray[np.float32], NDArray[np.float32]]:
        return checkpoint[f"{name}.weight"], checkpoint[f"{name}.bias"]

    def norm(x: str, name: str) -> str:
        own = weights(f"{name}.LayerNorm")
        return graph.op("LayerNormalization", x, *own, epsilon=float(config["layer_norm_eps"]))

    def add_and_norm(x: str, step: str, name: str) -> str:
        return norm(graph.op("Add", x, graph.linear(step, *weights(f"{name}.dense"))), name)

    tokens = graph.input("tokens", np.float32, ("texts", "length", width))
    shape = graph.op("Shape", tokens)
    by_head = graph.op("Concat", graph.op("Shape", tokens, end=2), ints(heads, -1), axis=0)

    def attend(x: str, name: str) -> str:
        query, key, value = (weights(f"{name}.{part}") for part in ("query", "key", "value"))
        scale = np.float32((width // heads) ** -0.5)
        joined = (np.concatenate([query[i] * scale, key[i], value[i]]) for i in (0, 1))
        parts = graph.op_outputs("Split", 3, graph.linear(x, *joined), axis=1, num_outputs=3)
        orders = ([0, 2, 1, 3], [0, 2, 3, 1], [0, 2, 1, 3])
        queries, keys, values = (
            graph.op("Transpose", graph.op("Reshape", part, by_head), perm=order)
            for part, order in zip(parts, orders, strict=True)
        )
        mixed = graph.op("MatMul", graph.op("Softmax", graph.op("MatMul", queries, keys)), values)
        return graph.op("Reshape", graph.op("Transpose", mixed, perm=orders[0]), ints(-1, width))

    places = checkpoint.rows("embeddings.position_embeddings.weight", slice(0, MOST_TOKENS))
    places = places + checkpoint["embeddings.token_type_embeddings.weight"][0]
    own = graph.op("Slice", places, ints(0), graph.op("Shape", tokens, start=1, end=2))
    x = norm(graph.op("Reshape", graph.op("Add", tokens, own), ints(-1, width)), "embeddings")
    for block in (f"encoder.layer.{layer}" for layer in range(config["num_hidden_layers"])):
        x = add_and_norm(x, attend(x, f"{block}.attention.self"), f"{block}.attention.output")
        hidden = graph.op("Gelu", graph.linear(x, *weights(f"{block}.intermediate.dense")))
        x = add_and_norm(x, hidden, f"{block}.output")
    graph.save(graph.op("ReduceMean", graph.op("Reshape", x, shape), ints(1), keepdims=0))
