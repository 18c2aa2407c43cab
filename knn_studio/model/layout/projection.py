"""PCA in NumPy alone, a block of rows at a time, so that the vectors are never copied whole."""

import numpy as np

from knn_studio.model.metrics import Metric
from knn_studio.model.parallel import blocks, map_blocks, single_threaded_blas
from knn_studio.model.steps import Progress, Steps

_TILE_VALUES = 1 << 18
_STEP_VALUES = 1 << 26
_SAMPLE_VALUES = 1 << 23
_SPARE_DIRECTIONS = 8
_PASSES = 3


def project(vectors: np.ndarray, rows: np.ndarray, metric: Metric, rank: int) -> Steps[np.ndarray]:
    """(m, rank) float32 coordinates of (m,) `rows` along their main axes, at an arbitrary scale.

    The axes are learned from a seeded sample, and for cosine from vectors of length 1. Columns
    beyond the number of axes that the sample has are 0. Costs O(m d rank).
    """
    d = vectors.shape[1]

    def read(chosen: np.ndarray) -> np.ndarray:
        values = vectors[chosen].astype(np.result_type(vectors, np.float32), copy=False)
        if metric == "cosine":
            values /= np.sqrt(_or_one(np.einsum("ij,ij->i", values, values, dtype=float)))[:, None]
        return values

    count = min(len(rows), 512 + 32 * rank, max(_SAMPLE_VALUES // d, 4 * rank))
    sample = read(np.random.default_rng(0).choice(rows, count, replace=False))
    center = sample.mean(axis=0)
    sample -= center
    scale = _or_one(np.abs(sample).max())
    axes = _main_axes(sample / scale, rank) / scale
    points = np.zeros((len(rows), rank), np.float32)

    def place(chosen: np.ndarray, out: np.ndarray) -> None:
        def tile(part: slice) -> None:
            values = read(chosen[part])
            values -= center
            out[part, : axes.shape[1]] = values @ axes

        map_blocks(tile, len(chosen), _TILE_VALUES // d)

    for step in blocks(len(rows), _STEP_VALUES // d):
        yield Progress("Projecting", step.start, len(rows))
        place(rows[step], points[step])
    return points


def _main_axes(sample: np.ndarray, rank: int) -> np.ndarray:
    """Up to `rank` orthonormal columns for centered (m, d) rows, by subspace iteration."""
    shape = (len(sample), rank + _SPARE_DIRECTIONS)
    weights = np.random.default_rng(0).standard_normal(shape, np.float32)
    with single_threaded_blas():
        for _ in range(_PASSES):
            span = np.linalg.qr(sample.T @ weights)[0]
            weights = sample @ span
        axes = span @ np.linalg.eigh(weights.T @ weights)[1][:, ::-1][:, :rank]
    # An axis has no sign of its own. With this one, brighter images lie to the right.
    return axes * np.where(axes.sum(axis=0) < 0, -1, 1).astype(axes.dtype)


def _or_one(divisors: np.ndarray) -> np.ndarray:
    return divisors + (divisors == 0)
