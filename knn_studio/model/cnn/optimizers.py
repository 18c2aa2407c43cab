"""Rules that move an array against its gradient, in place. `pace` scales the learning rate."""

import numpy as np

from knn_studio.model.parallel import blocks


class Muon:
    """Nesterov momentum with the step made orthogonal, so that every direction learns as fast.

    It is for weights that a normalization follows. Their length has no effect there, so it is held
    at 1 a row on average, which does the work of weight decay.
    """

    MOMENTUM = 0.8
    # Made orthogonal together. The cost grows with the cube of this.
    MAX_ROWS = 128

    def __init__(self, weight: np.ndarray, rate: float) -> None:
        self._rows, self._rate = weight.reshape(len(weight), -1), rate
        self._velocity = np.zeros_like(self._rows)

    def step(self, gradient: np.ndarray, pace: float) -> None:
        gradient = gradient.reshape(self._rows.shape)
        self._velocity *= self.MOMENTUM
        self._velocity += gradient
        ahead = gradient + self.MOMENTUM * self._velocity
        for part in blocks(len(ahead), self.MAX_ROWS):
            self._rows[part] -= self._rate * pace * orthogonal(ahead[part])
        self._rows *= len(self._rows) ** 0.5 / np.linalg.norm(self._rows)


def orthogonal(matrix: np.ndarray) -> np.ndarray:
    """The matrix with its singular values brought near 1, by Newton-Schulz iteration.

    The iteration runs on the small Gram matrix, so the long side is multiplied only twice.
    """
    if matrix.shape[0] > matrix.shape[1]:
        return orthogonal(matrix.T).T
    matrix = matrix / (np.linalg.norm(matrix) + 1e-20)
    gram = matrix @ matrix.T
    total = identity = np.eye(len(gram), dtype=gram.dtype)
    for _ in range(4):
        factor = 3.4445 * identity - 4.775 * gram + 2.0315 * (gram @ gram)
        total, gram = factor @ total, factor @ gram @ factor
    return total @ matrix


class Adam:
    """Steps of about `rate` for each value, whatever the size of its gradient."""

    def __init__(self, values: np.ndarray, rate: float) -> None:
        self._values, self._rate, self._steps = values, rate, 0
        self._mean, self._square = np.zeros_like(values), np.zeros_like(values)

    def step(self, gradient: np.ndarray, pace: float) -> None:
        self._steps += 1
        self._mean += (gradient - self._mean) * 0.1
        self._square += (gradient**2 - self._square) * 0.01
        unbiased = (1 - 0.99**self._steps) ** 0.5 / (1 - 0.9**self._steps)
        self._values -= self._rate * pace * unbiased * self._mean / (np.sqrt(self._square) + 1e-8)
