"""3x3 convolution and 2x2 max pooling as one operation, and its two gradients.

Maps are contiguous (n, h, w, c) float32, and weights (f, 3, 3, c). Only one place in four wins its
pooling window, and the others have no gradient. So the way back visits just the winners, at a
quarter of the arithmetic that a matrix product would take.

The kernels work on one image at a time in a flat, zero-padded `frame`. There, each of the three
rows of a window is a run of 3c values.
"""

import numpy as np
from numba import njit

from knn_studio.model.cnn.lanes import add_product, add_to, store_largest, zeros

# Filters, and values of a run, that are summed at once: as many as 16 AVX registers hold.
_FILTERS, _RUN = 16, 32


def convolve_and_pool(x: np.ndarray, weight: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The (n, h // 2, w // 2, f) maxima, and each one's place in its window: 0 to 3, row by row.

    Of equal values the first wins. An odd last row or column is left out.
    """
    count = len(weight)
    panels = _in_groups(weight.reshape(count, -1).T, _FILTERS)
    shape = len(x), x.shape[1] // 2, x.shape[2] // 2, len(panels) * _FILTERS
    y, winners = np.empty(shape, np.float32), np.empty(shape, np.uint8)
    _forward(x, panels, y, winners)
    return np.ascontiguousarray(y[..., :count]), np.ascontiguousarray(winners[..., :count])


def weight_gradient(x: np.ndarray, winners: np.ndarray, dy: np.ndarray) -> np.ndarray:
    count, channels = dy.shape[3], x.shape[3]
    panels = _weight_gradient(x, winners, dy)
    runs = panels.transpose(1, 2, 0, 3).reshape(count, 3, -1)
    return runs[..., : 3 * channels].reshape(count, 3, 3, channels)


def input_gradient(
    shape: tuple[int, ...], weight: np.ndarray, winners: np.ndarray, dy: np.ndarray
) -> np.ndarray:
    dx = np.empty(shape, np.float32)
    _input_gradient(_in_groups(weight.reshape(3 * len(weight), -1), _RUN), winners, dy, dx)
    return dx


def _in_groups(matrix: np.ndarray, size: int) -> np.ndarray:
    """The columns of a matrix as (groups, rows, size), filled up with zeros."""
    if missing := -matrix.shape[1] % size:
        matrix = np.pad(matrix, ((0, 0), (0, missing)))
    return np.ascontiguousarray(matrix.reshape(len(matrix), -1, size).transpose(1, 0, 2))


@njit(cache=True, nogil=True)
def _forward(x: np.ndarray, panels: np.ndarray, y: np.ndarray, winners: np.ndarray) -> None:
    count, rows, columns, filters = y.shape
    c = x.shape[3]
    frame, line = _new_frame(x)
    panels = panels.copy()  # Numba aligns its own arrays for vector loads, and NumPy does not.
    for n in range(count):
        _fill(frame, x, n)
        for group in range(len(panels)):
            for row in range(rows):
                for column in range(columns):
                    a = b = d = e = zeros(_FILTERS)
                    for down in range(3):
                        start = (2 * row + down) * line + 2 * column * c
                        first = (3 * group + down) * 3 * c
                        for j in range(3 * c):
                            at, weights = start + j, (first + j) * _FILTERS
                            a = add_product(a, frame[np.uintp(at)], panels, weights)
                            b = add_product(b, frame[np.uintp(at + c)], panels, weights)
                            d = add_product(d, frame[np.uintp(at + line)], panels, weights)
                            e = add_product(e, frame[np.uintp(at + line + c)], panels, weights)
                    cell = (n * rows + row) * columns + column
                    store_largest(y, winners, cell * filters + group * _FILTERS, (a, b, d, e))


@njit(cache=True, nogil=True)
def _weight_gradient(x: np.ndarray, winners: np.ndarray, dy: np.ndarray) -> np.ndarray:
    """Each filter's sum of its winning windows, times their gradients: (groups, f, 3, _RUN)."""
    count, rows, columns, filters = dy.shape
    c, cells = x.shape[3], rows * columns
    frame, line = _new_frame(x)
    panels = np.zeros((-(-3 * c // _RUN), filters, 3, _RUN), np.float32)
    starts, slopes = np.empty((cells, filters), np.int32), dy.reshape(count, cells, filters)
    for n in range(count):
        _fill(frame, x, n)
        for row in range(rows):
            for column in range(columns):
                for f in range(filters):
                    place = winners[n, row, column, f]
                    start = (2 * row + (place >> 1)) * line + (2 * column + (place & 1)) * c
                    starts[np.uintp(row * columns + column), f] = start
        for f in range(filters):
            for group in range(len(panels)):
                top = middle = bottom = zeros(_RUN)
                for cell in range(cells):
                    at, slope = starts[cell, f] + group * _RUN, slopes[n, cell, f]
                    top = add_product(top, slope, frame, at)
                    middle = add_product(middle, slope, frame, at + line)
                    bottom = add_product(bottom, slope, frame, at + 2 * line)
                at = (group * filters + f) * 3 * _RUN
                add_to(panels, at, top)
                add_to(panels, at + _RUN, middle)
                add_to(panels, at + 2 * _RUN, bottom)
    return panels


@njit(cache=True, nogil=True)
def _input_gradient(
    panels: np.ndarray, winners: np.ndarray, dy: np.ndarray, dx: np.ndarray
) -> None:
    """Add to each window the filters that won there, times their gradients."""
    count, rows, columns, filters = dy.shape
    c = dx.shape[3]
    frame, line = _new_frame(dx)
    panels = panels.copy()
    # For each place of each cell, a list of the filters that won it.
    won = np.empty((rows, columns, 4, filters), np.uint16)
    lengths = np.empty((rows, columns, 4), np.uint16)
    for n in range(count):
        frame[:], lengths[:] = 0, 0
        for row in range(rows):
            for f in range(filters):
                for column in range(columns):
                    place = winners[n, row, column, f]
                    won[row, column, place, lengths[row, column, place]] = f
                    lengths[row, column, place] += 1
        for group in range(len(panels)):
            for row in range(rows):
                for column in range(columns):
                    for place in range(4):
                        top = middle = bottom = zeros(_RUN)
                        for k in range(lengths[row, column, place]):
                            winner = won[row, column, place, k]
                            at = (group * filters + winner) * 3 * _RUN
                            slope = dy[n, row, column, winner]
                            top = add_product(top, slope, panels, at)
                            middle = add_product(middle, slope, panels, at + _RUN)
                            bottom = add_product(bottom, slope, panels, at + 2 * _RUN)
                        at = (2 * row + (place >> 1)) * line + (2 * column + (place & 1)) * c
                        add_to(frame, at + group * _RUN, top)
                        add_to(frame, at + group * _RUN + line, middle)
                        add_to(frame, at + group * _RUN + 2 * line, bottom)
        lines = dx[n].reshape(dx.shape[1], -1)
        for row in range(len(lines)):
            for j in range(lines.shape[1]):
                lines[row, j] = frame[np.uintp((row + 1) * line + c + j)]


@njit(cache=True, nogil=True)
def _new_frame(maps: np.ndarray) -> tuple[np.ndarray, int]:
    """A frame of zeros, with room for a last group to overrun, and the length of its lines."""
    _, h, w, c = maps.shape
    return np.zeros((h + 2) * (w + 2) * c + _RUN, np.float32), (w + 2) * c


@njit(cache=True, nogil=True)
def _fill(frame: np.ndarray, maps: np.ndarray, n: int) -> None:
    _, h, w, c = maps.shape
    lines = maps[n].reshape(h, w * c)
    for row in range(h):
        for j in range(w * c):
            frame[np.uintp(((row + 1) * (w + 2) + 1) * c + j)] = lines[row, j]
