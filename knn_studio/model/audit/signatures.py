"""What is left of an image after resizing, compression and a change of brightness or contrast.

A signature holds the low frequencies of the cosine transform, scaled to length 1. Mirroring an
image only changes their signs, and a quarter turn also swaps rows for columns.
"""

from functools import cache

import numpy as np

from knn_studio.model.parallel import map_blocks

# Frequencies are kept below these, in half waves per image: for brightness, then for two colors.
_LIMITS = (10, 4, 4)
_OPPONENTS = np.array([[0.299, 0.587, 0.114], [-0.169, -0.331, 0.5], [0.5, -0.419, -0.081]])
_PLANE, _DOWN, _ACROSS = np.array(
    [
        (plane, *frequency)
        for plane, limit in enumerate(_LIMITS)
        for frequency in np.ndindex(limit, limit)
        if 0 < np.hypot(*frequency) < limit
    ]
).T
_TRANSPOSED = np.lexsort((_DOWN, _ACROSS, _PLANE))
# Amplitudes in photos fall with frequency. Undoing half of that lets detail count too.
_WEIGHTS = np.sqrt(np.hypot(_DOWN, _ACROSS)).astype(np.float32)
# (d, 4): as it is, flipped left to right, flipped top to bottom, and both.
_SIGNS = ((-1.0) ** np.stack([0 * _DOWN, _ACROSS, _DOWN, _ACROSS + _DOWN], 1)).astype(np.float32)
_COARSE = np.hypot(_DOWN, _ACROSS) < 8
LENGTH = len(_PLANE)


def signatures(images: np.ndarray) -> np.ndarray:
    """(n, LENGTH) float32 for (n, h, w, c) images. An image of one color has no direction."""
    count, height, width, channels = images.shape
    planes = np.moveaxis(images, -1, 1).astype(np.float32)
    spectra = _cosines(height) @ (planes @ _cosines(width).T)
    mix = _OPPONENTS if channels == 3 else np.eye(3, 1)
    mixed = mix.astype(np.float32) @ spectra.reshape(count, channels, -1)
    kept = mixed[:, _PLANE, _DOWN * _LIMITS[0] + _ACROSS] * _WEIGHTS
    return kept / np.maximum(np.linalg.norm(kept, axis=1, keepdims=True), 1e-6)


def _cosines(size: int) -> np.ndarray:
    """(frequencies, size), with zeros for the frequencies that so few pixels cannot hold."""
    frequencies = np.arange(_LIMITS[0])[:, None]
    waves = np.cos(np.pi * frequencies * (np.arange(size) + 0.5) / size) / size
    waves[0] /= np.sqrt(2)
    return (waves * (frequencies < size)).astype(np.float32)


def unoriented(signed: np.ndarray) -> np.ndarray:
    """Short vectors that are the same however their images are mirrored or turned."""
    vectors = np.empty((len(signed), _COARSE.sum()), np.float32)

    def work(part: slice) -> None:
        sizes = np.abs(signed[part])
        one, other = sizes[:, _COARSE], sizes[:, _TRANSPOSED[_COARSE]]
        upper = (_DOWN < _ACROSS)[_COARSE]
        vectors[part] = np.where(upper, np.minimum(one, other), np.maximum(one, other))

    map_blocks(work, len(signed), 8192)
    return vectors


def compare(
    signed: np.ndarray, first: np.ndarray, second: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """For (p,) pairs of rows, the distance in the best of the 8 poses, and that pose.

    A pose's bits say: flipped left to right, flipped top to bottom, transposed. Of equals, the
    lowest wins.
    """
    distances, poses = np.empty(len(first), np.float32), np.empty(len(first), np.int8)

    def work(part: slice) -> None:
        a, b = signed[first[part]], signed[second[part]]
        cosines = np.hstack([(a * b) @ _SIGNS, (a * b[:, _TRANSPOSED]) @ _SIGNS])
        poses[part] = cosines.argmax(axis=1)
        distances[part] = np.sqrt(np.maximum(2 - 2 * cosines.max(axis=1), 0))

    map_blocks(work, len(first), 1024)
    return distances, poses


def aligned(signed: np.ndarray, first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """For (p,) pairs of rows, the distance that a small shift and stretch cannot explain."""
    distances, motions = np.empty(len(first), np.float32), _motions()

    def work(part: slice) -> None:
        a, b = signed[first[part]], signed[second[part]]
        tangents = ((a + b) / 2 @ motions).swapaxes(0, 1)
        gap = (a - b)[..., None]
        along = tangents @ gap
        # The added identity keeps the system regular for images that a motion does not change.
        steps = np.linalg.solve(tangents @ tangents.swapaxes(1, 2) + np.eye(4), along)
        left = np.square(gap).sum(axis=(1, 2)) - (along * steps).sum(axis=(1, 2))
        distances[part] = np.sqrt(np.maximum(left, 0))

    map_blocks(work, len(first), 1024)
    return distances


@cache
def _motions() -> np.ndarray:
    """(4, LENGTH, LENGTH): how a signature changes with a shift or a stretch along each side."""
    size = 256
    waves, offsets = _cosines(size), (np.arange(size) + 0.5) / size - 0.5
    slopes = np.gradient(2 * size * waves, offsets, axis=1)
    scale = (_PLANE[:, None] == _PLANE) * _WEIGHTS / _WEIGHTS[:, None]
    changes = [
        (flow @ waves.T)[along[:, None], along] * (other[:, None] == other) * scale
        for flow in (slopes, slopes * offsets)
        for along, other in ((_DOWN, _ACROSS), (_ACROSS, _DOWN))
    ]
    return np.array(changes, np.float32)


def is_mirrored(poses: np.ndarray) -> np.ndarray:
    """Whether each pose is a reflection. The others are turns."""
    return (poses ^ poses >> 1 ^ poses >> 2) & 1 == 1
