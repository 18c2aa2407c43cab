"""Exact distances. Every distance that the search reports is computed here."""

import numpy as np
from numba import njit

from knn_studio.model.metrics import METRICS, Metric
from knn_studio.model.parallel import map_blocks, worker_count
from knn_studio.model.search import simd
from knn_studio.model.search.inputs import read_only

_L2, _L1 = METRICS.index("l2"), METRICS.index("l1")
# Enough work to be worth a thread.
_TASK_VALUES = 1 << 22


def measure(
    vectors: np.ndarray, queries: np.ndarray, owners: np.ndarray, rows: np.ndarray, metric: Metric
) -> np.ndarray:
    """(p,) float64 distances from `queries[owners]` to `vectors[rows]`, pair by pair."""
    kernel = _measure_bytes if queries.dtype == np.uint8 else _measure_floats
    queries, code = read_only(queries), METRICS.index(metric)
    distances = np.empty(len(rows))
    # Equal shares, so that no thread is left to finish alone.
    tasks = 2 * worker_count() if len(rows) * vectors.shape[1] > _TASK_VALUES else 1
    map_blocks(
        lambda part: kernel(vectors, queries, owners[part], rows[part], code, distances[part]),
        len(rows),
        -(-len(rows) // tasks),
    )
    return distances


@njit(cache=True, nogil=True)
def _cosine_distance(ab: float, aa: float, bb: float) -> float:
    if aa == 0 or bb == 0:
        return 1.0
    return min(max(1.0 - ab / np.sqrt(aa * bb), 0.0), 2.0)


@njit(cache=True, nogil=True)
def _measure_bytes(
    vectors: np.ndarray,
    queries: np.ndarray,
    owners: np.ndarray,
    rows: np.ndarray,
    metric: int,
    out: np.ndarray,
) -> None:
    bb = 0.0
    for pair in range(len(rows)):
        total = aa = 0.0
        # A query's pairs mostly come together, and share its squared length.
        new_query = pair == 0 or owners[pair] != owners[pair - 1]
        if new_query:
            bb = 0.0
        for start in range(0, vectors.shape[1], simd.MAX_LENGTH):
            a = vectors[rows[pair]][start : start + simd.MAX_LENGTH]
            b = queries[owners[pair]][start : start + simd.MAX_LENGTH]
            if metric == _L2:
                total += simd.sum_of_squared_differences(a, b)
            elif metric == _L1:
                total += simd.sum_of_absolute_differences(a, b)
            else:
                total += simd.sum_of_products(a, b)
                aa += simd.sum_of_products(a, a)
                if new_query:
                    bb += simd.sum_of_products(b, b)
        if metric == _L2:
            out[pair] = np.sqrt(total)
        elif metric == _L1:
            out[pair] = total
        else:
            out[pair] = _cosine_distance(total, aa, bb)


@njit(cache=True, nogil=True, fastmath={"reassoc"})
def _measure_floats(
    vectors: np.ndarray,
    queries: np.ndarray,
    owners: np.ndarray,
    rows: np.ndarray,
    metric: int,
    out: np.ndarray,
) -> None:
    for pair in range(len(rows)):
        a, b = vectors[rows[pair]], queries[owners[pair]]
        total = aa = bb = 0.0
        if metric == _L2:
            for j in range(len(a)):
                step = np.float64(a[j]) - b[j]
                total += step * step
            out[pair] = np.sqrt(total)
        elif metric == _L1:
            for j in range(len(a)):
                total += abs(np.float64(a[j]) - b[j])
            out[pair] = total
        else:
            unequal = 0
            for j in range(len(a)):
                x, y = np.float64(a[j]), b[j]
                total += x * y
                aa += x * x
                bb += y * y
                unequal += x != y
            # The compiler may order the three sums differently, so a copy is not left to rounding.
            out[pair] = 0.0 if aa > 0 and unequal == 0 else _cosine_distance(total, aa, bb)
