"""DINOv2, from tensors named as in transformers. Its vector is the class token."""

import math
from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from knn_studio.model.features.graph import FUSED, Graph
from knn_studio.model.features.rounding import to_bytes

EPSILON = 1e-6
HEAD_WIDTH = 64
BY_HEAD = [0, 2, 1, 3]


def build(tensors: Mapping[str, np.ndarray], side: int, quantized: bool) -> bytes:
    graph = Graph(side)
    layers = _Layers(graph, tensors, quantized)
    depth = sum(name.endswith(".norm1.weight") for name in tensors)
    tokens = layers.tokens(side)
    for number in range(depth):
        layer = f"encoder.layer.{number}."
        tokens = layers.attend(tokens, layer, class_only=number == depth - 1)
        tokens = layers.mix(tokens, layer)
    return graph.serialized(graph.add("Flatten", layers.normalized(tokens, "layernorm")))


@dataclass
class _Layers:
    graph: Graph
    tensors: Mapping[str, np.ndarray]
    quantized: bool

    def tokens(self, side: int) -> str:
        """(1, 1 + patches, width): the class token and the patches, each with its position."""
        add = self.graph.add
        kernels, bias = self._weights("embeddings.patch_embeddings.projection")
        width, patch = len(kernels), kernels.shape[-1]
        positions = self.tensors["embeddings.position_embeddings"]
        trained = positions[0, 1:].T.reshape(1, width, math.isqrt(positions.shape[1] - 1), -1)
        resized = add("Resize", trained, "", "", [1, width, *[side // patch] * 2], mode="cubic")
        patches = add("Conv", self.graph.images, kernels, bias, strides=[patch] * 2)
        patches = add("Reshape", add("Add", patches, resized), [1, width, -1])
        first = self.tensors["embeddings.cls_token"] + positions[:, :1]
        return add("Concat", first, add("Transpose", patches, perm=[0, 2, 1]), axis=1)

    def attend(self, tokens: str, layer: str, class_only: bool) -> str:
        """With `class_only`, the other tokens are looked at but not carried on."""
        add = self.graph.add
        normalized = asking = self.normalized(tokens, layer + "norm1")
        if class_only:
            tokens, asking = (add("Slice", each, [0], [1], [1]) for each in (tokens, normalized))
        inputs = {
            "query": (asking, BY_HEAD, HEAD_WIDTH**-0.5),
            "key": (normalized, [0, 2, 3, 1], 1),
            "value": (normalized, BY_HEAD, 1),
        }
        heads = []
        for role, (values, order, gain) in inputs.items():
            weights, bias = self._weights(f"{layer}attention.attention.{role}")
            projected = self._linear(values, weights * gain, bias * gain)
            split = add("Reshape", projected, [0, 0, -1, HEAD_WIDTH])
            heads.append(add("Transpose", split, perm=order))
        queries, keys, contents = heads
        attended = add("MatMul", add("Softmax", add("MatMul", queries, keys)), contents)
        attended = add("Reshape", add("Transpose", attended, perm=BY_HEAD), [0, 0, -1])
        weights, bias = self._scaled(layer + "attention.output.dense", layer + "layer_scale1")
        return add("Add", tokens, self._linear(attended, weights, bias))

    def mix(self, tokens: str, layer: str) -> str:
        add = self.graph.add
        normalized = self.normalized(tokens, layer + "norm2")
        hidden = add("Gelu", self._linear(normalized, *self._weights(layer + "mlp.fc1")))
        weights, bias = self._scaled(layer + "mlp.fc2", layer + "layer_scale2")
        return add("Add", tokens, self._linear(hidden, weights, bias))

    def normalized(self, tokens: str, layer: str) -> str:
        return self.graph.add("LayerNormalization", tokens, *self._weights(layer), epsilon=EPSILON)

    def _linear(self, values: str, weights: np.ndarray, bias: np.ndarray) -> str:
        add = self.graph.add
        if not self.quantized:
            return add("Add", add("MatMul", values, weights.T), bias)
        whole, scales = to_bytes(weights[:, None])
        return add("DynamicQuantizeMatMul", values, whole[:, 0].T, scales, "", bias, domain=FUSED)

    def _weights(self, layer: str) -> tuple[np.ndarray, np.ndarray]:
        return self.tensors[f"{layer}.weight"], self.tensors[f"{layer}.bias"]

    def _scaled(self, layer: str, scale: str) -> tuple[np.ndarray, np.ndarray]:
        (weights, bias), gain = self._weights(layer), self.tensors[f"{scale}.lambda1"]
        return weights * gain[:, None], bias * gain
