"""The two ways to fill a shortlist: measure the rows that a bound leaves, or measure them all.

Both take `exclude`, the (m,) row that each query leaves out or -1, and `among`, the (n,) mask of
the rows that may be returned.
"""

import numpy as np

from knn_studio.model.parallel import blocks
from knn_studio.model.search.bound import Bound
from knn_studio.model.search.shortlist import Shortlist

# Going tile by tile bounds the memory, and keeps a row in cache for all the queries that need it.
_TILE_PAIRS = 1 << 20
_SAMPLE_ROWS = 256
_HIGHEST_SCORE = float(np.finfo(np.float32).max)


def prune(shortlist: Shortlist, bound: Bound, exclude: np.ndarray, among: np.ndarray) -> np.ndarray:
    """Measure the most promising rows, then every row that could still beat the k-th of them.

    Returns the (m,) mask of queries that are answered. The others left too many rows standing.
    """
    scores = bound.scores(shortlist.queries)
    # An infinite score marks a row that is barred or already measured.
    if not among.all():
        scores += np.where(among, np.float32(0), np.float32(np.inf))
    excluding = np.flatnonzero(exclude >= 0)
    scores[excluding, exclude[excluding]] = np.inf

    owners, rows = _promising(scores, 2 * shortlist.k + 16)
    shortlist.consider(owners, rows)
    scores[owners, rows] = np.inf

    sample = scores[:, :: max(len(among) // _SAMPLE_ROWS, 1)]
    answered = (sample <= _ceilings(shortlist, bound)).mean(axis=1) <= bound.max_share
    if answered.any():
        for tile in blocks(len(among), _TILE_PAIRS // len(scores)):
            # Radii shrink as nearer rows turn up, so each tile gets fresh ceilings.
            ceilings = _ceilings(shortlist, bound)
            ceilings[~answered] = -np.inf
            standing = scores[:, tile] <= ceilings
            owners, rows = np.divmod(np.flatnonzero(standing), standing.shape[1])
            shortlist.consider(owners, rows + tile.start)
    return answered


def scan(shortlist: Shortlist, exclude: np.ndarray, among: np.ndarray) -> None:
    """Measure every allowed row. Each is read from memory once for all the queries."""
    m, allowed = len(exclude), np.flatnonzero(among)
    for part in blocks(len(allowed), _TILE_PAIRS // m):
        owners, rows = np.broadcast_arrays(np.arange(m), allowed[part, None])
        if exclude.max() < 0:
            shortlist.consider(owners.flatten(), rows.flatten())
        else:
            wanted = rows != exclude
            shortlist.consider(owners[wanted], rows[wanted])


def _ceilings(shortlist: Shortlist, bound: Bound) -> np.ndarray:
    """(m, 1) finite float32 ceilings. Rounding keeps order, so no score crosses its ceiling."""
    return np.minimum(bound.ceilings(shortlist.radii), _HIGHEST_SCORE).astype(np.float32)[:, None]


def _promising(scores: np.ndarray, count: int) -> tuple[np.ndarray, np.ndarray]:
    """(owners, rows) of up to `count` low finite scores for each query.

    Rows are dealt into many more piles than `count`, and the best piles each give their best row.
    That finds nearly the lowest scores, several times faster than a partition of them all.
    """
    m, n = scores.shape
    depth = max(n // (48 * count), 1)
    width = n // depth
    count = min(count, width)
    piles = scores[:, : depth * width].reshape(m, depth, width)
    best = np.argpartition(piles.min(axis=1), count - 1)[:, :count].ravel()
    owners = np.repeat(np.arange(m), count)
    rows = piles[owners, :, best].argmin(axis=1) * width + best
    finite = np.isfinite(scores[owners, rows])
    return owners[finite], rows[finite]
