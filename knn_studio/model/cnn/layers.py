"""The steps of a network. They keep nothing from a pass, so threads can share them."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import Any

import numpy as np

from knn_studio.model.cnn import kernels
from knn_studio.model.parallel import blocks
from knn_studio.model.windows import slide

Tensors = dict[str, np.ndarray]

_TILE = 1 << 19
_EPSILON = 1e-5


class Step(ABC):
    """Arrays are float32, and their first axis is the batch."""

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
        """The (n, h, w, f) maps before pooling."""
        return self._convolve(slide(_padded(x), (3, 3), (1, 1)))

    def _convolve(self, windows: np.ndarray) -> np.ndarray:
        filters = self.weight.reshape(len(self.weight), -1)
        return (windows.reshape(-1, filters.shape[1]) @ filters.T).reshape(*windows.shape[:3], -1)

    def forward(self, x: np.ndarray, training: bool) -> tuple[np.ndarray, Any]:
        padded = _padded(x)
        windows = slide(padded, (3, 3), (1, 1))
        y = np.empty((len(x), x.shape[1] // 2, x.shape[2] // 2, len(self.weight)), np.float32)
        winners = np.empty(y.shape, np.uint8)
        for tile in blocks(len(x), _TILE // windows[0].size):
            kernels.max_pool(self._convolve(windows[tile]), y[tile], winners[tile])
        return y, (padded, winners)

    def _unpool(self, memo: Any, dy: np.ndarray) -> np.ndarray:
        padded, winners = memo
        n, h, w, f = dy.shape
        full = np.zeros((n, padded.shape[1] - 2, padded.shape[2] - 2, f), np.float32)
        for k in range(4):
            full[:, k // 2 : 2 * h : 2, k % 2 : 2 * w : 2] = dy * (winners == k)
        return full

    def backward(self, memo: Any, dy: np.ndarray) -> np.ndarray:
        turned = self.weight[:, ::-1, ::-1].transpose(3, 1, 2, 0)
        return PooledConvolution(turned).convolve(self._unpool(memo, dy))

    def gradient(self, memo: Any, dy: np.ndarray) -> np.ndarray:
        return np.tensordot(
            self._unpool(memo, dy), slide(memo[0], (3, 3), (1, 1)), ((0, 1, 2),) * 2
        )


def _padded(x: np.ndarray) -> np.ndarray:
    return np.pad(x, ((0, 0), (1, 1), (1, 1), (0, 0)))


@dataclass(eq=False)
class NormalizedReLU(Step):
    """Bring each channel to mean 0 and variance 1, add `shift`, and keep what is positive.

    Training uses the batch's own mean and variance, and leaves them in the memo's `moments`.
    """

    shift: np.ndarray
    mean: np.ndarray
    variance: np.ndarray

    def forward(self, x: np.ndarray, training: bool) -> tuple[np.ndarray, Any]:
        rows = x.reshape(-1, x.shape[-1])
        mean, variance = (rows.mean(0), rows.var(0)) if training else (self.mean, self.variance)
        scale = 1 / np.sqrt(variance + _EPSILON)
        normal = (rows - mean) * scale
        y = np.maximum(normal + self.shift, 0)
        return y.reshape(x.shape), ((mean, variance), normal, y, scale, training)

    def backward(self, memo: Any, dy: np.ndarray) -> np.ndarray:
        _, normal, y, scale, training = memo
        passed = dy.reshape(y.shape) * (y > 0)
        if training:
            passed -= passed.mean(0) + normal * (passed * normal).mean(0)
        return (passed * scale).reshape(dy.shape)

    def gradient(self, memo: Any, dy: np.ndarray) -> np.ndarray:
        y = memo[2]
        return (dy.reshape(y.shape) * (y > 0)).sum(0)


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
        return x.reshape(len(x), -1) @ self.weight.T, x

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
