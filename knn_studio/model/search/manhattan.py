"""A lower bound for L1 from sums over groups of coordinates that vary together."""

import numpy as np
from numba import njit

from knn_studio.model.parallel import map_blocks
from knn_studio.model.search.bound import TASK_ROWS, safe_scale, sample_rows
from knn_studio.model.search.groups import find_groups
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
        self._members = find_groups(sample, _MAX_GROUPS)
        self._low = sample.min(axis=0)
        self._span = max(float((sample - self._low).max()), 2.0**-60)
        self._step = self._span * (self._members < d).sum(axis=1).max() / 255
        self._width = len(self._members)
        self._codes = codes = np.empty((n, self._width), np.uint8)
        map_blocks(lambda t: np.copyto(codes[t], self._encode(vectors[t])), n, _TILE_VALUES // d)

    def scores(self, queries: np.ndarray) -> np.ndarray:
        probes, n = self._encode(queries), len(self._codes)
        scores = np.empty((len(queries), n), np.float32)
        map_blocks(lambda t: _compare(probes, self._codes, t.start, t.stop, scores), n, TASK_ROWS)
        return scores

    def ceilings(self, radii: np.ndarray) -> np.ndarray:
        # Rounding down to a code adds under 1 for each group; float64 rounding under 1 in all.
        with np.errstate(over="ignore"):
            return radii * self._scale / self._step + self._width + 1

    def _encode(self, vectors: np.ndarray) -> np.ndarray:
        sums = np.empty((len(vectors), self._width))
        _sum_groups(read_only(vectors), self._scale, self._low, self._span, self._members, sums)
        return (sums / self._step).astype(np.uint8)


@njit(cache=True, nogil=True)
def _sum_groups(
    vectors: np.ndarray,
    scale: float,
    low: np.ndarray,
    span: float,
    members: np.ndarray,
    sums: np.ndarray,
) -> None:
    clipped = np.zeros(len(low) + 1)
    for i in range(len(vectors)):
        for j in range(len(low)):
            clipped[j] = min(max(vectors[i, j] * scale - low[j], 0.0), span)
        for group in range(len(members)):
            total = 0.0
            for place in range(members.shape[1]):
                total += clipped[members[group, place]]
            sums[i, group] = total


@njit(cache=True, nogil=True)
def _compare(
    queries: np.ndarray, codes: np.ndarray, first: int, stop: int, scores: np.ndarray
) -> None:
    for start in range(first, stop, _CACHED_ROWS):
        for i in range(len(queries)):
            for row in range(start, min(start + _CACHED_ROWS, stop)):
                scores[i, row] = sum_of_absolute_differences(queries[i], codes[row])
