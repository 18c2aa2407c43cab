"""The loops of batch normalization with ReLU, over contiguous (rows, channels) float32."""

import numpy as np
from numba import njit


@njit(cache=True, nogil=True)
def moments(x: np.ndarray) -> np.ndarray:
    """Each channel's mean and variance, as (2, channels)."""
    rows, channels = x.shape
    sums = np.zeros((2, channels))  # In float64, where the subtraction below loses nothing.
    for i in range(rows):
        for j in range(channels):
            value = np.float64(x[i, j])
            sums[0, j] += value
            sums[1, j] += value * value
    found = np.empty((2, channels), np.float32)
    for j in range(channels):
        mean = sums[0, j] / rows
        found[0, j], found[1, j] = mean, max(sums[1, j] / rows - mean * mean, 0.0)
    return found


@njit(cache=True, nogil=True)
def rectify(x: np.ndarray, scale: np.ndarray, offset: np.ndarray, y: np.ndarray) -> None:
    for i in range(x.shape[0]):
        for j in range(x.shape[1]):
            y[i, j] = max(x[i, j] * scale[j] + offset[j], np.float32(0))


@njit(cache=True, nogil=True)
def passed_sums(y: np.ndarray, dy: np.ndarray) -> np.ndarray:
    """Each channel's sums of `dy` and of `dy * y` where `y` is positive, as (2, channels)."""
    sums = np.zeros((2, y.shape[1]), np.float32)
    for i in range(y.shape[0]):
        for j in range(y.shape[1]):
            sums[0, j] += dy[i, j] * np.float32(y[i, j] > 0)
            sums[1, j] += dy[i, j] * y[i, j]
    return sums


@njit(cache=True, nogil=True)
def pass_back(
    x: np.ndarray, y: np.ndarray, dy: np.ndarray, factors: np.ndarray, dx: np.ndarray
) -> None:
    """Fill in `a * dy * (y > 0) - b * x - c`, for each channel's three `factors`."""
    for i in range(x.shape[0]):
        for j in range(x.shape[1]):
            passed = dy[i, j] * np.float32(y[i, j] > 0)
            dx[i, j] = factors[0, j] * passed - factors[1, j] * x[i, j] - factors[2, j]
