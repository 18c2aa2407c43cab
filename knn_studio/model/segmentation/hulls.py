"""Convex hulls of a mask's pieces, of which a noisy photo can have a million."""

import numpy as np
from numba import njit


def fill_hulls(pieces: np.ndarray, mask: np.ndarray) -> None:
    """Set `mask` within the hull of the pixel centers of each connected piece, numbered from 1."""
    changes = np.diff(mask, axis=1, prepend=False, append=False)
    rows, columns = np.nonzero(changes)
    rows, firsts, lasts = rows[::2], columns[::2], columns[1::2] - 1
    owners = pieces[rows, firsts]
    order = np.argsort(owners, kind="stable")
    ends = np.cumsum(np.bincount(owners, minlength=1))
    _fill(rows[order], firsts[order], lasts[order], ends, mask)


@njit(cache=True, nogil=True)
def _fill(
    rows: np.ndarray, firsts: np.ndarray, lasts: np.ndarray, ends: np.ndarray, mask: np.ndarray
) -> None:
    """Each piece comes as its horizontal runs in reading order, up to its entry in `ends`."""
    left, right, corners = np.empty((3, len(mask)), np.int64)
    for piece in range(len(ends) - 1):
        top, bottom = rows[ends[piece]], rows[ends[piece + 1] - 1]
        for run in range(ends[piece + 1] - 1, ends[piece] - 1, -1):
            left[rows[run]] = firsts[run]
        for run in range(ends[piece], ends[piece + 1]):
            right[rows[run]] = -lasts[run]  # Mirrored, so that one routine serves both sides.
        _straighten(left, top, bottom, corners)
        _straighten(right, top, bottom, corners)
        for row in range(top, bottom + 1):
            mask[row, left[row] : 1 - right[row]] = True


@njit(cache=True, nogil=True)
def _straighten(edge: np.ndarray, top: int, bottom: int, corners: np.ndarray) -> None:
    """Lower `edge[top : bottom + 1]` to its lower convex hull, rounded up (a monotone chain)."""
    count = 0
    for row in range(top, bottom + 1):
        while count > 1:
            a, b = corners[count - 2], corners[count - 1]
            if (edge[b] - edge[a]) * (row - a) < (edge[row] - edge[a]) * (b - a):
                break
            count -= 1
        corners[count] = row
        count += 1
    for corner in range(count - 1):
        a, b = corners[corner], corners[corner + 1]
        for row in range(a + 1, b):
            edge[row] = edge[a] - (edge[a] - edge[b]) * (row - a) // (b - a)
