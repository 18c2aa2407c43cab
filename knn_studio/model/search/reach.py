"""Whose neighbors can change when some rows do."""

import numpy as np

from knn_studio.model.metrics import Metric
from knn_studio.model.search import inputs
from knn_studio.model.search.exact import measure
from knn_studio.model.steps import Progress, Steps

# Far more than a distance can differ when it is measured from its other end.
_MARGIN = 1e-9


def within_reach(
    vectors: np.ndarray, metric: Metric, rows: np.ndarray, radii: np.ndarray, changed: np.ndarray
) -> Steps[np.ndarray]:
    """The mask of (m,) `rows` that have one of the (c,) rows `changed` within their radius.

    Costs O(c m d).
    """
    vectors, reached = inputs.as_vectors(vectors, metric), np.zeros(len(rows), bool)
    for done, row in enumerate(changed.tolist()):
        yield Progress("Following the edits", done, len(changed))
        query = inputs.as_queries(vectors[row : row + 1], vectors, metric)
        distances = measure(vectors, query, np.zeros_like(rows), rows, metric)
        reached |= distances <= radii * (1 + _MARGIN) + _MARGIN
    return reached
