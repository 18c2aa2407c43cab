"""t-SNE with openTSNE's affinities and gradients, one iteration at a time.

openTSNE's own loop neither pauses nor changes its schedule without a wasted gradient.
"""

from collections.abc import Iterator
from typing import Any

import numpy as np
from openTSNE.affinity import joint_probabilities_nn
from openTSNE.tsne import kl_divergence_bh, kl_divergence_fft

NEIGHBORS = 30
PERPLEXITY = 10
ITERATIONS = 300
# Attraction starts this many times too strong, and eases off over the first iterations.
_EXAGGERATION, _EASING = 6.0, 100
# The last iterations use a finer grid, which is what sorts out the closest neighbors.
_COARSE, _FINE, _POLISHING = 2.0, 1.4, 30
_MOMENTUM = 0.8
_MAX_STEP = 5.0
_MIN_POINTS_FOR_GRID = 1500


def affinities(distances: np.ndarray, neighbors: np.ndarray) -> Any:
    """The sparse (m, m) attraction between points, from (m, k) neighbors, nearest first."""
    # Neither a shift nor a factor of a row's squares changes its weights; both prevent underflow.
    tiny = np.finfo(float).tiny
    squares = np.square(distances / np.maximum(distances[:, -1:], tiny))
    gaps = np.sqrt(squares - squares[:, :1])
    return joint_probabilities_nn(neighbors, gaps, [min(PERPLEXITY, neighbors.shape[1] / 3)])


def descend(start: np.ndarray, attraction: Any) -> Iterator[np.ndarray]:
    """The (m, 2) points after each of ITERATIONS steps from `start`, whose orientation stays."""
    m = len(start)
    # The jitter parts points that start at one place, which no gradient would.
    points = start / (start.std() or 1) + np.random.default_rng(0).normal(0, 1e-3, start.shape)
    velocity, gains = np.zeros_like(points), np.ones_like(points)
    pull = attraction.copy()
    for iteration in range(ITERATIONS):
        exaggeration = _EXAGGERATION ** max(1 - iteration / _EASING, 0)
        if iteration <= _EASING:
            np.multiply(attraction.data, exaggeration, out=pull.data)
        gradient = _gradient(points, pull, fine=iteration >= ITERATIONS - _POLISHING)
        gains = np.where(velocity * gradient < 0, gains + 0.2, gains * 0.8 + 0.01)
        velocity = _MOMENTUM * velocity - m / exaggeration * gains * gradient
        speeds = np.sqrt(np.einsum("ij,ij->i", velocity, velocity))
        velocity *= (_MAX_STEP / np.maximum(speeds, _MAX_STEP))[:, None]
        points = points + velocity
        yield points


def _gradient(points: np.ndarray, pull: Any, fine: bool) -> np.ndarray:
    if len(points) < _MIN_POINTS_FOR_GRID:
        return kl_divergence_bh(points, pull, 1, {"theta": 0.5 if fine else 0.8})[1]
    grid = {"min_num_intervals": 20, "ints_in_interval": _FINE if fine else _COARSE}
    return kl_divergence_fft(points, pull, 1, grid)[1]
