"""Weighted k-means on (dims, n) float64 points, with dims 3 or 5. Centers are (k, dims).

A tally is a (k, dims + 3) array: for each cluster the weighted sum of its points, then their
weight. The last two columns add up to the weighted distances, and squared distances, of all points
to their centers. Tallies of parts of the points can be added.
"""

import numpy as np
from numba import njit

WEIGHT, DISTANCE, SQUARES = -3, -2, -1
MAX_ITERATIONS = 300
# These let minima vectorize, and change no result.
_FINITE = {"nnan", "nsz"}


@njit(cache=True, nogil=True, fastmath=_FINITE)
def nearest(points: np.ndarray, centers: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each point's nearest center (int8, the lower on a tie) and the squared distance to it.

    Points are taken in short runs, and a run meets only the centers that could win somewhere in
    its bounding box. So the call is fastest when neighbors in `points` are alike.
    """
    dims, count = points.shape
    k = len(centers)
    labels, squares = np.empty(count, np.int8), np.empty(count)
    axes = np.empty((dims, k))
    for j in range(k):
        for d in range(dims):
            axes[d, j] = centers[j, d]
    low, high, lead = np.empty(dims), np.empty(dims), np.zeros(k)
    run = 64 if k > 8 else 256
    best, winner = np.empty(run), np.empty(run)
    for first in range(0, count, run):
        start, size = np.uint64(first), np.uint64(min(run, count - first))
        if k > 4:
            for j in range(k):
                lead[j] = 0.0
            for d in range(dims):
                least = most = points[d, start]
                for i in range(size):
                    value = points[d, start + i]
                    least = value if value < least else least
                    most = value if value > most else most
                low[d], high[d] = least, most
                for j in range(k):
                    lead[j] += (axes[d, j] - (least + most) / 2) ** 2
            favorite, closest = 0, lead[0]
            for j in range(k):
                if lead[j] < closest:
                    favorite, closest = j, lead[j]
                lead[j] = 0.0
            # The favorite's lead over each rival, at the corner of the box that suits the rival.
            for d in range(dims):
                own, least, most = axes[d, favorite], low[d], high[d]
                for j in range(k):
                    corner = most if axes[d, j] > own else least
                    lead[j] += (axes[d, j] - corner) ** 2 - (own - corner) ** 2
        for i in range(size):
            best[i], winner[i] = 1e300, 0.0
        for j in range(k):
            if lead[j] > 1e-6:
                continue
            a, b, c = axes[0, j], axes[1, j], axes[2, j]
            y, x = axes[dims - 2, j], axes[dims - 1, j]
            for i in range(size):
                at = start + i
                square = (points[0, at] - a) ** 2 + (points[1, at] - b) ** 2
                square += (points[2, at] - c) ** 2
                if dims == 5:
                    square += (points[3, at] - y) ** 2 + (points[4, at] - x) ** 2
                # Written as a maximum and a minimum, so that no store is conditional.
                so_far, claim = best[i], np.float64(j) if square < best[i] else 0.0
                winner[i] = claim if claim > winner[i] else winner[i]
                best[i] = square if square < so_far else so_far
        for i in range(size):
            labels[start + i], squares[start + i] = np.int32(winner[i]), best[i]
    return labels, squares


@njit(cache=True, nogil=True, fastmath={"reassoc"})
def assign(points: np.ndarray, weights: np.ndarray, centers: np.ndarray) -> np.ndarray:
    """The tally of giving each point to its nearest center."""
    dims, count = points.shape
    labels, squares = nearest(points, centers)
    tally = np.zeros((len(centers), dims + 3))
    i, end = np.uint64(0), np.uint64(count)
    while i < end:
        # Sums stay in registers for as long as the label stays the same.
        label = labels[i]
        a = b = c = y = x = weight = 0.0
        while i < end and labels[i] == label:
            w = weights[i]
            a, b, c = a + w * points[0, i], b + w * points[1, i], c + w * points[2, i]
            if dims == 5:
                y, x = y + w * points[3, i], x + w * points[4, i]
            weight += w
            i += np.uint64(1)
        row = np.uint8(label)
        tally[row, 0] += a
        tally[row, 1] += b
        tally[row, 2] += c
        tally[row, 3] += y
        tally[row, 4] += x
        tally[row, WEIGHT] += weight
    distance = square = 0.0
    for at in range(count):
        distance += weights[at] * np.sqrt(squares[at])
        square += weights[at] * squares[at]
    tally[0, DISTANCE], tally[0, SQUARES] = distance, square
    return tally


@njit(cache=True, nogil=True)
def move(centers: np.ndarray, tally: np.ndarray, spares: np.ndarray) -> tuple[np.ndarray, float]:
    """The means of a tally, and the fraction of the inertia that moving the centers there saves.

    If a cluster is empty, its center goes instead to the point of `spares` that is served worst,
    the others stay, and the saving counts as 1.
    """
    moved = centers.copy()
    for j in range(len(centers)):
        if tally[j, WEIGHT] == 0:
            squares, worst = nearest(spares, centers)[1], 0
            for i in range(len(squares)):
                if squares[i] > squares[worst]:
                    worst = i
            for d in range(len(spares)):
                moved[j, d] = spares[d, worst]
            return moved, 1.0
    saving = inertia = 0.0
    for j in range(len(centers)):
        inertia += tally[j, SQUARES]
        for d in range(len(spares)):
            moved[j, d] = tally[j, d] / tally[j, WEIGHT]
            saving += tally[j, WEIGHT] * (moved[j, d] - centers[j, d]) ** 2
    return moved, saving / inertia if inertia else 0.0


@njit(cache=True, nogil=True)
def iterate(
    points: np.ndarray, weights: np.ndarray, centers: np.ndarray, tolerance: float
) -> tuple[np.ndarray, np.ndarray]:
    """Lloyd's iterations until one would save no more than the fraction `tolerance` of the inertia.

    Returns the (steps, k, dims) centers from the given ones on, and the tally of the last.
    """
    k, dims = centers.shape
    history = np.empty((MAX_ITERATIONS, k, dims))
    for step in range(MAX_ITERATIONS):
        for j in range(k):
            for d in range(dims):
                history[step, j, d] = centers[j, d]
        tally = assign(points, weights, centers)
        centers, saving = move(centers, tally, points)
        if saving <= tolerance:
            break
    return history[: step + 1], tally


@njit(cache=True, nogil=True, fastmath={"reassoc", *_FINITE})
def seed(
    points: np.ndarray, weights: np.ndarray, given: np.ndarray, draws: np.ndarray
) -> np.ndarray:
    """Starting centers by greedy k-means++, after the (m, dims) `given` ones.

    `draws` is (k, trials), uniform from 0 to 1. Each center is the best of `trials` points, drawn
    by weight times squared distance to the centers so far.
    """
    dims, count = points.shape
    centers = np.empty((len(draws), dims))
    closest, trial, kept = np.empty(count), np.empty(count), np.empty(count)
    odds, center = np.empty(count), np.empty(dims)
    for i in range(count):
        closest[i] = 1e12
    for j in range(len(draws)):
        total, least = 0.0, 1e300
        for i in range(count):
            total += weights[i] * closest[i]
            odds[i] = total
        for t in range(draws.shape[1] if j >= max(len(given), 1) else 1):
            pick, last = 0, count - 1
            while pick < last:
                middle = (pick + last) // 2
                if odds[middle] > draws[j, t] * total:
                    last = middle
                else:
                    pick = middle + 1
            for d in range(dims):
                center[d] = given[j, d] if j < len(given) else points[d, pick]
            a, b, c, y, x = center[0], center[1], center[2], center[-2], center[-1]
            inertia = 0.0
            for i in range(count):
                square = (points[0, i] - a) ** 2 + (points[1, i] - b) ** 2 + (points[2, i] - c) ** 2
                if dims == 5:
                    square += (points[3, i] - y) ** 2 + (points[4, i] - x) ** 2
                square = square if square < closest[i] else closest[i]
                trial[i] = square
                inertia += weights[i] * square
            if inertia < least:
                least, kept, trial = inertia, trial, kept
                for d in range(dims):
                    centers[j, d] = center[d]
        closest, kept = kept, closest
    return centers
