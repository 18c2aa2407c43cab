"""What the search needs from a lower bound on distances, and the sample that bounds learn from."""

from typing import Protocol

import numpy as np

# Enough rows that scoring them for one query is worth a thread.
TASK_ROWS = 1 << 16
_SAMPLE_VALUES = 1 << 23


class Bound(Protocol):
    """Cheap scores that rule rows out: a row within a radius never scores above its ceiling."""

    @property
    def min_queries(self) -> int:
        """For fewer queries than this, measuring every row costs less than scoring them."""

    @property
    def max_share(self) -> float:
        """If more than this share of the rows is left, the query is better served another way."""

    def scores(self, queries: np.ndarray) -> np.ndarray:
        """(m, n) finite float32 scores of every row, for (m, d) queries."""

    def ceilings(self, radii: np.ndarray) -> np.ndarray:
        """(m,) the highest score of a row whose reported distance is at most each radius."""


def sample_rows(vectors: np.ndarray, count: int) -> np.ndarray:
    """`count` rows in a repeatable random order, or fewer if the rows are few or very long."""
    n, d = vectors.shape
    count = max(1, min(count, n, _SAMPLE_VALUES // d))
    # Indexing would hold the GIL while mapped rows come from the disk.
    return vectors.take(np.random.default_rng(0).choice(n, count, replace=False), axis=0)


def safe_scale(sample: np.ndarray) -> float:
    """The power of two that brings the sample's largest magnitude close to 1."""
    _, exponent = np.frexp(max(float(sample.max()), -float(sample.min())))
    return 2.0 ** -max(int(exponent), -900)
