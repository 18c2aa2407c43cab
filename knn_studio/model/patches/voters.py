"""Trained classifiers of single windows. Each maps (m, values) uint8 rows to (m,) classes."""

from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np

from knn_studio.model.patches.summary import summarize
from knn_studio.model.patches.trees import Trees

if TYPE_CHECKING:
    from knn_studio.model.classifier import KNNClassifier


@dataclass(frozen=True, eq=False)
class TreeVoter:
    """Trees over the summaries of windows of (h, w, c) `shape`, or with None, over their pixels.

    `document` is XGBoost's own record of the trees, if it grew them.
    """

    trees: Trees
    shape: tuple[int, int, int] | None
    document: bytes | None = None

    def predict(self, rows: np.ndarray) -> np.ndarray:
        return self.trees.predict(summarize(rows, self.shape) if self.shape else rows)


@dataclass(frozen=True, eq=False)
class NeighborVoter:
    """The vote of the `k` training `rows` nearest, under L2, to the summary of a window."""

    rows: np.ndarray
    labels: np.ndarray
    k: int
    shape: tuple[int, int, int]

    @cached_property
    def classifier(self) -> "KNNClassifier":
        from knn_studio.model.classifier import KNNClassifier

        return KNNClassifier(self.k).fit(self.rows, self.labels)

    def predict(self, rows: np.ndarray) -> np.ndarray:
        return self.classifier.predict(summarize(rows, self.shape))


@dataclass(frozen=True, eq=False)
class EstimatorVoter:
    """A scikit-learn classifier that was fitted to positions in `labels`."""

    estimator: Any
    labels: np.ndarray

    def predict(self, rows: np.ndarray) -> np.ndarray:
        return self.labels[np.ravel(self.estimator.predict(rows.astype(np.float32)))]


Voter = TreeVoter | NeighborVoter | EstimatorVoter
