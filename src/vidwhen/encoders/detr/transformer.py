"""DETR's encoder, decoder and heads as part of an ONNX graph."""

import numpy as np

from vidwhen.runtime.checkpoint import Checkpoint
from vidwhen.runtime.graph import Floats, Graph, ints


class Transformer:
    """Activations are [tokens, width]."""

    def __init__(self, graph: Graph, checkpoint: Checkpoint) -> None:
        self._graph, self._checkpoint, self._config = graph, checkpoint, checkpoint.config
        self._width, self._heads = self._config["d_model"], self._config["encoder_attention_heads"]

    def outputs(self, features: str) -> tuple[str, str]:
        """Each query's chance of each class, and its box. `features` is [1, channels, h, w]."""
        graph, op = self._graph, self._graph.op
        positions = graph.input("positions", np.float32, ("cells", self._width))
        weight, bias = self._weights("model.input_projection")
        cells = op("Transpose", op("Reshape", features, ints(weight.shape[1], -1)))
        x = self._decoded(self._encoded(graph.linear(cells, weight[..., 0, 0], bias), positions))
        logits = graph.float_linear(x, *self._weights("class_labels_classifier"))
        for layer in range(3):
            x = graph.float_linear(x, *self._weights(f"bbox_predictor.layers.{layer}"))
            x = op("Relu" if layer < 2 else "Sigmoid", x)
        return op("Softmax", logits), x

    def _encoded(self, x: str, positions: str) -> tuple[str, str]:
        """The cells with their positions added, and without."""
        for layer in range(self._config["encoder_layers"]):
            name, placed = f"model.encoder.layers.{layer}", self._graph.op("Add", x, positions)
            x = self._mlp(self._attend(x, f"{name}.self_attn", placed, placed, x), name)
        return self._graph.op("Add", x, positions), x

    def _decoded(self, cells: tuple[str, str]) -> str:
        op, queries = self._graph.op, self._checkpoint["model.query_position_embeddings.weight"]
        x = op("Identity", np.zeros_like(queries))
        for layer in range(self._config["decoder_layers"]):
            name, placed = f"model.decoder.layers.{layer}", op("Add", x, queries)
            x = self._attend(x, f"{name}.self_attn", placed, placed, x)
            x = self._attend(x, f"{name}.encoder_attn", op("Add", x, queries), *cells)
            x = self._mlp(x, name)
        return self._norm(x, "model.decoder.layernorm")

    def _attend(self, x: str, name: str, queries: str, keys: str, values: str) -> str:
        graph, op, head_width = self._graph, self._graph.op, self._width // self._heads

        def heads(tensor: str, part: str, order: list[int], gain: float = 1) -> str:
            weight, bias = self._weights(f"{name}.{part}_proj")
            tensor = graph.float_linear(tensor, weight * gain, bias * gain)
            shape = ints(-1, self._heads, head_width)
            return op("Transpose", op("Reshape", tensor, shape), perm=order)

        logits = op(
            "MatMul", heads(queries, "q", [1, 0, 2], head_width**-0.5), heads(keys, "k", [1, 2, 0])
        )
        mixed = op("MatMul", op("Softmax", logits), heads(values, "v", [1, 0, 2]))
        mixed = op("Reshape", op("Transpose", mixed, perm=[1, 0, 2]), ints(-1, self._width))
        step = graph.float_linear(mixed, *self._weights(f"{name}.out_proj"))
        return self._norm(op("Add", x, step), f"{name}_layer_norm")

    def _mlp(self, x: str, name: str) -> str:
        graph = self._graph
        hidden = graph.op("Relu", graph.linear(x, *self._weights(f"{name}.fc1")))
        step = graph.linear(hidden, *self._weights(f"{name}.fc2"))
        return self._norm(graph.op("Add", x, step), f"{name}.final_layer_norm")

    def _norm(self, x: str, name: str) -> str:
        return self._graph.op("LayerNormalization", x, *self._weights(name))

    def _weights(self, name: str) -> tuple[Floats, Floats]:
        return self._checkpoint[f"{name}.weight"], self._checkpoint[f"{name}.bias"]
