"""Lower bounds for L2 and cosine from one float32 matrix product.

`docs/search.md` derives the rounding margins.
"""

import numpy as np
from numba import njit

from knn_studio.model.parallel import blocks, map_blocks, single_threaded_blas
from knn_studio.model.search import shorts
from knn_studio.model.search.bound import Bound, safe_scale, sample_rows
from knn_studio.model.search.groups import find_groups
from knn_studio.model.search.inputs import read_only

_ROUNDING = 2.0**-24
# Points are scaled to about _TYPICAL and clipped at _LARGEST, far from both ends of float32.
_TYPICAL = 2.0**20
_LARGEST = 2.0**45
# A projection sums this many coordinates at a time in float32, which caps its error.
_RUN = 512
_MAX_RANK = 125
_SAMPLE_ROWS = 2048
_MIN_ROWS_FOR_WIDE = 4000
# From here on, the time to build and the memory count for more than the tightest bound.
_MANY_ROWS = 100_000
# Groups of four coordinates stand in for them if their sums hold this share of the spread.
_POOLED_SHARE = 0.85
_TILE_VALUES = 1 << 20
# Beyond this length a float32 dot product guarantees too little to rule anything out.
_MAX_LENGTH = 1 << 20


def euclidean_bounds(vectors: np.ndarray, *, unit: bool, project: bool) -> list[Bound]:
    """The bounds to try, cheapest first. `unit` asks for cosine, `project` for a sketch."""
    d = vectors.shape[1]
    if d > _MAX_LENGTH:
        return []
    frame = _Frame(sample_rows(vectors, 128), unit)
    bounds: list[Bound] = []
    if project and d > _MAX_RANK:
        rank, count, members = min(_MAX_RANK, d // 8), _SAMPLE_ROWS, None
        # Embeddings spread over far more of their directions than pixels do.
        if vectors.dtype != np.uint8 and len(vectors) >= _MIN_ROWS_FOR_WIDE:
            rank, count = min(shorts.MAX_RANK, d // 2), 3 * _SAMPLE_ROWS
        sample = sample_rows(vectors, min(len(vectors) // 8, count))
        if len(vectors) >= _MANY_ROWS and d % 4 == 0 and d >= 16 * rank:
            members = _find_pools(frame, sample[:128])
        if (basis := _learn_basis(frame, sample, rank, members)) is not None:
            bounds.append(EuclideanBound(vectors, frame, basis, members))
    return [*bounds, EuclideanBound(vectors, frame, None)]


class _Frame:
    """Moves vectors to where float32 serves them well: centered, scaled and clipped."""

    def __init__(self, sample: np.ndarray, unit: bool) -> None:
        self._unit = unit
        self._scale = _TYPICAL * (1.0 if unit else safe_scale(sample))
        self._center = np.zeros(sample.shape[1])
        self._center = self.place(sample)[0].mean(axis=0, dtype=np.float64)

    def place(self, vectors: np.ndarray, spare: int = 0) -> tuple[np.ndarray, np.ndarray]:
        """(m, d + spare) float32 points with the spare columns unset, and (m,) squared lengths."""
        points = np.empty((len(vectors), vectors.shape[1] + spare), np.float32)
        squares = np.empty(len(vectors))
        _place(read_only(vectors), self._unit, self._scale, self._center, points, squares)
        return points, squares

    def squared(self, radii: np.ndarray) -> np.ndarray:
        """The largest squared distance between points whose vectors are reported `radii` apart."""
        error = (len(self._center) + 4) * 2.0**-48
        if self._unit:
            return 2 * (radii + error) * self._scale**2
        # The added term covers differences whose squares underflow in float64.
        return ((radii + 1e-150) * self._scale) ** 2 * (1 + error)


class EuclideanBound:
    """Squared distances between sketches, less a margin for rounding.

    A sketch is a point's coordinates along the (d, rank) orthonormal `basis` and the length of
    what remains. With no basis it is the whole point, which prunes even noise. Sketches are stored,
    long or many in int16. Whole points would be a copy of the data, so each search remakes them.
    With `members`, the basis is (d / 4, rank), and applies to the pooled point.
    """

    def __init__(
        self,
        vectors: np.ndarray,
        frame: _Frame,
        basis: np.ndarray | None,
        members: np.ndarray | None = None,
    ) -> None:
        n, d = vectors.shape
        self._vectors, self._frame, self._basis, self._members = vectors, frame, basis, members
        if basis is None:
            self._width = d
            self._slack = 3 * np.expm1((d + 8) * _ROUNDING)
        else:
            self._width = basis.shape[1]
            self._slack = 3 * (_RUN + 8) * _ROUNDING * np.sqrt(self._width)
        self._tile = _TILE_VALUES // d
        self._stored: np.ndarray | None = None
        self._shorts: shorts.ShortSketches | None = None
        if self._width <= _MAX_RANK and n < _MANY_ROWS:
            self._stored = stored = np.empty((self._width + 3, n), np.float32)
            map_blocks(lambda t: np.copyto(stored[:, t], self._sketch(vectors[t]).T), n, self._tile)
        elif basis is not None or d <= _MAX_RANK:
            self._shorts = rounded = shorts.ShortSketches(n, self._width)
            map_blocks(lambda t: rounded.put(t, self._sketch(vectors[t])), n, self._tile)
        self.min_queries = 8 if self._stored is None and self._shorts is None else 1
        self.max_share = 1 / 2 if basis is None else 1 / 6

    def scores(self, queries: np.ndarray) -> np.ndarray:
        probes = self._sketch(queries)
        if self._shorts is not None:
            return self._shorts.scores(probes)
        # Arranged so that a dot product with a row's sketch is |q|² + |x|² - 2 q·x.
        probes[:, :-2] *= -2
        probes[:, -2:] = probes[:, :-3:-1]
        if self._stored is not None:
            return probes @ self._stored
        scores = np.empty((len(queries), len(self._vectors)), np.float32)
        map_blocks(
            lambda t: np.matmul(probes, self._sketch(self._vectors[t]).T, out=scores[:, t]),
            len(self._vectors),
            2 * self._tile,
        )
        return scores

    def ceilings(self, radii: np.ndarray) -> np.ndarray:
        # The added term covers underflow in float32.
        with np.errstate(over="ignore"):
            return self._frame.squared(radii) + 2.0**-60

    def _sketch(self, vectors: np.ndarray) -> np.ndarray:
        """(m, width + 3): coordinates, remainder rounded up, squared length rounded down, and 1."""
        if self._basis is None:
            sketch, squares = self._frame.place(vectors, spare=3)
            sketch[:, -3] = 0
        else:
            points, squares = self._frame.place(vectors)
            points, along = _pooled(points, self._members), np.zeros((len(points), self._width))
            for run in blocks(points.shape[1], _RUN):
                along += points[:, run] @ self._basis[run]
            remainder = (1 + self._slack) * squares - np.einsum("ij,ij->i", along, along)
            sketch = np.empty((len(points), self._width + 3), np.float32)
            sketch[:, :-3] = along
            sketch[:, -3] = np.sqrt(np.maximum(remainder, 0))
        sketch[:, -2] = (1 - self._slack) * squares
        sketch[:, -1] = 1
        return sketch


def _find_pools(frame: _Frame, sample: np.ndarray) -> np.ndarray | None:
    """(d / 4, 4) groups of coordinates, or None if too much would be lost by adding them up."""
    points, squares = frame.place(sample)
    members = find_groups(points, points.shape[1] // 4)
    held = np.square(_pooled(points, members), dtype=np.float64).sum()
    return members if held > _POOLED_SHARE * squares.sum() else None


def _pooled(points: np.ndarray, members: np.ndarray | None) -> np.ndarray:
    """Half the sum of each four coordinates: a projection on orthonormal directions."""
    if members is None:
        return points
    pooled = np.empty((len(points), len(members)), np.float32)
    _pool(points, members, pooled)
    return pooled


def _learn_basis(
    frame: _Frame, sample: np.ndarray, rank: int, members: np.ndarray | None
) -> np.ndarray | None:
    """(d, rank) orthonormal directions that hold most of the spread, or None if no few do.

    They come from subspace iteration, and only speed depends on how good they are. Householder QR
    in float64 makes them orthonormal even when the points span fewer dimensions.
    """
    points, squares = frame.place(sample)
    points = _pooled(points, members)
    count, d = points.shape
    # The repeated products below would overflow at the frame's scale.
    points /= max(float(np.sqrt(squares.max())), 1.0)
    unseen, seen = np.split(points, [count // 16 + 1])
    rank = min(rank, len(seen))
    with single_threaded_blas():
        weights, _ = np.linalg.qr(seen @ seen[:rank].T)
        directions = seen.T @ (seen @ (seen.T @ weights))
        basis = np.linalg.qr(directions.astype(np.float64))[0].astype(np.float32)
        held = np.square(unseen @ basis).sum()
    # Any directions at all hold rank / d of the spread of noise.
    enough = min(2 * rank / d, (1 + rank / d) / 2)
    return basis if held > enough * np.square(unseen).sum() else None


@njit(cache=True, nogil=True)
def _pool(points: np.ndarray, members: np.ndarray, pooled: np.ndarray) -> None:
    for i in range(len(points)):
        point = points[i]
        for group in range(len(members)):
            first = point[members[group, 0]] + point[members[group, 1]]
            second = point[members[group, 2]] + point[members[group, 3]]
            pooled[i, group] = (first + second) * np.float32(0.5)


@njit(cache=True, nogil=True, fastmath={"reassoc"})
def _sum_of_squares(values: np.ndarray) -> float:
    total = 0.0
    for j in range(len(values)):
        total += np.float64(values[j]) * np.float64(values[j])
    return total


@njit(cache=True, nogil=True)
def _place(
    vectors: np.ndarray,
    unit: bool,
    scale: float,
    center: np.ndarray,
    points: np.ndarray,
    squares: np.ndarray,
) -> None:
    for i in range(len(vectors)):
        vector, point = vectors[i], points[i, : len(center)]
        length = np.sqrt(_sum_of_squares(vector)) if unit else 1.0
        factor = scale / length if length > 0 else 0.0
        for j in range(len(center)):
            value = np.float32(vector[j] * factor - center[j])
            point[j] = min(max(value, np.float32(-_LARGEST)), np.float32(_LARGEST))
        squares[i] = _sum_of_squares(point)
