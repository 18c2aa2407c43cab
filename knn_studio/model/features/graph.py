"""Writes an ONNX graph one operation at a time."""

from typing import Any

import numpy as np
from onnx import TensorProto, helper, numpy_helper

# ONNX Runtime's own operators, which fuse what the standard ones do in several passes.
FUSED = "com.microsoft"


class Graph:
    """A network from one (1, 3, side, side) float32 image to its (1, d) vector."""

    images = "images"

    def __init__(self, side: int) -> None:
        self._side = side
        self._nodes: list[Any] = []
        self._constants: list[TensorProto] = []

    def add(self, operator: str, *inputs: Any, **attributes: Any) -> str:
        """Append an operation and return its result's name. Inputs are names, or constants."""
        names = [each if isinstance(each, str) else self._constant(each) for each in inputs]
        result = f"{operator}{len(self._nodes)}"
        self._nodes.append(helper.make_node(operator, names, [result], **attributes))
        return result

    def serialized(self, vectors: str) -> bytes:
        shape = [1, 3, self._side, self._side]
        graph = helper.make_graph(
            self._nodes,
            "encoder",
            [helper.make_tensor_value_info(self.images, TensorProto.FLOAT, shape)],
            [helper.make_tensor_value_info(vectors, TensorProto.FLOAT, [1, "d"])],
            self._constants,
        )
        versions = [helper.make_opsetid("", 20), helper.make_opsetid(FUSED, 1)]
        return helper.make_model(graph, opset_imports=versions, ir_version=9).SerializeToString()

    def _constant(self, value: Any) -> str:
        array = np.asarray(value)
        if array.dtype.kind == "f":
            array = array.astype(np.float32)
        self._constants.append(numpy_helper.from_array(array, f"constant{len(self._constants)}"))
        return self._constants[-1].name
