"""Ordering, filtering and counting a dataset's items."""

import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Literal

import numpy as np

from knn_studio.model.parallel import blocks
from knn_studio.model.votes import UNLABELED
from knn_studio.storage.dataset import Dataset

EXCLUDED = -2
ALL = slice(None)


def browsing_order(dataset: Dataset) -> np.ndarray:
    """All items. Folders list one class after another, so their classes are dealt out in rounds."""
    labels = dataset.items.labels
    if not dataset.files:
        return np.arange(len(labels))
    by_class = np.argsort(labels, kind="stable")
    rounds = np.arange(len(labels)) - np.searchsorted(labels[by_class], labels[by_class])
    return by_class[np.argsort(rounds + np.random.default_rng(0).random(len(labels)))]


@dataclass(frozen=True, eq=False)
class Names:
    """A dataset's names, made quick to search on first use."""

    names: Sequence[str]

    @cached_property
    def _folded(self) -> list[np.ndarray]:
        """In parts, since making one array of a million names would hold up the window."""
        parts = blocks(len(self.names), 20_000)
        return [np.array([_folded(name) for name in self.names[part]]) for part in parts]

    def containing(self, text: str) -> np.ndarray:
        return np.concatenate([np.strings.find(part, _folded(text)) >= 0 for part in self._folded])


def matching(
    dataset: Dataset, names: Names, split: Literal["all", "train", "test"], text: str
) -> np.ndarray:
    """The mask of the items of a split that have `text` in their name or their class's name."""
    keep = np.ones(len(dataset.items), bool)
    if text := text.strip():
        classes = [
            label for label, name in enumerate(dataset.classes) if _folded(text) in _folded(name)
        ]
        keep = names.containing(text) | np.isin(dataset.items.labels, classes)
    keep[: dataset.train_count] &= split != "test"
    keep[dataset.train_count :] &= split != "train"
    return keep


def _folded(text: str) -> bytes:
    """macOS stores accents apart from their letters, and keyboards type them joined."""
    return unicodedata.normalize("NFC", text).casefold().encode(errors="surrogatepass")


def groups(dataset: Dataset) -> np.ndarray:
    """Each item's label, or EXCLUDED."""
    return np.where(dataset.included, dataset.items.labels, EXCLUDED)


def group_counts(dataset: Dataset, among: np.ndarray | slice = ALL) -> dict[int, int]:
    """How many items, or how many of a mask, are in each class, unlabeled and excluded."""
    sizes = np.bincount(groups(dataset)[among] - EXCLUDED, minlength=len(dataset.classes) + 2)
    excluded, unlabeled, *counts = sizes.tolist()
    return dict(enumerate(counts)) | {UNLABELED: unlabeled, EXCLUDED: excluded}
