"""Count a picture's distinct colors, and merge them into coarser histograms.

Colors are kept in Z-order (the bits of red, green and blue interleaved). Neighbors in that order
are close in color, and dropping low bits of the code merges them into boxes.
"""

from typing import NamedTuple

import numpy as np
from numba import njit

from knn_studio.model.parallel import map_blocks

_SPREAD = sum(((np.arange(256) >> bit) & 1) << 3 * bit for bit in range(8)).astype(np.uint32)
_CODES = np.array([_SPREAD << 1, _SPREAD << 2, _SPREAD])
# The 4 bits of each channel that 12 bits of a code hold.
_NIBBLES = np.array(
    [sum((np.arange(4096) >> 3 * bit + at & 1) << bit for bit in range(4)) for at in (1, 2, 0)],
    np.uint8,
)
_ONE = np.uint64(1)


class Histogram(NamedTuple):
    codes: np.ndarray  # (n,) uint32, rising
    colors: np.ndarray  # (n, 3) uint8, all different
    counts: np.ndarray  # (n,) uint32


def count_colors(pixels: np.ndarray) -> Histogram:
    """The distinct colors of (n, 3 or 4) uint8 pixels whose alpha is not 0.

    One pass marks colors in a 2 MB bit set, and a second counts each at its rank among the marks.
    Both stay in the processor's cache, where a table of all 16 million colors would not.
    """
    size = max(1 << 19, -(-len(pixels) // 2))  # Each part has its own counts, so there are two.
    marks, *others = map_blocks(lambda part: _mark(pixels[part]), len(pixels), size)
    for other in others:
        marks |= other
    ranks = np.empty(len(marks), np.uint32)
    codes, colors = _list_marked(marks, ranks, int(np.bitwise_count(marks).sum(dtype=np.uint32)))
    counts, *others = map_blocks(
        lambda part: _count(pixels[part], marks, ranks, len(codes)), len(pixels), size
    )
    for other in others:
        counts += other
    return Histogram(codes, colors, counts)


def coarsen(histogram: Histogram, most: int) -> Histogram:
    """The rounded mean colors of equal boxes, the smallest that give at most `most` entries."""
    return histogram if len(histogram.codes) <= most else Histogram(*_merge(*histogram, most))


@njit(cache=True, nogil=True)
def _count_bits(word: np.uint64) -> np.uint64:
    # LLVM turns this into one instruction.
    count = np.uint64(0)
    while word:
        word &= word - _ONE
        count += _ONE
    return count


@njit(cache=True, nogil=True)
def _mark(pixels: np.ndarray) -> np.ndarray:
    marks = np.zeros(1 << 18, np.uint64)
    for i in range(len(pixels)):
        if pixels.shape[1] == 3 or pixels[i, 3]:
            code = _CODES[0, pixels[i, 0]] | _CODES[1, pixels[i, 1]] | _CODES[2, pixels[i, 2]]
            marks[np.uint32(code >> 6)] |= _ONE << np.uint64(code & 63)
    return marks


@njit(cache=True, nogil=True)
def _list_marked(marks: np.ndarray, ranks: np.ndarray, total: int) -> tuple[np.ndarray, np.ndarray]:
    codes, colors = np.empty(total, np.uint32), np.empty((total, 3), np.uint8)
    rank = 0
    for at in range(len(marks)):
        word = marks[at]
        if word:
            ranks[at] = rank
        while word:
            code = at * 64 + np.int64(_count_bits(~word & (word - _ONE)))
            codes[rank] = code
            for c in range(3):
                colors[rank, c] = _NIBBLES[c, code >> 12] << 4 | _NIBBLES[c, code & 4095]
            word &= word - _ONE
            rank += 1
    return codes, colors


@njit(cache=True, nogil=True)
def _count(pixels: np.ndarray, marks: np.ndarray, ranks: np.ndarray, total: int) -> np.ndarray:
    counts = np.zeros(total, np.uint32)
    for i in range(len(pixels)):
        if pixels.shape[1] == 3 or pixels[i, 3]:
            code = _CODES[0, pixels[i, 0]] | _CODES[1, pixels[i, 1]] | _CODES[2, pixels[i, 2]]
            at = np.uint32(code >> 6)
            earlier = marks[at] & ((_ONE << np.uint64(code & 63)) - _ONE)
            counts[ranks[at] + _count_bits(earlier)] += 1
    return counts


@njit(cache=True, nogil=True)
def _merge(
    codes: np.ndarray, colors: np.ndarray, counts: np.ndarray, most: int
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    shift, total = 0, len(codes)
    while total > most:
        shift, total = shift + 1, 1
        for i in range(len(codes) - 1):
            total += (codes[i] ^ codes[i + 1]) >> shift != 0
    box_codes, box_counts = np.empty(total, np.uint32), np.empty(total, np.uint32)
    means = np.empty((total, 3), np.uint8)
    i = 0
    for box in range(total):
        box_codes[box] = codes[i]
        red = green = blue = weight = 0
        while i < len(codes) and (codes[i] ^ box_codes[box]) >> shift == 0:
            count = np.int64(counts[i])
            red += count * colors[i, 0]
            green += count * colors[i, 1]
            blue += count * colors[i, 2]
            weight += count
            i += 1
        box_counts[box] = weight
        for c, value in enumerate((red, green, blue)):
            means[box, c] = np.uint8(value / weight + 0.5)
    return box_codes, means, box_counts
