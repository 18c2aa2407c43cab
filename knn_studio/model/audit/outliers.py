"""Images that are far from all others."""

import numpy as np

from knn_studio.model.audit.findings import WITNESSES, Finding, Ranked

CUTOFF = 4.0
# The 90th percentile of a normal distribution, in standard deviations.
_NORMAL = 1.2816


def rank_outliers(items: np.ndarray, neighbors: np.ndarray, distances: np.ndarray) -> Ranked:
    """Score (m,) `items` by the mean distance to the first few of their (m, k) `neighbors`.

    The unit is robust standard deviations above the median. A neighbor of -1 is passed over.
    """
    near = neighbors >= 0
    near &= near.cumsum(axis=1, dtype=np.int8) <= WITNESSES
    counts = near.sum(axis=1)
    scores = np.full(len(items), np.nan)
    if (known := counts > 0).any():
        gaps = (distances * near).sum(axis=1)[known] / counts[known]
        # Distances are skewed, so only their upper half says what is far.
        middle, high = np.percentile(gaps, [50, 90])
        spread = max((high - middle) / _NORMAL, middle / 20)
        scores[known] = (gaps - middle) / (spread or 1)

    def describe(row: int) -> Finding:
        shown = (int(items[row]), *neighbors[row, near[row]].tolist())
        return Finding(shown, float(scores[row]), "far from all others")

    return Ranked(scores, CUTOFF, describe)
