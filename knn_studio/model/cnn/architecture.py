"""A network's layers as names, shapes and counts, before there are any weights."""

from dataclasses import dataclass
from functools import cached_property
from math import prod
from typing import Literal

from knn_studio.model.cnn.recipe import most_blocks
from knn_studio.model.errors import InputError

Shape = tuple[int, ...]
Kind = Literal["convolution", "pooling", "relu", "average", "dense", "output"]

# Larger maps are averaged down to this many cells a side before the dense layers.
GRID = 4
# For one image. Beyond these, a batch would take many seconds or gigabytes.
MAX_COST, MAX_VALUES = 4_000_000_000, 1 << 22


@dataclass(frozen=True)
class Layer:
    """One layer and the shape of its output: (h, w, c) maps or an (n,) vector.

    A "relu" layer is batch normalization, then ReLU. `dense_parameters` is what a dense layer from
    the raw pixels to as many outputs would need.
    """

    name: str
    kind: Kind
    shape: Shape
    parameters: int
    dense_parameters: int


@dataclass(frozen=True)
class Architecture:
    """Blocks of `widths` filters on (h, w, c) images, hidden `dense` layers, and class scores."""

    shape: Shape
    widths: tuple[int, ...]
    dense: tuple[int, ...]
    class_count: int

    def __post_init__(self) -> None:
        if len(self.widths) > (most := most_blocks(self.shape)):
            raise InputError(
                f"Each block halves the image, so {self.shape[1]}x{self.shape[0]} images allow"
                f" {most}, not {len(self.widths)}. Use fewer blocks or a larger working size."
            )
        if self.cost > MAX_COST or max(prod(layer.shape) for layer in self.layers) > MAX_VALUES:
            raise InputError(
                f"This network is too large for {self.shape[1]}x{self.shape[0]} images."
                " Use narrower blocks or a smaller working size."
            )

    @cached_property
    def layers(self) -> list[Layer]:
        layers: list[Layer] = []

        def add(name: str, kind: Kind, shape: Shape, parameters: int = 0) -> None:
            layers.append(Layer(name, kind, shape, parameters, prod(self.shape) * prod(shape)))

        h, w, c = self.shape
        for number, width in enumerate(self.widths, 1):
            add(f"Convolution {number}", "convolution", (h, w, width), 9 * c * width)
            h, w, c = h // 2, w // 2, width
            add(f"Pooling {number}", "pooling", (h, w, c))
            add(f"Norm + ReLU {number}", "relu", (h, w, c), c)
        if max(h, w) > GRID:
            add("Average", "average", (min(h, GRID), min(w, GRID), c))
        for number, units in enumerate(self.dense, 1):
            add(f"Dense {number}", "dense", (units,), prod(layers[-1].shape) * units)
            add(f"Norm + ReLU {len(self.widths) + number}", "relu", (units,), units)
        add("Output", "output", (self.class_count,), prod(layers[-1].shape) * self.class_count)
        return layers

    @cached_property
    def tensors(self) -> list[dict[str, Shape]]:
        """For each layer, the shapes of the arrays that it keeps."""
        inputs = [self.shape, *(layer.shape for layer in self.layers)]
        return [_tensors(layer, given) for layer, given in zip(self.layers, inputs, strict=False)]

    @cached_property
    def cost(self) -> int:
        """The multiplications in one image's forward pass."""
        return sum(layer.parameters * prod(layer.shape[:-1]) for layer in self.layers)


def _tensors(layer: Layer, given: Shape) -> dict[str, Shape]:
    outputs = layer.shape[-1]
    match layer.kind:
        case "convolution":
            return {"weight": (outputs, 3, 3, given[-1])}
        case "dense" | "output":
            return {"weight": (outputs, prod(given))}
        case "relu":
            return dict.fromkeys(("shift", "mean", "variance"), (outputs,))
    return {}
