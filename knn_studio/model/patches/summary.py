"""The fixed summary of a window that the built-in classifiers learn from.

One pixel says little, and changes with every small shift. Saved models depend on every detail
here, which is why it is all integer arithmetic.
"""

import numpy as np
from numba import njit

GRID = 4


def summary_length(shape: tuple[int, int, int]) -> int:
    height, width, channels = shape
    return (min(GRID, height) * min(GRID, width) + 1) * (channels + 4)


def summarize(rows: np.ndarray, shape: tuple[int, int, int]) -> np.ndarray:
    """(m, values) uint8 rows of (h, w, c) windows as (m, summary_length) uint8.

    For each cell of a 4x4 grid, then for the whole window: the mean change in brightness across,
    down and along both diagonals; the mean brightness; and in color, red - green and yellow - blue.
    """
    height, width, channels = shape
    summaries = np.empty((len(rows), summary_length(shape)), np.uint8)
    planes = np.require(rows, np.uint8, ["C", "W"]).reshape(len(rows), channels, height * width)
    _summarize(planes, _cuts(height), _cuts(width), summaries)
    return summaries


def _cuts(side: int) -> np.ndarray:
    cells = min(GRID, side)
    return np.array([cell * side // cells for cell in range(cells + 1)])


@njit(cache=True, nogil=True)
def _summarize(planes: np.ndarray, tops: np.ndarray, lefts: np.ndarray, out: np.ndarray) -> None:
    height, width, channels = tops[-1], lefts[-1], planes.shape[1]
    size, kinds = height * width, channels + 4
    gray = np.zeros(size + width + 1, np.int16)
    below, beside, corner = gray[width:], gray[1:], gray[width + 1 :]
    # A change is measured in each 2x2 square, so the last row and column have none.
    inside = np.zeros(size, np.int16)
    for y in range(height - 1):
        inside[y * width : (y + 1) * width - 1] = 1
    maps = np.empty((kinds, size), np.int16)
    sums = np.empty((kinds, 1), np.int64)[:, 0]
    for row in range(len(planes)):
        red, green, blue = planes[row, 0], planes[row, channels // 2], planes[row, channels - 1]
        for i in range(size):
            gray[i] = (red[i] + 2 * green[i] + blue[i]) >> 2
        for i in range(size):
            falling, rising = corner[i] - gray[i], beside[i] - below[i]
            maps[0, i] = abs(falling + rising) * inside[i]
            maps[1, i] = abs(falling - rising) * inside[i]
            maps[2, i] = 2 * abs(falling) * inside[i]
            maps[3, i] = 2 * abs(rising) * inside[i]
            maps[4, i] = gray[i]
        if channels == 3:
            for i in range(size):
                maps[5, i] = 128 + np.int16(red[i]) - np.int16(green[i])
                maps[6, i] = 128 + np.int16((red[i] + green[i]) >> 1) - np.int16(blue[i])
        sums[:] = 0
        place = 0
        for down in range(len(tops) - 1):
            for across in range(len(lefts) - 1):
                left, right = lefts[across], lefts[across + 1]
                area = (tops[down + 1] - tops[down]) * (right - left)
                for kind in range(kinds):
                    total = 0
                    for y in range(tops[down], tops[down + 1]):
                        for i in range(np.uint64(y * width + left), np.uint64(y * width + right)):
                            total += maps[kind, i]
                    sums[kind] += total
                    out[row, place] = min(max(total, 0) // area, 255)
                    place += 1
        for kind in range(kinds):
            out[row, place + kind] = min(max(sums[kind], 0) // size, 255)
