"""From an image to its nearest training images and their vote."""

import threading
from copy import copy
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from knn_studio.model.edits import NO_EDITS, Edits
from knn_studio.model.errors import InputError
from knn_studio.model.metrics import Metric
from knn_studio.model.pixels import flatten
from knn_studio.model.votes import UNLABELED, Tally, Weighting, tally
from knn_studio.storage.dataset import Dataset
from knn_studio.storage.images import Source, read_fitted, read_preview
from knn_studio.workflows.features.base import Embedding
from knn_studio.workflows.features.pixels import PIXELS

if TYPE_CHECKING:
    from knn_studio.model.search import NeighborIndex

PREVIEW_SIDE = 512
DEFAULT_K = 5
KEPT_BYTES = 3 * 10**6


def source_name(source: Source) -> str:
    return source.name if isinstance(source, Path) else "Your image"


@dataclass(frozen=True, eq=False)
class Query:
    """An image to search with: an item of the dataset, or a file or bytes from outside it."""

    dataset: Dataset
    source: int | Source

    @classmethod
    def of(cls, dataset: Dataset, source: int | Source) -> "Query":
        """A query that knows the dataset's own files as items, so that they are left out."""
        item = dataset.find(source) if isinstance(source, Path) else None
        return cls(dataset, source if item is None else item)

    def under(self, dataset: Dataset) -> "Query":
        """The same image in the same dataset after an edit, with all that was read of it."""
        query = copy(self)
        vars(query)["dataset"] = dataset
        return self if dataset is self.dataset else query

    @property
    def item(self) -> int | None:
        return self.source if isinstance(self.source, int) else None

    @property
    def name(self) -> str:
        if isinstance(self.source, int):
            return self.dataset.items.names[self.source]
        return source_name(self.source)

    @property
    def label(self) -> int:
        return UNLABELED if self.item is None else int(self.dataset.items.labels[self.item])

    @property
    def in_training(self) -> bool:
        return self.item is not None and self.item < self.dataset.train_count

    @cached_property
    def picture(self) -> np.ndarray:
        """The (h, w, c) image to show, and to edit."""
        if isinstance(self.source, int):
            return self.dataset.preview(self.source, PREVIEW_SIDE)
        return read_preview(self.source, PREVIEW_SIDE)

    @cached_property
    def content(self) -> Source:
        """An outside image. A small file is kept, as a browser deletes the one it hands over."""
        assert not isinstance(self.source, int)
        _ = self.picture  # A bad file fails here, under its name.
        if isinstance(self.source, Path) and self.source.stat().st_size < KEPT_BYTES:
            return self.source.read_bytes()
        return self.source

    @property
    def original(self) -> Source | np.ndarray:
        """The image at its best, for a model that does its own resizing."""
        return self.dataset.original(self.source) if isinstance(self.source, int) else self.content

    @cached_property
    def pixels(self) -> np.ndarray:
        """The (h, w, c) image at the dataset's working size."""
        if isinstance(self.source, int):
            return self.dataset.items.images[self.source]
        return read_fitted(self.content, self.dataset.shape)

    def edited(self, edits: Edits) -> tuple[np.ndarray, np.ndarray]:
        """The picture with all edits but the crop, and the working-size pixels with all of them."""
        if edits == NO_EDITS:
            return self.picture, self.pixels
        picture = edits.retouch(self.picture)
        return picture, read_fitted(edits.cropped(picture), self.dataset.shape)


@dataclass(frozen=True, eq=False)
class Neighbors:
    """Training images, nearest first. `candidates` marks all that could have been chosen."""

    items: np.ndarray
    distances: np.ndarray
    labels: np.ndarray
    candidates: np.ndarray

    def __len__(self) -> int:
        return len(self.items)

    def vote(self, k: int, weighting: Weighting) -> Tally:
        return tally(self.labels[:k], self.distances[:k], weighting)


@dataclass(frozen=True, eq=False)
class Space:
    """A dataset's training images under one feature set and one distance."""

    embedding: Embedding
    metric: Metric
    # `replace` hands these on, so a space with edited labels shares its index.
    _built: list["NeighborIndex"] = field(default_factory=list)
    _building: threading.Lock = field(default_factory=threading.Lock)

    @property
    def dataset(self) -> Dataset:
        return self.embedding.dataset

    @property
    def index(self) -> "NeighborIndex":
        """Built on first use, once, whichever threads ask."""
        from knn_studio.model.search import NeighborIndex  # Loads Numba.

        with self._building:
            if not self._built:
                vectors = self.embedding.vectors[: self.dataset.train_count]
                self._built.append(NeighborIndex(vectors, self.metric))
        return self._built[0]

    def vector(self, query: Query, edits: Edits = NO_EDITS) -> np.ndarray:
        if edits != NO_EDITS:
            return self.embedding.encode(edits.cropped(edits.retouch(query.picture)))
        if isinstance(query.source, int):
            return self.embedding.vectors[query.source]
        if self.embedding.features is PIXELS:
            return flatten(query.pixels)  # Which spares decoding the file again.
        return self.embedding.encode(query.content)

    def candidates(self, query: Query, voters_only: bool = True) -> np.ndarray:
        """The (n,) mask of possible neighbors: not the query, and labeled if any other is."""
        others = self.dataset.included[: self.dataset.train_count].copy()
        if query.in_training:
            others[query.item] = False
        voters = others & (self.dataset.train.labels != UNLABELED)
        return voters if voters_only and voters.any() else others

    def nearest(self, vector: np.ndarray, count: int, candidates: np.ndarray) -> Neighbors:
        """Up to `count` of the candidates that are nearest to a vector."""
        distances, items = np.empty((1, 0)), np.empty((1, 0), np.int64)
        if count := min(count, int(candidates.sum())):
            distances, items = self.index.search(vector[None], count, among=candidates)
        return Neighbors(items[0], distances[0], self.dataset.train.labels[items[0]], candidates)

    def classify(self, query: Query, k: int | None = None) -> Neighbors:
        """Exactly the k voters of a query; without a k, up to DEFAULT_K of them."""
        candidates = self.candidates(query)
        if k is not None:
            check_k(k, int(candidates.sum()))
        return self.nearest(self.vector(query), k or DEFAULT_K, candidates)

    def distances(self, vector: np.ndarray, candidates: np.ndarray, most: int) -> np.ndarray:
        """The distance to every candidate, or to a random sample of about `most` of them."""
        if (count := np.count_nonzero(candidates)) > most:
            candidates = candidates & (
                np.random.default_rng(0).random(len(candidates)) < most / count
            )
        return self.index.distances(vector, among=candidates)


def check_k(k: int, neighbors: int) -> None:
    if not isinstance(k, int | np.integer) or not 1 <= k <= neighbors:
        raise InputError(f"k is {k}, but must be from 1 to the {neighbors:,} possible neighbors.")
