"""Convolution, ReLU and pooling on one (h, w) plane, in a form whose every sum can be shown."""

import math
import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np

from knn_studio.model.errors import InputError
from knn_studio.model.windows import slide

LARGEST_KERNEL = 7
LARGEST_WEIGHT = 1e6
KERNELS = {
    "Vertical edges": "-1 0 1\n-2 0 2\n-1 0 1",
    "Horizontal edges": "-1 -2 -1\n0 0 0\n1 2 1",
    "All edges": "-1 -1 -1\n-1 8 -1\n-1 -1 -1",
    "Blur": "1/9 1/9 1/9\n1/9 1/9 1/9\n1/9 1/9 1/9",
    "Sharpen": "0 -1 0\n-1 5 -1\n0 -1 0",
    "Emboss": "-2 -1 0\n-1 1 1\n0 1 2",
}
PoolingKind = Literal["max", "average", "min"]


@dataclass(frozen=True)
class Convolution:
    """As in a CNN, the kernel is not flipped, and the padding is zeros."""

    text: str = KERNELS["Vertical edges"]
    stride: int = 1
    padding: int = 0
    title = "Convolution"

    @property
    def kernel(self) -> np.ndarray:
        return parse_kernel(self.text)

    def windows(self, plane: np.ndarray) -> np.ndarray:
        return _windows(np.pad(plane, self.padding), self.kernel.shape, self.stride)

    def apply(self, plane: np.ndarray) -> np.ndarray:
        return np.einsum("rcij,ij->rc", self.windows(plane), self.kernel)


@dataclass(frozen=True)
class Relu:
    title, stride, padding = "ReLU", 1, 0

    def windows(self, plane: np.ndarray) -> np.ndarray:
        return plane[..., None, None]

    def apply(self, plane: np.ndarray) -> np.ndarray:
        return np.maximum(plane, 0)


@dataclass(frozen=True)
class Pooling:
    kind: PoolingKind = "max"
    size: int = 2
    stride: int = 2
    padding = 0

    @property
    def title(self) -> str:
        return f"{self.kind.title()} pooling"

    def windows(self, plane: np.ndarray) -> np.ndarray:
        return _windows(plane, (self.size, self.size), self.stride)

    def apply(self, plane: np.ndarray) -> np.ndarray:
        return getattr(self.windows(plane), "mean" if self.kind == "average" else self.kind)((2, 3))


Step = Convolution | Relu | Pooling


def _windows(plane: np.ndarray, size: tuple[int, ...], stride: int) -> np.ndarray:
    return slide(plane[..., None], (size[0], size[1]), (stride, stride))[..., 0]


def parse_kernel(text: str) -> np.ndarray:
    """Rows of numbers or fractions, as typed or as pasted from NumPy or MATLAB."""
    lines = re.split(r"[\n;\]]", text.replace("−", "-").replace("[", " "))
    rows = [words for line in lines if (words := line.replace(",", " ").split())]
    if len({len(row) for row in rows}) != 1:
        raise InputError("Type a row of the kernel on each line, with as many numbers in each.")
    if max(len(rows), len(rows[0])) > LARGEST_KERNEL:
        raise InputError(f"A kernel is at most {LARGEST_KERNEL} by {LARGEST_KERNEL}.")
    return np.array([[_weight(word) for word in row] for row in rows])


def _weight(word: str) -> float:
    top, slash, bottom = word.partition("/")
    try:
        weight = float(top) / (float(bottom) if slash else 1)
    except (ValueError, ZeroDivisionError):
        weight = math.nan
    if not abs(weight) <= LARGEST_WEIGHT:
        raise InputError(f"{word} is not a number up to a million, such as -2, 0.5 or 1/9.")
    return weight


def run_chain(plane: np.ndarray, steps: Sequence[Step]) -> list[np.ndarray]:
    """The input as floats, and then each step's output."""
    planes = [plane.astype(float)]
    for step in steps:
        planes.append(step.apply(planes[-1]))
    return planes


def keeps_brightness(steps: Sequence[Step]) -> bool:
    """Whether the output is still a picture from 0 to 255, and not a map of signed responses."""
    return all(abs(step.kernel.sum() - 1) < 0.05 for step in steps if isinstance(step, Convolution))


def relative_change(before: np.ndarray, after: np.ndarray) -> float:
    """The length of the difference, over the length of `before`."""
    length = np.linalg.norm(before)
    return float(np.linalg.norm(after - before) / length) if length else 0.0
