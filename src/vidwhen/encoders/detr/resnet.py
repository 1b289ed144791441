"""DETR's ResNet as part of an ONNX graph, in float or in 8-bit integers."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np
from onnx import TensorProto

from vidwhen.runtime.checkpoint import Checkpoint
from vidwhen.runtime.graph import Floats, Graph, ints, quantise

_PREFIX = "model.backbone.conv_encoder.model"
_BLOCKS = (3, 4, 6, 3)
_NORM_EPSILON = 1e-5
_HEADROOM = 1.2  # real pictures excite the last layers more than the trial pictures do
_ZERO, _MIDDLE = np.uint8(0), np.uint8(128)


class Range(NamedTuple):
    """What a layer gave on some trial pictures."""

    peak: float
    means: Floats
    """Of each channel."""


class _Map(NamedTuple):
    """A feature map. In integers, its value is (level - zero) * step."""

    name: str
    tensor: str
    zero: np.uint8 = _ZERO
    step: np.float32 = np.float32(1)


class ResNet:
    """In integers if it is given the `ranges` of the float graph's `layers`."""

    def __init__(
        self, graph: Graph, checkpoint: Checkpoint, ranges: Mapping[str, Range] | None
    ) -> None:
        self._op, self._checkpoint, self._ranges = graph.op, checkpoint, ranges or {}
        self.layers: dict[str, str] = {}

    def features(self, pixels: str) -> str:
        """[1, channels, rows, columns] of `pixels` [height, width, 3]."""
        x = self._conv(self._normalised(pixels), "conv1", "bn1", stride=2)
        pooled = self._op("MaxPool", x.tensor, kernel_shape=[3, 3], strides=[2, 2], pads=[1] * 4)
        self.layers["pool"] = pooled
        x = x._replace(name="pool", tensor=pooled)
        for stage, blocks in enumerate(_BLOCKS, 1):
            for block in range(blocks):
                x = self._bottleneck(x, stage, block)
        return self._op("DequantizeLinear", x.tensor, x.step, x.zero) if self._ranges else x.tensor

    def _normalised(self, pixels: str) -> _Map:
        op, settings = self._op, self._checkpoint.read_json("preprocessor_config.json")
        mean, spread = (255 * np.array(settings[k], "f4") for k in ("image_mean", "image_std"))
        x = op("Div", op("Sub", op("Cast", pixels, to=TensorProto.FLOAT), mean), spread)
        x = op("Unsqueeze", op("Transpose", x, perm=[2, 0, 1]), ints(0))
        if not self._ranges:
            return self._float("pixels", x)
        step = np.float32((np.maximum(mean, 255 - mean) / spread).max() / 127)
        return _Map("pixels", op("QuantizeLinear", x, step, _MIDDLE), _MIDDLE, step)

    def _bottleneck(self, x: _Map, stage: int, block: int) -> _Map:
        name, stride = f"layer{stage}.{block}", 2 if stage > 1 and block == 0 else 1
        y = self._conv(x, f"{name}.conv1", f"{name}.bn1")
        y = self._conv(y, f"{name}.conv2", f"{name}.bn2", stride)
        y = self._conv(y, f"{name}.conv3", f"{name}.bn3", relu=False)
        if block == 0:
            x = self._conv(x, f"{name}.downsample.0", f"{name}.downsample.1", stride, relu=False)
        if not self._ranges:
            return self._float(name, self._op("Relu", self._op("Add", x.tensor, y.tensor)))
        step = self._step(name, 255)
        summands = (x.tensor, x.step, x.zero, y.tensor, y.step, y.zero)
        total = self._op("QLinearAdd", *summands, step, _ZERO, domain="com.microsoft")
        return _Map(name, total, _ZERO, step)

    def _conv(self, x: _Map, name: str, norm: str, stride: int = 1, *, relu: bool = True) -> _Map:
        weight, bias = self._folded(name, norm)
        shape = {"strides": [stride] * 2, "pads": [weight.shape[-1] // 2] * 4}
        if not self._ranges:
            y = self._op("Conv", x.tensor, weight, bias, **shape)
            return self._float(name, self._op("Relu", y) if relu else y)
        # Channels last is the order in which the products are added, which `quantise` relies on.
        weight = weight.transpose(0, 2, 3, 1)
        levels, steps = quantise(weight.reshape(len(weight), -1))
        levels = levels.reshape(weight.shape)
        # Rounded weights shift each channel's mean, which the bias takes back (Nagel et al. 2019).
        rounding = levels * steps[:, None, None, None] - weight
        bias = bias - rounding.sum(axis=(1, 2)) @ self._ranges[x.name].means
        steps = np.maximum(steps, np.abs(bias / x.step) / 2**30)  # a dead channel is all bias
        # With zero as the lowest level, rounding into range is the ReLU.
        zero, step = (_ZERO, self._step(name, 255)) if relu else (_MIDDLE, self._step(name, 127))
        y = self._op(
            "QLinearConv",
            *(x.tensor, x.step, x.zero, levels.transpose(0, 3, 1, 2), steps, np.int8(0)),
            *(step, zero, np.rint(bias / x.step / steps).astype(np.int32)),
            **shape,
        )
        return _Map(name, y, zero, step)

    def _folded(self, name: str, norm: str) -> tuple[Floats, Floats]:
        """A convolution's weight and bias, with the batch norm that follows it."""
        gain, shift, mean, variance = (
            self._checkpoint[f"{_PREFIX}.{norm}.{part}"]
            for part in ("weight", "bias", "running_mean", "running_var")
        )
        gain = gain / np.sqrt(variance + _NORM_EPSILON)
        weight = self._checkpoint[f"{_PREFIX}.{name}.weight"]
        return weight * gain[:, None, None, None], shift - mean * gain

    def _step(self, name: str, levels: int) -> np.float32:
        return np.float32(_HEADROOM * self._ranges[name].peak / levels)

    def _float(self, name: str, tensor: str) -> _Map:
        self.layers[name] = tensor
        return _Map(name, tensor)
