"""Check the caller's arguments and bring them into the few forms that the kernels take."""

import numpy as np
from numpy.typing import ArrayLike

from knn_studio.model.errors import InputError, whole_number
from knn_studio.model.metrics import Metric
from knn_studio.model.parallel import blocks

_CHECK_VALUES = 1 << 20
_SAFE_EXPONENT = 200


def as_array(values: ArrayLike, name: str) -> np.ndarray:
    """`values` as an array of real numbers, of any shape."""
    try:
        array = np.asarray(values)
    except ValueError:
        raise InputError(f"The {name} must be numbers in rows of equal length.") from None
    if array.dtype.kind not in "buif":
        raise InputError(f"The {name} must be real numbers, not {array.dtype}.")
    return array


def as_vectors(values: ArrayLike, metric: Metric) -> np.ndarray:
    """(n, d) uint8, float32 or float64. A contiguous array of one of those is not copied."""
    array = as_array(values, "vectors")
    if array.size == 0:
        raise InputError(f"There is nothing to search: the vectors have shape {array.shape}.")
    if array.ndim != 2:
        raise InputError(f"The vectors must have shape (n, d), not {array.shape}.")
    if array.dtype.kind != "f" and _holds_bytes(array):
        return _convert(array, np.uint8, metric, "vectors")
    dtype = np.float32 if np.can_cast(array.dtype, np.float32) else np.float64
    return _convert(array, dtype, metric, "vectors")


def as_queries(values: ArrayLike, vectors: np.ndarray, metric: Metric) -> np.ndarray:
    """(m, d) uint8 if both sides hold only bytes, otherwise float64."""
    array = as_array(values, "queries")
    if array.ndim != 2 or array.shape[1] != vectors.shape[1]:
        raise InputError(f"The queries must have shape (m, {vectors.shape[1]}), not {array.shape}.")
    dtype = np.uint8 if vectors.dtype == np.uint8 and _holds_bytes(array) else np.float64
    return _convert(array, dtype, metric, "queries")


def as_exclude(values: ArrayLike | None, queries: int, rows: int) -> np.ndarray:
    """(queries,) int64: the row that each query leaves out, or -1."""
    if values is None:
        return np.full(queries, -1, np.int64)
    array = as_array(values, "excluded rows")
    if array.shape != (queries,) or (queries and array.dtype.kind not in "iu"):
        raise InputError(f"exclude must hold one whole number for each of the {queries} queries.")
    if np.any((array < -1) | (array >= rows)):
        raise InputError(f"exclude must hold rows from 0 to {rows - 1}, or -1 for none.")
    return array.astype(np.int64)


def as_among(values: ArrayLike | None, rows: int) -> np.ndarray:
    """(rows,) bool: the rows that may be returned."""
    if values is None:
        return np.ones(rows, bool)
    array = as_array(values, "allowed rows")
    if array.shape != (rows,) or array.dtype != bool:
        raise InputError(f"among must hold True or False for each of the {rows} rows.")
    return array


def as_k(k: object, exclude: np.ndarray, among: np.ndarray) -> int:
    """`k` as an int, provided that every query has that many rows to choose from."""
    count = whole_number("k", k, 1)
    available = np.count_nonzero(among) - int(among[exclude[exclude >= 0]].any())
    if count > available:
        raise InputError(f"k is {k}, but the number of rows to choose from is {available}.")
    return count


def read_only(array: np.ndarray) -> np.ndarray:
    """A read-only view. Numba would compile a kernel twice if some inputs were writable."""
    view = array.view()
    view.flags.writeable = False
    return view


def _holds_bytes(array: np.ndarray) -> bool:
    if array.dtype == np.uint8 or array.size == 0:
        return True
    return bool(array.min() >= 0 and array.max() <= 255 and (array == array.astype(np.uint8)).all())


def _convert(array: np.ndarray, dtype: type, metric: Metric, name: str) -> np.ndarray:
    array = np.require(array, dtype, ["C_CONTIGUOUS", "ALIGNED"])
    if dtype != np.uint8:
        parts = blocks(len(array), _CHECK_VALUES // array.shape[1])
        if not all(np.isfinite(array[part]).all() for part in parts):
            raise InputError(f"The {name} contain NaN or infinity.")
    if dtype == np.float64 and metric == "cosine":
        array = _tame_lengths(array)
    return read_only(array)


def _tame_lengths(array: np.ndarray) -> np.ndarray:
    """Rescale rows whose squared lengths would leave float64's range. No angle changes."""
    _, exponents = np.frexp(np.maximum(array.max(axis=1), -array.min(axis=1)))
    if np.all(np.abs(exponents) < _SAFE_EXPONENT):
        return array
    return np.ldexp(array, -exponents[:, None])
