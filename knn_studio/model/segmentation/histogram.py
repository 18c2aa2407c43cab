"""Count a picture's distinct colors, and merge them into coarser histograms.

Colors are kept in Z-order (the bits of red, green and blue interleaved). Neighbors in that order
are close in color, and dropping low bits of the code merges them into boxes.
"""

from typing import NamedTuple

import numpy as np
from numba import njit

from knn_studio.model.parallel import blocks, map_blocks

_SPREAD = np.array(sum((np.arange(256) >> bit & 1) << 3 * bit for bit in range(8)), np.uint32)
_CODES = np.array([_SPREAD << 1, _SPREAD << 2, _SPREAD])
# The 4 bits of each channel that 12 bits of a code hold.
_NIBBLES = np.array(
    [sum((np.arange(4096) >> 3 * bit + at & 1) << bit for bit in range(4)) for at in (1, 2, 0)],
    np.uint8,
)
_TRANSPARENT = 1 << 24  # The code after the last color.
_CHUNK = 1 << 16
# Below this many pixels, work on a table of all colors costs more than it saves.
TABLE_FROM = 1 << 21


class Histogram(NamedTuple):
    codes: np.ndarray  # (n,) uint32, rising
    colors: np.ndarray  # (n, 3) uint8, all different
    counts: np.ndarray  # (n,) uint32


def count_colors(pixels: np.ndarray) -> Histogram:
    """The distinct colors of (n, 3 or 4) uint8 pixels whose alpha is not 0."""
    if len(pixels) < TABLE_FROM:
        codes = _encode(pixels)
        codes.sort()
        codes, counts = _count_runs(codes[: codes.searchsorted(np.uint32(_TRANSPARENT))])
        return Histogram(codes, _decode(codes), counts)

    def count_half(half: slice) -> tuple[np.ndarray, np.ndarray]:
        # One byte for each color keeps the busy part of the table in the processor's cache.
        table, own = np.zeros(_TRANSPARENT + 1, np.uint8), pixels[half]
        carries = [_count(_encode(own[part]), table) for part in blocks(len(own), _CHUNK)]
        return table[:_TRANSPARENT], np.concatenate(carries)

    tables, carries = zip(*map_blocks(count_half, len(pixels), len(pixels) // 2 + 1), strict=True)
    codes, counts = _list_counted(*tables, min(sum(map(np.count_nonzero, tables)), _TRANSPARENT))
    carried, times = np.unique(np.concatenate(carries), return_counts=True)
    opaque = carried != _TRANSPARENT
    counts[codes.searchsorted(carried[opaque])] += 255 * times[opaque].astype(np.uint32)
    return Histogram(codes, _decode(codes), counts)


def look_up(pixels: np.ndarray, histogram: Histogram, values: np.ndarray) -> np.ndarray:
    """For each pixel, the int8 in `values` at its color's place in `histogram`; -1 for alpha 0."""
    table, found = np.empty(_TRANSPARENT + 1, np.int8), np.empty(len(pixels), np.int8)
    for part in blocks(len(values), _CHUNK):
        table.put(histogram.codes[part], values[part])
    table[_TRANSPARENT] = -1

    def read(share: slice) -> None:
        own, out = pixels[share], found[share]
        for part in blocks(len(own), _CHUNK):
            table.take(_encode(own[part]), out=out[part], mode="clip")

    map_blocks(read, len(pixels), 8 * _CHUNK)
    return found


def coarsen(histogram: Histogram, most: int) -> Histogram:
    """The rounded mean colors of equal boxes, the smallest that give at most `most` entries."""
    return histogram if len(histogram.codes) <= most else Histogram(*_merge(*histogram, most))


@njit(cache=True, nogil=True)
def _encode(pixels: np.ndarray) -> np.ndarray:
    codes = np.empty(len(pixels), np.uint32)
    for i in range(len(pixels)):
        codes[i] = _CODES[0, pixels[i, 0]] | _CODES[1, pixels[i, 1]] | _CODES[2, pixels[i, 2]]
        if pixels.shape[1] == 4 and pixels[i, 3] == 0:
            codes[i] = _TRANSPARENT
    return codes


@njit(cache=True, nogil=True)
def _decode(codes: np.ndarray) -> np.ndarray:
    colors = np.empty((len(codes), 3), np.uint8)
    for i in range(len(codes)):
        high, low = np.uint32(codes[i] >> 12), np.uint32(codes[i] & 4095)
        for c in range(3):
            colors[i, c] = _NIBBLES[c, high] << 4 | _NIBBLES[c, low]
    return colors


@njit(cache=True, nogil=True)
def _count_runs(codes: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Like `np.unique` on sorted codes, but without branches, which would be hard to predict."""
    different, counts = np.empty(len(codes), np.uint32), np.empty(len(codes), np.uint32)
    listed, count, previous = 0, 0, np.uint32(_TRANSPARENT)
    for i in range(len(codes)):
        same = codes[i] == previous
        listed, count, previous = listed + 1 - same, count * same + 1, codes[i]
        different[np.uint64(listed - 1)], counts[np.uint64(listed - 1)] = previous, count
    return different[:listed], counts[:listed]


@njit(cache=True, nogil=True)
def _count(codes: np.ndarray, table: np.ndarray) -> np.ndarray:
    """Count `codes` into a table of bytes. Returns a code for each 255 taken out of a full byte."""
    carries, carried = np.empty(len(codes), np.uint32), 0
    for i in range(len(codes)):
        code = codes[i]
        if table[code] == 255:
            table[code], carries[carried] = 1, code
            carried += 1
        else:
            table[code] += 1
    return carries[:carried].copy()


@njit(cache=True, nogil=True)
def _list_counted(one: np.ndarray, other: np.ndarray, most: int) -> tuple[np.ndarray, np.ndarray]:
    codes, counts = np.empty(most + 1, np.uint32), np.empty(most + 1, np.uint32)
    words, other_words = one.view(np.uint64), other.view(np.uint64)
    listed = np.uint64(0)
    for word in range(len(words)):
        if words[word] | other_words[word]:
            for byte in range(8):
                code = np.uint64(8 * word + byte)
                count = one[code] + other[code]
                codes[listed], counts[listed] = code, count
                listed += np.uint64(count > 0)
    return codes[:listed], counts[:listed]


@njit(cache=True, nogil=True)
def _merge(
    codes: np.ndarray, colors: np.ndarray, counts: np.ndarray, most: int
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    shift, total = 0, len(codes)
    while total > most:
        shift += 1
        while total > 2 * most:  # Each bit dropped merges boxes in pairs at most.
            shift, total = shift + 1, total // 2
        total, later, side = 1, codes[1:], np.uint32(1 << shift)
        for i in range(len(later)):
            total += int(np.uint32(codes[i] ^ later[i]) >= side)
    # Running sums as they stand at the end of each box, which take no branches to collect.
    sums, box_codes = np.zeros((total + 1, 4), np.int64), np.empty(total + 1, np.uint32)
    box, previous = np.uint64(1), codes[0]
    red = green = blue = weight = np.int64(0)
    for i in range(len(codes)):
        box += np.uint64(codes[i] ^ previous >= side)
        count, previous = np.int64(counts[i]), codes[i]
        red += count * colors[i, 0]
        green += count * colors[i, 1]
        blue += count * colors[i, 2]
        weight += count
        sums[box, 0], sums[box, 1], sums[box, 2], sums[box, 3] = red, green, blue, weight
        box_codes[box] = previous
    means, box_counts = np.empty((total, 3), np.uint8), np.empty(total, np.uint32)
    for i in range(total):
        box_counts[i] = sums[i + 1, 3] - sums[i, 3]
        share = 1 / box_counts[i]
        for c in range(3):
            means[i, c] = np.uint8((sums[i + 1, c] - sums[i, c]) * share + 0.5)
    return box_codes[1:], means, box_counts
