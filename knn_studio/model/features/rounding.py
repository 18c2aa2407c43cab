"""Weights as 8-bit integers, which processors multiply faster than floats."""

import numpy as np


def to_bytes(weights: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """(outputs, places, inputs) weights as int8, and the (outputs,) scales that restore them.

    Neighboring places of a kernel see almost the same value, so each place's rounding error is
    carried to the next, where it cancels. AVX2 adds each two neighboring products in 16 bits, so a
    pair's sum is kept in range too, and every processor arrives at the same sums.
    """
    rows = weights.reshape(len(weights), -1)
    pairs = rows[:, :-1:2] + rows[:, 1::2]
    largest = np.maximum(np.abs(rows).max(axis=1), np.abs(pairs).max(axis=1, initial=0))
    scales = np.maximum(largest, 1e-12) / np.float32(126)
    totals = np.rint(np.cumsum(weights / scales[:, None, None], axis=1))
    return np.diff(totals, axis=1, prepend=np.float32(0)).astype(np.int8), scales
