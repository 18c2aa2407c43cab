"""The index: checks a request, then hands each query to the cheapest pass that can answer it."""

import numpy as np
from numpy.typing import ArrayLike

from knn_studio.model.errors import InputError
from knn_studio.model.metrics import METRICS, Metric
from knn_studio.model.parallel import map_blocks, worker_count
from knn_studio.model.search import inputs
from knn_studio.model.search.bound import Bound
from knn_studio.model.search.euclidean import euclidean_bounds
from knn_studio.model.search.exact import measure
from knn_studio.model.search.manhattan import ManhattanBound
from knn_studio.model.search.passes import prune, scan
from knn_studio.model.search.shortlist import Shortlist

# With fewer rows, learning a bound costs more than it saves.
_MIN_ROWS_TO_LEARN = 1000
# Scores held at once by all threads together: 64 MB.
_MAX_SCORES = 1 << 24
_MIN_BLOCK, _MAX_BLOCK = 8, 512
# A scan keeps its queries in cache while the rows stream past.
_SCAN_BLOCK = 32


class NeighborIndex:
    """Exact nearest neighbors among (n, d) `vectors` under L2, L1 or cosine distance.

    The answers are those of a float64 scan of every row. L2 has the root taken. Cosine distance is
    1 - cosine: 0 for a copy, and 1 if either vector is zero.

    Contiguous uint8, float32 and float64 arrays are not copied, and must not change afterwards.
    Building reads them once and keeps at most 512 bytes a row. Threads may share an index.
    """

    def __init__(self, vectors: ArrayLike, metric: Metric = "l2") -> None:
        if not isinstance(metric, str) or metric not in METRICS:
            raise InputError(f"Unknown metric {metric!r}: choose one of {', '.join(METRICS)}.")
        self.metric = metric
        self._vectors = inputs.as_vectors(vectors, metric)
        self._bounds: list[Bound]
        learn = len(self) >= _MIN_ROWS_TO_LEARN
        if metric == "l1":
            self._bounds = [ManhattanBound(self._vectors)] if learn else []
        else:
            self._bounds = euclidean_bounds(self._vectors, unit=metric == "cosine", project=learn)

    def __len__(self) -> int:
        return len(self._vectors)

    def search(
        self,
        queries: ArrayLike,
        k: int = 10,
        *,
        exclude: ArrayLike | None = None,
        among: ArrayLike | None = None,
    ) -> tuple[np.ndarray, np.ndarray]:
        """The `k` nearest rows to each of (m, d) `queries`: (m, k) float64 distances, int64 rows.

        Nearest first; equal distances rank by lower row. `exclude` holds one row to leave out for
        each query, or -1. `among` is an (n,) bool mask of the rows that may be returned.
        Costs O(m n d) at worst, and a small part of that when the data has structure.
        """
        points = inputs.as_queries(queries, self._vectors, self.metric)
        left_out = inputs.as_exclude(exclude, len(points), len(self))
        allowed = inputs.as_among(among, len(self))
        k = inputs.as_k(k, left_out, allowed)
        distances = np.empty((len(points), k))
        rows = np.empty((len(points), k), np.int64)

        def attempt(pending: np.ndarray, bound: Bound | None) -> np.ndarray:
            """Try one bound, or with none a scan, and return the queries still unanswered."""

            def answer(block: slice) -> np.ndarray:
                chosen = pending[block]
                shortlist = Shortlist(self._vectors, points[chosen], k, self.metric)
                if bound is None:
                    scan(shortlist, left_out[chosen], allowed)
                    unanswered = chosen[:0]
                else:
                    unanswered = chosen[~prune(shortlist, bound, left_out[chosen], allowed)]
                distances[chosen], rows[chosen] = shortlist.ranked()
                return unanswered

            size = _SCAN_BLOCK if bound is None else self._block_size(len(pending))
            return np.concatenate(map_blocks(answer, len(pending), size))

        pending = np.arange(len(points))
        for bound in self._bounds:
            if len(pending) >= bound.min_queries:
                pending = attempt(pending, bound)
        if len(pending):
            attempt(pending, None)
        return distances, rows

    def distances(self, query: ArrayLike, *, among: ArrayLike | None = None) -> np.ndarray:
        """Float64 distances from one (d,) `query` to every row, as `search` reports them.

        With an (n,) bool mask `among`, only those rows are measured and returned, in order.
        """
        n, d = self._vectors.shape
        vector = inputs.as_array(query, "query")
        if vector.shape != (d,):
            raise InputError(f"The query must have shape ({d},), not {vector.shape}.")
        points = inputs.as_queries(vector[None], self._vectors, self.metric)
        rows = np.flatnonzero(inputs.as_among(among, n))
        return measure(self._vectors, points, np.zeros_like(rows), rows, self.metric)

    def _block_size(self, queries: int) -> int:
        """As many queries as memory allows, in blocks that divide evenly among the threads."""
        workers = worker_count()
        largest = min(_MAX_SCORES // (workers * max(self._vectors.shape)), _MAX_BLOCK)
        rounds = -(-queries // (workers * max(largest, 1)))
        return max(-(-queries // (workers * rounds)), _MIN_BLOCK)
