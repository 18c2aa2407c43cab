"""The steps of a network. They keep nothing from a pass, so threads can share them."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from knn_studio.model.cnn import convolution, normalization
from knn_studio.model.windows import slide

Tensors = dict[str, np.ndarray]

_EPSILON = 1e-5


class Step(ABC):
    """Arrays are contiguous float32, and their first axis is the batch."""

    @abstractmethod
    def forward(self, x: np.ndarray, training: bool) -> tuple[np.ndarray, Any]:
        """The output, and a memo of what the way back needs."""

    @abstractmethod
    def backward(self, memo: Any, dy: np.ndarray) -> np.ndarray:
        """The gradient of the input, given that of the output."""

    def gradient(self, memo: Any, dy: np.ndarray) -> np.ndarray | None:
        """The gradient of the array that this step learns, if it learns one."""
        return None


@dataclass(eq=False)
class PooledConvolution(Step):
    """(f, 3, 3, c) filters over zero-padded maps, then the largest of each 2x2 window."""

    weight: np.ndarray

    def convolve(self, x: np.ndarray) -> np.ndarray:
        """The (n, h, w, f) maps before pooling, which `forward` never forms."""
        windows = slide(np.pad(x, ((0, 0), (1, 1), (1, 1), (0, 0))), (3, 3), (1, 1))
        return np.stack([np.tensordot(one, self.weight, ((2, 3, 4), (1, 2, 3))) for one in windows])

    def forward(self, x: np.ndarray, training: bool) -> tuple[np.ndarray, Any]:
        y, winners = convolution.convolve_and_pool(x, self.weight)
        return y, (x, winners)

    def backward(self, memo: Any, dy: np.ndarray) -> np.ndarray:
        x, winners = memo
        return convolution.input_gradient(x.shape, self.weight, winners, dy)

    def gradient(self, memo: Any, dy: np.ndarray) -> np.ndarray:
        x, winners = memo
        return convolution.weight_gradient(x, winners, dy)


class Normalized(NamedTuple):
    """(rows, channels) input and output, and in training the batch's mean and variance."""

    x: np.ndarray
    y: np.ndarray
    scale: np.ndarray
    moments: np.ndarray | None


@dataclass(eq=False)
class NormalizedReLU(Step):
    """Bring each channel to mean 0 and variance 1, add `shift`, and keep what is positive.

    Training uses the batch's own mean and variance.
    """

    shift: np.ndarray
    mean: np.ndarray
    variance: np.ndarray

    def forward(self, x: np.ndarray, training: bool) -> tuple[np.ndarray, Normalized]:
        rows = x.reshape(-1, x.shape[-1])
        moments = normalization.moments(rows) if training else None
        mean, variance = (self.mean, self.variance) if moments is None else moments
        scale, y = 1 / np.sqrt(variance + _EPSILON), np.empty_like(rows)
        normalization.rectify(rows, scale, self.shift - mean * scale, y)
        return y.reshape(x.shape), Normalized(rows, y, scale, moments)

    def backward(self, memo: Normalized, dy: np.ndarray) -> np.ndarray:
        x, y, scale, moments = memo
        rows, dx = dy.reshape(y.shape), np.empty_like(x)
        factors = np.zeros((3, len(scale)), np.float32)
        factors[0] = scale
        if moments is not None:
            # Normalizing undoes whatever moves or stretches a whole channel.
            move, product = normalization.passed_sums(y, rows) / len(y)
            factors[1] = (product - self.shift * move) * scale**2
            factors[2] = move * scale - factors[1] * moments[0]
        normalization.pass_back(x, y, rows, factors, dx)
        return dx.reshape(dy.shape)

    def gradient(self, memo: Normalized, dy: np.ndarray) -> np.ndarray:
        return normalization.passed_sums(memo.y, dy.reshape(memo.y.shape))[0]


class Average(Step):
    """The mean of (h, w) maps over each cell of a coarser grid, as one matrix product."""

    def __init__(self, size: tuple[int, ...], grid: tuple[int, ...]) -> None:
        down, across = (
            np.arange(side) * cells // side == np.arange(cells)[:, None]
            for side, cells in zip(size, grid, strict=True)
        )
        members = np.kron(down, across).astype(np.float32)
        self._shares = members / members.sum(1, keepdims=True)
        self._size, self._grid = size, grid

    def forward(self, x: np.ndarray, training: bool) -> tuple[np.ndarray, Any]:
        n, _, _, c = x.shape
        return (self._shares @ x.reshape(n, -1, c)).reshape(n, *self._grid, c), None

    def backward(self, memo: Any, dy: np.ndarray) -> np.ndarray:
        n, _, _, c = dy.shape
        return (self._shares.T @ dy.reshape(n, -1, c)).reshape(n, *self._size, c)


@dataclass(eq=False)
class Dense(Step):
    """(outputs, inputs) weights on the flattened input."""

    weight: np.ndarray

    def forward(self, x: np.ndarray, training: bool) -> tuple[np.ndarray, Any]:
        # A product of whole batches is faster, but rounds a row by where in the batch it is.
        rows = x.reshape(len(x), -1) if training else x.reshape(len(x), 1, -1)
        return (rows @ self.weight.T).reshape(len(x), -1), x

    def backward(self, memo: Any, dy: np.ndarray) -> np.ndarray:
        return (dy @ self.weight).reshape(memo.shape)

    def gradient(self, memo: Any, dy: np.ndarray) -> np.ndarray:
        return dy.T @ memo.reshape(len(memo), -1)


def log_softmax(scores: np.ndarray) -> np.ndarray:
    lowered = scores - scores.max(1, keepdims=True)
    return lowered - np.log(np.exp(lowered).sum(1, keepdims=True))


def cross_entropy(scores: np.ndarray, targets: np.ndarray) -> tuple[float, np.ndarray]:
    """The summed loss of (n, classes) scores against target probabilities, and its gradient."""
    logs = log_softmax(scores)
    return -float((targets * logs).sum()), np.exp(logs) - targets
