"""Colors as points in RGB or CIE Lab (D65), and back."""

import numpy as np
from numba import njit

from knn_studio.model.segmentation.recipe import Space

_TO_XYZ = np.array(
    [[0.412453, 0.357580, 0.180423], [0.212671, 0.715160, 0.072169], [0.019334, 0.119193, 0.950227]]
)
_TO_XYZ /= _TO_XYZ.sum(axis=1, keepdims=True)  # White becomes (1, 1, 1).
_KNEE = 6 / 29
_STEPS = 1 << 14

_levels = np.arange(256) / 255
_LINEAR = np.where(_levels > 0.04045, ((_levels + 0.055) / 1.055) ** 2.4, _levels / 12.92)
# Interpolating Lab's cube root is several times faster than taking it, and within 0.001 of a unit.
_ticks = np.arange(_STEPS + 2) / _STEPS
_ROOTS = np.where(_ticks > _KNEE**3, np.cbrt(_ticks), _ticks / (3 * _KNEE**2) + 4 / 29)


def embed(colors: np.ndarray, space: Space, dims: int = 3) -> np.ndarray:
    """(n, 3 or 4) uint8 colors as (dims, n) points. Rows after the third are left to fill."""
    points = np.empty((dims, len(colors)))
    if space == "lab":
        _to_lab(colors, _LINEAR, _ROOTS, points)
    else:
        _to_rgb(colors, points)
    return points


def to_srgb(centers: np.ndarray, space: Space) -> np.ndarray:
    """The (k, 3) sRGB colors, from 0 to 255, of (k, dims) centers."""
    if space == "rgb":
        return centers[:, :3].copy()
    lightness, a, b = centers.T[:3]
    y = (lightness + 16) / 116
    roots = np.array([y + a / 500, y, y - b / 200])
    xyz = np.where(roots > _KNEE, roots**3, (roots - 4 / 29) * 3 * _KNEE**2)
    linear = np.linalg.solve(_TO_XYZ, xyz).T.clip(0, 1)
    return 255 * np.where(linear > 0.0031308, 1.055 * linear ** (1 / 2.4) - 0.055, 12.92 * linear)


@njit(cache=True, nogil=True)
def _to_rgb(colors: np.ndarray, points: np.ndarray) -> None:
    for i in range(len(colors)):
        points[0, i], points[1, i], points[2, i] = colors[i, 0], colors[i, 1], colors[i, 2]


@njit(cache=True, nogil=True)
def _to_lab(colors: np.ndarray, linear: np.ndarray, roots: np.ndarray, points: np.ndarray) -> None:
    def root(axis: int, red: float, green: float, blue: float) -> float:
        at = (_TO_XYZ[axis, 0] * red + _TO_XYZ[axis, 1] * green + _TO_XYZ[axis, 2] * blue) * _STEPS
        below = np.uint32(at)
        return roots[below] + (at - below) * (roots[below + np.uint32(1)] - roots[below])

    for i in range(len(colors)):
        red, green, blue = linear[colors[i, 0]], linear[colors[i, 1]], linear[colors[i, 2]]
        x, y, z = root(0, red, green, blue), root(1, red, green, blue), root(2, red, green, blue)
        points[0, i] = 116 * y - 16
        points[1, i] = 500 * (x - y)
        points[2, i] = 200 * (y - z)
