"""A lower bound for L1 from sums over groups of coordinates that vary together."""

import numpy as np
from numba import njit

from knn_studio.model.parallel import map_blocks
from knn_studio.model.search.bound import safe_scale, sample_rows
from knn_studio.model.search.inputs import read_only
from knn_studio.model.search.simd import sum_of_absolute_differences

_MAX_GROUPS = 256
_TILE_VALUES = 1 << 20
# This many rows of codes stay in the first-level cache while all the queries pass over them.
_CACHED_ROWS = 64


class ManhattanBound:
    """L1 distances between codes: one byte for the sum of each group of coordinates.

    Two sums differ by no more than their terms do in total, whichever way those are grouped.
    """

    min_queries = 1
    max_share = 1 / 3

    def __init__(self, vectors: np.ndarray) -> None:
        n, d = vectors.shape
        sample = sample_rows(vectors, 128)
        self._scale = safe_scale(sample)
        sample = sample * np.float64(self._scale)
        self._groups = _find_groups(sample)
        self._low = sample.min(axis=0)
        self._span = max(float((sample - self._low).max()), 2.0**-60)
        self._step = self._span * np.bincount(self._groups).max() / 255
        self._width = int(self._groups.max()) + 1
        tiles = map_blocks(lambda tile: self._encode(vectors[tile]), n, _TILE_VALUES // d)
        self._codes = np.concatenate(tiles)

    def scores(self, queries: np.ndarray) -> np.ndarray:
        scores = np.empty((len(queries), len(self._codes)), np.float32)
        _compare(self._encode(queries), self._codes, scores)
        return scores

    def ceilings(self, radii: np.ndarray) -> np.ndarray:
        # Rounding down to a code adds under 1 for each group; float64 rounding under 1 in all.
        with np.errstate(over="ignore"):
            return radii * self._scale / self._step + self._width + 1

    def _encode(self, vectors: np.ndarray) -> np.ndarray:
        sums = np.zeros((len(vectors), self._width))
        _sum_groups(read_only(vectors), self._scale, self._low, self._span, self._groups, sums)
        return (sums / self._step).astype(np.uint8)


def _find_groups(sample: np.ndarray) -> np.ndarray:
    """(d,) the group of each coordinate.

    Each round adds pairs of columns a fixed stride apart, at the stride where the least cancels.
    On images this finds the pixel beside, the row below and the next color plane by itself.
    """
    groups = np.arange(sample.shape[1], dtype=np.uint32)
    sums = (sample - sample.mean(axis=0)).astype(np.float32)
    while sums.shape[1] > _MAX_GROUPS:
        sums = np.pad(sums, ((0, 0), (0, sums.shape[1] % 2)))
        half = sums.shape[1] // 2
        strides = [stride for stride in range(1, half + 1) if half % stride == 0]
        _, stride = max((np.abs(_fold(sums, stride)).sum(), stride) for stride in strides)
        sums = _fold(sums, stride)
        groups = groups // (2 * stride) * stride + groups % stride
    return groups


def _fold(columns: np.ndarray, stride: int) -> np.ndarray:
    pairs = columns.reshape(len(columns), -1, 2, stride)
    return (pairs[:, :, 0] + pairs[:, :, 1]).reshape(len(columns), -1)


@njit(cache=True, nogil=True)
def _sum_groups(
    vectors: np.ndarray,
    scale: float,
    low: np.ndarray,
    span: float,
    groups: np.ndarray,
    sums: np.ndarray,
) -> None:
    for i in range(len(vectors)):
        for j in range(len(groups)):
            sums[i, groups[j]] += min(max(vectors[i, j] * scale - low[j], 0.0), span)


@njit(cache=True, nogil=True)
def _compare(queries: np.ndarray, codes: np.ndarray, scores: np.ndarray) -> None:
    for start in range(0, len(codes), _CACHED_ROWS):
        for i in range(len(queries)):
            for row in range(start, min(start + _CACHED_ROWS, len(codes))):
                scores[i, row] = sum_of_absolute_differences(queries[i], codes[row])
