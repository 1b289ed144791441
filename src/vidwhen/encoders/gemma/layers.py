"""What the towers' graphs share."""

from pathlib import Path

import numpy as np

from vidwhen.runtime.checkpoint import Checkpoint
from vidwhen.runtime.graph import Floats, Graph


class Layers:
    """Adds a checkpoint's layers, by their names, to a graph."""

    GATED = "gate", "up", "down"

    def __init__(self, checkpoint: Checkpoint, part: str, path: Path, *, quantised: bool) -> None:
        self.checkpoint, self.config = checkpoint, checkpoint.config[part]
        self.graph = Graph(path, quantised=quantised)
        self.op = self.graph.op

    def weight(self, name: str) -> Floats:
        return self.checkpoint[f"{name}.weight"]

    def linear(self, x: str, *names: str) -> str:
        """Several layers of one input are joined."""
        return self.graph.linear(x, np.concatenate(list(map(self.weight, names))))

    def gated(self, x: str, gate: str, up: str, down: str) -> str:
        """A feed-forward block with a GELU gate."""
        joined = self.linear(x, gate, up)
        gates, values = self.graph.op_outputs("Split", 2, joined, axis=1, num_outputs=2)
        return self.linear(self.op("Mul", self.gelu(gates), values), down)

    def gelu(self, x: str) -> str:
        return self.op("FastGelu", x, domain="com.microsoft")

    def rms_norm(self, x: str, scale: str | Floats) -> str:
        weight = self.weight(scale) if isinstance(scale, str) else scale
        epsilon = float(self.config["rms_norm_eps"])
        return self.op("SimplifiedLayerNormalization", x, weight, axis=-1, epsilon=epsilon)
