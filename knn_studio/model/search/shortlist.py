"""The k nearest rows measured so far, for a block of queries."""

import numpy as np
from numba import njit

from knn_studio.model.metrics import Metric
from knn_studio.model.search.exact import measure


class Shortlist:
    """One heap for each query, ordered by distance and then by row, with the worst on top."""

    def __init__(self, vectors: np.ndarray, queries: np.ndarray, k: int, metric: Metric) -> None:
        self.queries, self.k = queries, k
        self._vectors, self._metric = vectors, metric
        # Placeholders lose to any real row, even to one at an infinite distance.
        self._distances = np.full((len(queries), k), np.inf)
        self._rows = np.full((len(queries), k), len(vectors), np.int64)

    @property
    def radii(self) -> np.ndarray:
        """(m,) the k-th distance so far. No row farther away can be in the answer."""
        return self._distances[:, 0]

    def consider(self, owners: np.ndarray, rows: np.ndarray) -> None:
        """Measure each of `rows` from its query in `owners`. A pair may be given only once."""
        distances = measure(self._vectors, self.queries, owners, rows, self._metric)
        _push(self._distances, self._rows, owners, rows, distances)

    def ranked(self) -> tuple[np.ndarray, np.ndarray]:
        """(m, k) distances and rows, nearest first, equal distances by lower row."""
        order = np.lexsort((self._rows, self._distances))
        owners = np.arange(len(order))[:, None]
        return self._distances[owners, order], self._rows[owners, order]


@njit(cache=True, nogil=True)
def _push(
    far: np.ndarray, kept: np.ndarray, owners: np.ndarray, rows: np.ndarray, distances: np.ndarray
) -> None:
    k = far.shape[1]
    for pair in range(len(rows)):
        heap, entry = owners[pair], (distances[pair], rows[pair])
        if entry >= (far[heap, 0], kept[heap, 0]):
            continue
        hole = 0
        while 2 * hole + 1 < k:
            child, other = 2 * hole + 1, min(2 * hole + 2, k - 1)
            if (far[heap, other], kept[heap, other]) > (far[heap, child], kept[heap, child]):
                child = other
            if entry >= (far[heap, child], kept[heap, child]):
                break
            far[heap, hole], kept[heap, hole] = far[heap, child], kept[heap, child]
            hole = child
        far[heap, hole], kept[heap, hole] = entry
