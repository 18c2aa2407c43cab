"""ResNet-18, from tensors named as in timm. Its vector is the mean of the last layer."""

import math
from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from knn_studio.model.features.graph import FUSED, Graph
from knn_studio.model.features.rounding import to_bytes

EPSILON = 1e-5
# How many standard deviations from its mean a value may be before 8 bits clip it.
REACH = 6
INPUT_RANGE = 2.65
ZERO, MIDDLE = np.uint8(0), np.uint8(128)


def build(tensors: Mapping[str, np.ndarray], side: int, quantized: bool) -> bytes:
    graph = Graph(side)
    layers = (_Bytes if quantized else _Floats)(graph, tensors)
    values = layers.pool(layers.convolve(layers.images(), "conv1", "bn1", 2, relu=True))
    for stage in (1, 2, 3, 4):
        for place in (0, 1):
            block, stride = f"layer{stage}.{place}.", 2 if stage > 1 and place == 0 else 1
            change = layers.convolve(values, block + "conv1", block + "bn1", stride, relu=True)
            change = layers.convolve(change, block + "conv2", block + "bn2", 1, relu=False)
            if stride == 2:
                shortcut = block + "downsample."
                values = layers.convolve(values, shortcut + "0", shortcut + "1", 2, relu=False)
            values = layers.join(values, change)
    means = graph.add("GlobalAveragePool", layers.floats(values))
    return graph.serialized(graph.add("Flatten", means))


@dataclass(frozen=True)
class _Values:
    """A result in the graph. If it is bytes, it stands for `(byte - zero) * step`."""

    name: str
    step: float = 1
    zero: np.uint8 = ZERO


@dataclass
class _Floats:
    graph: Graph
    tensors: Mapping[str, np.ndarray]

    def images(self) -> _Values:
        return _Values(self.graph.images)

    def convolve(self, values: _Values, layer: str, norm: str, stride: int, relu: bool) -> _Values:
        kernels, bias = self._folded(layer, norm)
        result = self.graph.add("Conv", values.name, kernels, bias, **_window(kernels, stride))
        return _Values(self.graph.add("Relu", result) if relu else result)

    def pool(self, values: _Values) -> _Values:
        window = {"kernel_shape": [3, 3], "strides": [2, 2], "pads": [1] * 4}
        return _Values(self.graph.add("MaxPool", values.name, **window), values.step)

    def join(self, first: _Values, second: _Values) -> _Values:
        return _Values(self.graph.add("Relu", self.graph.add("Add", first.name, second.name)))

    def floats(self, values: _Values) -> str:
        return values.name

    def _folded(self, layer: str, norm: str) -> tuple[np.ndarray, np.ndarray]:
        """The kernels and bias of a convolution together with its batch normalization."""
        tensors = self.tensors
        gain = tensors[f"{norm}.weight"] / np.sqrt(tensors[f"{norm}.running_var"] + EPSILON)
        bias = tensors[f"{norm}.bias"] - tensors[f"{norm}.running_mean"] * gain
        return tensors[f"{layer}.weight"] * gain[:, None, None, None], bias


class _Bytes(_Floats):
    """Batch normalization tells each layer's range, so no sample images are needed to find it.

    A result whose zero is the byte 0 cannot be negative, which is the ReLU.
    """

    def images(self) -> _Values:
        step = INPUT_RANGE / 127
        rounded = self.graph.add("QuantizeLinear", self.graph.images, step, MIDDLE)
        return _Values(rounded, step, MIDDLE)

    def convolve(self, values: _Values, layer: str, norm: str, stride: int, relu: bool) -> _Values:
        kernels, bias = self._folded(layer, norm)
        by_place = kernels.transpose(0, 2, 3, 1)  # The order in which they are multiplied.
        whole, scales = to_bytes(by_place.reshape(len(kernels), -1, kernels.shape[1]))
        mean, spread = self.tensors[f"{norm}.bias"], np.abs(self.tensors[f"{norm}.weight"])
        reach = float(np.quantile((mean if relu else np.abs(mean)) + REACH * spread, 0.9))
        step, zero = (reach / 255, ZERO) if relu else (reach / 127, MIDDLE)
        result = self.graph.add(
            "QLinearConv",
            *(values.name, values.step, values.zero),
            *(whole.reshape(by_place.shape).transpose(0, 3, 1, 2), scales, np.int8(0)),
            *(step, zero),
            np.rint(bias / (scales * values.step)).clip(-(2**30), 2**30).astype(np.int32),
            **_window(kernels, stride),
        )
        return _Values(result, step, zero)

    def join(self, first: _Values, second: _Values) -> _Values:
        step = math.hypot(*(each.step * (255 - int(each.zero)) for each in (first, second))) / 255
        operands = (part for each in (first, second) for part in (each.name, each.step, each.zero))
        return _Values(self.graph.add("QLinearAdd", *operands, step, ZERO, domain=FUSED), step)

    def floats(self, values: _Values) -> str:
        return self.graph.add("DequantizeLinear", values.name, values.step, values.zero)


def _window(kernels: np.ndarray, stride: int) -> dict[str, list[int]]:
    return {"strides": [stride] * 2, "pads": [kernels.shape[-1] // 2] * 4}
