"""Histograms of oriented gradients: which way the edges run in each part of an image."""

from functools import cache

import numpy as np
from numba import njit

# The image is cut into CELLS x CELLS parts, whatever its size.
CELLS = 5
DIRECTIONS = 9
LENGTH = (CELLS - 1) ** 2 * 4 * DIRECTIONS
# Taking the typical value from every entry lets cosine distance see what differs between images.
TYPICAL = 0.32
FAINTEST = 1e-3


def hog(images: np.ndarray) -> np.ndarray:
    """(n, h, w, c) uint8 images as (n, LENGTH) float32 vectors, in O(n h w c).

    Each block of 2x2 cells is scaled to length 1, to ignore contrast. Then the roots are taken.
    """
    return _blocks(edge_strengths(images))


def edge_strengths(images: np.ndarray) -> np.ndarray:
    """(n, CELLS, CELLS, DIRECTIONS) sums of gradients. Direction 0 is that of a vertical edge.

    A pixel's gradient is that of its steepest channel. It is shared between the two nearest
    directions and the four nearest cells, so a slight turn or shift makes a slight change.
    """
    planes = np.require(images.transpose(0, 3, 1, 2), np.uint8, ["C", "W"])
    return _strengths(planes, _shares(planes.shape[2]), _shares(planes.shape[3]), _directions())


@cache
def _shares(length: int) -> np.ndarray:
    """(length,) places of pixels, in cells from the center of a cell beyond the border."""
    return ((np.arange(length) + 0.5) * CELLS / length + 0.5).astype(np.float32)


@cache
def _directions() -> np.ndarray:
    """The direction of each gradient, in [0, DIRECTIONS), at 511 * (down + 255) + across + 255."""
    down, across = np.mgrid[-255:256, -255:256]
    turns = np.arctan2(down, across) / np.pi
    return (turns * DIRECTIONS).astype(np.float32).ravel() % np.float32(DIRECTIONS)


@njit(cache=True, nogil=True)
def _strengths(
    planes: np.ndarray, rows: np.ndarray, columns: np.ndarray, directions: np.ndarray
) -> np.ndarray:
    count, channels, height, width = planes.shape
    cells = np.zeros((count, CELLS, CELLS, DIRECTIONS), np.float32)
    squares, places = np.empty(height * width, np.int32), np.empty(height * width, np.int32)
    # Each column's sums first: neighboring pixels then never wait for the same sum.
    bands = np.empty((CELLS + 2, width, DIRECTIONS), np.float32)
    for image in range(count):
        squares[:], places[:], bands[:] = 0, 0, 0
        for channel in range(channels):
            _keep_steepest(planes[image, channel].ravel(), width, squares, places)
        for y in range(1, height - 1):
            band = np.uint32(rows[y])
            lower = rows[y] - np.float32(band)
            for x in range(1, width - 1):
                pixel = np.uint64(y * width + x)
                strength = np.sqrt(np.float32(squares[pixel]))
                direction = directions[np.uint32(places[pixel])]
                first = np.uint32(direction)
                second = np.uint32(0 if first == DIRECTIONS - 1 else first + 1)
                turned = strength * (direction - np.float32(first))
                for which, part in ((first, strength - turned), (second, turned)):
                    bands[band, x, which] += part - part * lower
                    bands[band + 1, x, which] += part * lower
        for row in range(CELLS):
            for x in range(width):
                column = int(columns[x])
                right = columns[x] - np.float32(column)
                for cell, share in ((column - 1, np.float32(1) - right), (column, right)):
                    if 0 <= cell < CELLS:
                        for way in range(DIRECTIONS):
                            cells[image, row, cell, way] += share * bands[row + 1, x, way]
    return cells


@njit(cache=True, nogil=True)
def _keep_steepest(plane: np.ndarray, width: int, squares: np.ndarray, places: np.ndarray) -> None:
    """One run over the flat plane, which vectorizes. What it finds at the borders is not used."""
    above, left, right, below = plane, plane[width - 1 :], plane[width + 1 :], plane[2 * width :]
    squares, places = squares[width:], places[width:]
    for pixel in range(len(below)):
        down = np.int32(np.int32(below[pixel]) - np.int32(above[pixel]))
        across = np.int32(np.int32(right[pixel]) - np.int32(left[pixel]))
        square = np.int32(down * down + across * across)
        place = np.int32(511 * (down + 255) + across + 255)
        places[pixel] = place if square > squares[pixel] else places[pixel]
        squares[pixel] = max(square, squares[pixel])


@njit(cache=True, nogil=True)
def _blocks(cells: np.ndarray) -> np.ndarray:
    vectors = np.empty((len(cells), LENGTH), np.float32)
    for image in range(len(cells)):
        for block in range((CELLS - 1) ** 2):
            top, left = divmod(block, CELLS - 1)
            values = vectors[image, block * 4 * DIRECTIONS :]
            square = np.float32(FAINTEST)
            for cell in range(4):
                for way in range(DIRECTIONS):
                    value = cells[image, top + cell // 2, left + cell % 2, way]
                    values[cell * DIRECTIONS + way] = value
                    square += value * value
            scale = np.float32(1) / np.sqrt(square)
            for place in range(4 * DIRECTIONS):
                values[place] = np.sqrt(values[place] * scale) - np.float32(TYPICAL)
    return vectors
