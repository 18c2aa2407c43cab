"""The hot loops of convolution and max pooling. Maps are contiguous (n, h, w, c) float32."""

import numpy as np
from numba import njit


@njit(cache=True, nogil=True)
def max_pool(maps: np.ndarray, pooled: np.ndarray, winners: np.ndarray) -> None:
    """Fill in the largest of each 2x2 window, and which it was: 0 to 3, the first of equals."""
    count, rows, columns, channels = pooled.shape
    for n in range(count):
        for y in range(rows):
            for x in range(columns):
                for f in range(channels):
                    a, b = maps[n, 2 * y, 2 * x, f], maps[n, 2 * y, 2 * x + 1, f]
                    c, d = maps[n, 2 * y + 1, 2 * x, f], maps[n, 2 * y + 1, 2 * x + 1, f]
                    top, bottom = max(a, b), max(c, d)
                    pooled[n, y, x, f] = max(top, bottom)
                    winners[n, y, x, f] = 2 + (d > c) if bottom > top else 0 + (b > a)
