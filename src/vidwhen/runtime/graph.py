"""A small builder for ONNX graphs, with linear layers in float or in 8-bit integers."""

import itertools
import math
from pathlib import Path
from typing import Any

import numpy as np
import onnx
from numpy.typing import NDArray
from onnx import helper, numpy_helper

Value = str | NDArray[Any] | np.generic
"""The name of a tensor in the graph, or a constant."""
Floats = NDArray[np.float32]

_FLOAT = onnx.TensorProto.FLOAT
_ROTATION_BLOCK = 32
_INLINE_BYTES = 1 << 13
_ALIGNMENT = 1 << 16  # the coarsest granularity at which any platform maps a file


def ints(*values: int) -> NDArray[np.int64]:
    return np.array(values, dtype=np.int64)


class Graph:
    """Nodes are kept in memory. Weights go straight to a file beside `path`."""

    def __init__(self, path: Path, *, quantised: bool) -> None:
        self._path = path
        self._weights = path.with_suffix(".weights")
        self._weights.write_bytes(b"")
        self._quantised = quantised
        self._names = (f"t{number}" for number in itertools.count())
        self._nodes: list[onnx.NodeProto] = []
        self._constants: list[onnx.TensorProto] = []
        self._inputs: list[onnx.ValueInfoProto] = []

    def input(self, name: str, dtype: type, shape: tuple[int | str, ...]) -> str:
        """A name in `shape` stands for a size that varies from run to run."""
        element = helper.np_dtype_to_tensor_dtype(np.dtype(dtype))
        self._inputs.append(helper.make_tensor_value_info(name, element, shape))
        return name

    def op(self, kind: str, *inputs: Value, **attributes: Any) -> str:
        return self.op_outputs(kind, 1, *inputs, **attributes)[0]

    def op_outputs(self, kind: str, count: int, *inputs: Value, **attributes: Any) -> list[str]:
        names = [value if isinstance(value, str) else self._constant(value) for value in inputs]
        outputs = list(itertools.islice(self._names, count))
        self._nodes.append(helper.make_node(kind, names, outputs, **attributes))
        return outputs

    def float_linear(self, x: str, weight: Floats, bias: Floats | None = None) -> str:
        return self._add_bias(self.op("MatMul", x, weight.T), bias)

    def linear(self, x: str, weight: Floats, bias: Floats | None = None) -> str:
        """x @ weight.T + bias for x of [tokens, inputs], in integers if the graph is quantised.

        A few channels of SigLIP's activations are far larger than the rest, and plain
        quantisation rounds the rest away. Rotating activations and weights alike leaves their
        product unchanged and spreads the outliers, so no calibration images are needed.
        """
        if not self._quantised:
            return self.float_linear(x, weight, bias)
        width = weight.shape[1]
        block = math.gcd(width, _ROTATION_BLOCK)
        rotation = hadamard(block)
        x = self.op("MatMul", self.op("Reshape", x, ints(-1, block)), rotation)
        x = self.op("Reshape", x, ints(-1, width))
        levels, weight_steps = quantise((weight.reshape(-1, block) @ rotation).reshape(-1, width))

        peaks = self.op(
            "Max",
            self.op("ReduceMax", x, ints(1)),
            self.op("Neg", self.op("ReduceMin", x, ints(1))),
        )
        steps = self.op("Add", self.op("Div", peaks, np.float32(127)), np.float32(1e-12))
        zero = np.uint8(128)
        row_steps = self.op("Reshape", steps, ints(-1))
        zeros = self.op("Expand", zero, self.op("Shape", row_steps))
        x = self.op("QuantizeLinear", x, row_steps, zeros, axis=0)
        product = self.op(
            "MatMulIntegerToFloat",
            *(x, levels.T, np.float32(1), weight_steps, zero),
            domain="com.microsoft",
        )
        return self._add_bias(self.op("Mul", product, steps), bias)

    def save(self, *outputs: str) -> None:
        results = [helper.make_tensor_value_info(name, _FLOAT, None) for name in outputs]
        graph = helper.make_graph(
            self._nodes, self._path.stem, self._inputs, results, self._constants
        )
        self._path.write_bytes(_serialise(graph))

    def _add_bias(self, x: str, bias: Floats | None) -> str:
        return x if bias is None else self.op("Add", x, bias)

    def _constant(self, value: NDArray[Any] | np.generic) -> str:
        tensor = numpy_helper.from_array(np.asarray(value), next(self._names))
        if value.nbytes > _INLINE_BYTES:
            with self._weights.open("ab") as file:
                file.write(bytes(-file.tell() % _ALIGNMENT))
                place = (self._weights.name, file.tell(), value.nbytes)
                file.write(tensor.raw_data)
            # A new tensor, because clearing a protobuf field does not give its memory back.
            tensor = onnx.TensorProto(
                name=tensor.name, dims=tensor.dims, data_type=tensor.data_type
            )
            tensor.data_location = onnx.TensorProto.EXTERNAL
            for key, entry in zip(("location", "offset", "length"), place, strict=True):
                tensor.external_data.add(key=key, value=str(entry))
        self._constants.append(tensor)
        return tensor.name


def trial_graph() -> bytes:
    """The least that calls on a GPU's libraries for both convolutions and matrix products."""
    x, y = (helper.make_tensor_value_info(name, _FLOAT, (1, 1, 2, 2)) for name in "xy")
    kernel = numpy_helper.from_array(np.ones((1, 1, 1, 1), np.float32), "kernel")
    nodes = [helper.make_node("Conv", ["x", "kernel"], ["z"])]
    nodes += [helper.make_node("MatMul", ["x", "z"], ["y"])]
    return _serialise(helper.make_graph(nodes, "trial", [x], [y], [kernel]))


def _serialise(graph: onnx.GraphProto) -> bytes:
    opsets = [helper.make_opsetid("", 20), helper.make_opsetid("com.microsoft", 1)]
    return bytes(helper.make_model(graph, opset_imports=opsets, ir_version=9).SerializeToString())


def hadamard(size: int) -> NDArray[np.float32]:
    """The orthogonal matrix of a power-of-two size whose entries are all equally large."""
    matrix = np.ones((1, 1))
    while len(matrix) < size:
        matrix = np.block([[matrix, matrix], [matrix, -matrix]])
    return (matrix / math.sqrt(size)).astype(np.float32)


def quantise(weight: NDArray[np.float32]) -> tuple[NDArray[np.int8], NDArray[np.float32]]:
    """Integer levels and one step per row, such that levels * step is close to `weight`.

    x86 without VNNI adds each two neighbouring products in 16 bits, and saturates. Holding every
    such pair of weights to a sum of 128 rules that out (255 * 128 < 2**15), and is more precise
    than the usual remedy of 7-bit weights.
    """
    pairs = np.add.reduceat(weight, np.arange(0, weight.shape[1], 2), axis=1)
    peaks = np.maximum(np.abs(weight).max(axis=1), np.abs(pairs).max(axis=1))
    steps = (np.maximum(peaks, 1e-12) / 127).astype(np.float32)
    return np.rint(weight / steps[:, None]).astype(np.int8), steps
