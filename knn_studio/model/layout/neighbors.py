"""Every row's neighbors: shortlisted in a PCA reduction, then ranked by their true distances."""

import numpy as np

from knn_studio.model.layout.projection import project
from knn_studio.model.metrics import Metric
from knn_studio.model.parallel import blocks
from knn_studio.model.search import NeighborIndex, inputs
from knn_studio.model.search.exact import measure
from knn_studio.model.steps import Progress, Steps

RANK = 61
CANDIDATES = 40
_STEP_PAIRS = 1 << 25
_STEP_VALUES = 1 << 22


def neighbors(
    vectors: np.ndarray, rows: np.ndarray, metric: Metric, k: int
) -> Steps[tuple[np.ndarray, np.ndarray]]:
    """(m, k) distances and positions in `rows` of each row's neighbors, nearest first.

    `k` is at most CANDIDATES and less than m. Costs O(m² RANK + m d CANDIDATES).
    """
    vectors = inputs.as_vectors(vectors, metric)
    reduced = yield from project(vectors, rows, metric, RANK)
    index = NeighborIndex(reduced)
    m, count = len(rows), min(CANDIDATES, len(rows) - 1)
    distances, found = np.empty((m, k)), np.empty((m, k), np.int32)
    for step in blocks(m, min(_STEP_PAIRS // m, _STEP_VALUES // vectors.shape[1])):
        yield Progress("Finding neighbors", step.start, m)
        _, near = index.search(reduced[step], count, exclude=np.arange(step.start, step.stop))
        queries = inputs.as_queries(vectors[rows[step]], vectors, metric)
        askers = np.arange(len(queries)).repeat(count)
        true = measure(vectors, queries, askers, rows[near].ravel(), metric).reshape(near.shape)
        order = true.argsort(axis=1, kind="stable")[:, :k]
        distances[step] = np.take_along_axis(true, order, axis=1)
        found[step] = np.take_along_axis(near, order, axis=1)
    return distances, found
