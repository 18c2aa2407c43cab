"""Ordering, filtering and counting a dataset's items."""

import unicodedata
from typing import Literal

import numpy as np

from knn_studio.storage.dataset import Dataset


def browsing_order(dataset: Dataset) -> np.ndarray:
    """All items. Folders list one class after another, so their classes are dealt out in rounds."""
    labels = dataset.items.labels
    if not dataset.files:
        return np.arange(len(labels))
    by_class = np.argsort(labels, kind="stable")
    rounds = np.arange(len(labels)) - np.searchsorted(labels[by_class], labels[by_class])
    return by_class[np.argsort(rounds + np.random.default_rng(0).random(len(labels)))]


def matching(dataset: Dataset, split: Literal["all", "train", "test"], text: str) -> np.ndarray:
    """The mask of the items of a split that have `text` in their name or their class's name."""
    keep = np.ones(len(dataset.items), bool)
    if text := _folded(text.strip()):
        classes = [label for label, name in enumerate(dataset.classes) if text in _folded(name)]
        keep = np.array([text in _folded(name) for name in dataset.items.names])
        keep |= np.isin(dataset.items.labels, classes)
    keep[: dataset.train_count] &= split != "test"
    keep[dataset.train_count :] &= split != "train"
    return keep


def _folded(text: str) -> str:
    """macOS stores accents apart from their letters, and keyboards type them joined."""
    return unicodedata.normalize("NFC", text).casefold()


def class_counts(dataset: Dataset, among: np.ndarray | None = None) -> dict[int, int]:
    """How many items, or how many of a mask, have each label; -1 comes last."""
    labels = dataset.items.labels if among is None else dataset.items.labels[among]
    unlabeled, *counts = np.bincount(labels + 1, minlength=len(dataset.classes) + 1).tolist()
    return dict(enumerate(counts)) | {-1: unlabeled}
