"""The nearest neighbors of many rows, found block by block."""

from dataclasses import dataclass

import numpy as np

from knn_studio.model.metrics import Metric
from knn_studio.model.parallel import blocks
from knn_studio.model.steps import Progress, Steps

# Queries times rows in one step: a fraction of a second, so that a run can be cancelled.
PAIRS_PER_STEP = 50_000_000
# Long vectors may have to be compared in full.
VALUES_PER_STEP = 1024 * 3072


@dataclass(frozen=True, eq=False)
class Graph:
    """For (m,) ascending `rows`, their (m, k) `neighbors` and `distances`, nearest first."""

    rows: np.ndarray
    neighbors: np.ndarray
    distances: np.ndarray
    metric: Metric

    def places(self, rows: np.ndarray) -> np.ndarray:
        """Where some of the graph's own rows are in it."""
        return np.searchsorted(self.rows, rows)


def link(
    task: str, vectors: np.ndarray, metric: Metric, rows: np.ndarray, among: np.ndarray, k: int
) -> Steps[Graph]:
    """The k nearest other vectors in the mask `among` to each of `rows`, or all if they are fewer.

    Costs O(m n d) at worst, and holds O(m k).
    """
    from knn_studio.model.search import NeighborIndex  # Loads Numba.

    k = max(min(k, int(among.sum()) - int(among[rows].any())), 0)
    shape = (len(rows), k)
    graph = Graph(rows, np.empty(shape, np.int32), np.empty(shape, np.float32), metric)
    yield Progress(task, 0, len(rows))
    if graph.neighbors.size:
        index = NeighborIndex(vectors, metric)
        size = min(PAIRS_PER_STEP // len(vectors), VALUES_PER_STEP // vectors.shape[1])
        for part in blocks(len(rows), size):
            graph.distances[part], graph.neighbors[part] = index.search(
                vectors[rows[part]], k, exclude=rows[part], among=among
            )
            yield Progress(task, part.stop, len(rows))
    return graph
