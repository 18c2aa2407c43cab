"""How good predictions are."""

from dataclasses import dataclass

import numpy as np


def interval(correct: np.ndarray, total: int) -> tuple[np.ndarray, np.ndarray]:
    """Wilson's 95% interval for an accuracy, which stays sound for few images and near 100%."""
    z2 = 1.959964**2
    middle = (correct + z2 / 2) / (total + z2)
    reach = np.sqrt(z2 * (correct * (total - correct) / total + z2 / 4)) / (total + z2)
    return middle - reach, middle + reach


@dataclass(frozen=True, eq=False)
class Confusion:
    """`counts[given, predicted]`. A ratio with nothing to count is NaN."""

    counts: np.ndarray

    @classmethod
    def of(cls, given: np.ndarray, predicted: np.ndarray, classes: int) -> "Confusion":
        cells = np.bincount(given.astype(np.int64) * classes + predicted, minlength=classes**2)
        return cls(cells.reshape(classes, classes))

    @property
    def correct(self) -> int:
        return int(self.counts.trace())

    @property
    def total(self) -> int:
        return int(self.counts.sum())

    @property
    def accuracy(self) -> float:
        return self.correct / self.total

    @property
    def recall(self) -> np.ndarray:
        """For each class, the share of its images that were found."""
        return self._diagonal_over(self.counts.sum(axis=1))

    @property
    def precision(self) -> np.ndarray:
        """For each class, the share of its predictions that were right."""
        return self._diagonal_over(self.counts.sum(axis=0))

    @property
    def balanced_accuracy(self) -> float:
        """The mean recall of the classes that have images."""
        return float(np.nanmean(self.recall))

    def baseline(self, label: int) -> float:
        """The accuracy of always answering one class."""
        return float(self.counts[label].sum() / self.total)

    def _diagonal_over(self, sums: np.ndarray) -> np.ndarray:
        return self.counts.diagonal() / np.where(sums > 0, sums, np.nan)
