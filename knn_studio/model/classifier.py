"""k-NN as a scikit-learn classifier."""

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils.validation import check_is_fitted

from knn_studio.model.errors import InputError
from knn_studio.model.metrics import Metric
from knn_studio.model.pixels import flatten
from knn_studio.model.search import NeighborIndex
from knn_studio.model.votes import UNLABELED, Weighting, running_winners, vote_weights


class KNNClassifier(ClassifierMixin, BaseEstimator):
    """Exact k nearest neighbors of (n, d) vectors or (n, h, w, c) images.

    Labels can be of any kind. Rows labeled -1 are unlabeled and never vote, unless the labels are
    just -1 and 1. Among tied classes the one with the nearest member wins.
    """

    def __init__(self, k: int = 5, metric: Metric = "l2", votes: Weighting = "equal") -> None:
        self.k, self.metric, self.votes = k, metric, votes

    def fit(self, X: ArrayLike, y: ArrayLike) -> "KNNClassifier":
        vectors, labels = _vectors(X), np.asarray(y)
        self.index_ = NeighborIndex(vectors, self.metric)
        if labels.shape != (len(vectors),):
            raise InputError(f"{len(vectors):,} rows need as many labels, not {labels.shape}.")
        if labels.dtype.kind == "f" and np.isnan(labels).any():
            raise InputError("A label is NaN. Mark unlabeled rows with -1.")
        self._signed = set(labels.tolist()) == {-1, 1}
        self._voters = self._labeled(labels)
        if not self._voters.any():
            raise InputError("No row has a label.")
        self.classes_ = np.unique(labels[self._voters])
        self._codes = np.searchsorted(self.classes_, labels)
        self.n_features_in_ = vectors.shape[1]
        return self

    def predict(self, X: ArrayLike) -> np.ndarray:
        winners, _ = running_winners(*self._neighbors(X), self.votes)
        return self.classes_[winners[:, -1]]

    def predict_proba(self, X: ArrayLike) -> np.ndarray:
        """Each class's share of the vote: (m, classes), in the order of `classes_`."""
        codes, distances = self._neighbors(X)
        shares = np.zeros((len(codes), len(self.classes_)))
        np.add.at(
            shares, (np.arange(len(codes))[:, None], codes), vote_weights(distances, self.votes)
        )
        return shares / shares.sum(axis=1, keepdims=True)

    def score(self, X: ArrayLike, y: ArrayLike, sample_weight: ArrayLike | None = None) -> float:
        """The accuracy on the labeled rows."""
        predicted, labels = self.predict(X), np.asarray(y)
        if labels.shape != predicted.shape or not self._labeled(labels).any():
            raise InputError("A score needs a label for each row, not all of them -1.")
        weights = self._labeled(labels) * np.asarray(1 if sample_weight is None else sample_weight)
        return float(np.average(predicted == labels, weights=weights))

    def _labeled(self, labels: np.ndarray) -> np.ndarray:
        return (labels != UNLABELED) | self._signed

    def _neighbors(self, X: ArrayLike) -> tuple[np.ndarray, np.ndarray]:
        check_is_fitted(self)
        distances, rows = self.index_.search(_vectors(X), self.k, among=self._voters)
        return self._codes[rows], distances


def _vectors(rows: ArrayLike) -> np.ndarray:
    array = np.asarray(rows)
    return flatten(array) if array.ndim == 4 else array
