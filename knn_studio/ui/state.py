"""What the views share: the dataset and how neighbors are found and counted. No widgets."""

import os
from dataclasses import replace
from pathlib import Path

from PySide6.QtCore import QObject, Signal
from xxhash import xxh3_64_hexdigest

from knn_studio.model.metrics import METRICS, Metric
from knn_studio.model.steps import Steps
from knn_studio.model.votes import WEIGHTINGS, Weighting
from knn_studio.storage.dataset import Dataset
from knn_studio.storage.decisions import (
    Changes,
    Decision,
    decided,
    merged,
    read_decisions,
    write_decisions,
)
from knn_studio.storage.downloads import download
from knn_studio.storage.opening import load_dataset
from knn_studio.storage.resources import sample_path
from knn_studio.ui.jobs import Job
from knn_studio.ui.settings import Settings
from knn_studio.workflows.features.base import Embedding
from knn_studio.workflows.features.pixels import PIXELS
from knn_studio.workflows.query import Space

MAX_K = 200
SIZES = (0, 8, 16, 32, 48, 64, 96, 128)
KEPT_SPACES = 3
# Above this many images, a job that compares all with all takes a sample until asked for more.
LARGE = 100_000


class Studio(QObject):
    dataset_changed = Signal()
    space_changed = Signal()  # The same dataset under other features or another distance.
    labels_changed = Signal()  # The same images, after an edit.
    vote_changed = Signal()  # k or the weighting.
    failed = Signal(object)

    def __init__(self, parent: QObject, settings: Settings) -> None:
        super().__init__(parent)
        self.settings = settings
        self.original: Dataset | None = None  # As it was read, before the `decisions`.
        self.decisions: dict[int, Decision] = {}
        self.dataset: Dataset | None = None
        self.embedding: Embedding | None = None
        self.embeddings: dict[str, Embedding] = {}  # All that are at hand, by name.
        self.metric: Metric = settings.read("metric", METRICS[0], METRICS)
        self.weighting: Weighting = settings.read("votes", WEIGHTINGS[0], WEIGHTINGS)
        self.k_limit = MAX_K
        self._wanted_k = settings.read("k", 7, range(1, MAX_K + 1))
        self._spaces: dict[tuple[Embedding, Metric], Space] = {}
        self.loading = Job(self)
        self.loading.failed.connect(self.failed)

    @property
    def k(self) -> int:
        return min(self._wanted_k, self.k_limit)

    @property
    def space(self) -> Space:
        assert self.embedding
        return self.space_of(self.embedding, self.metric)

    def space_of(self, embedding: Embedding, metric: Metric | None = None) -> Space:
        """The last few spaces are kept with their indexes: of a large dataset, one fewer."""
        key = (embedding, metric or embedding.features.metric)
        self._spaces[key] = self._spaces.pop(key, Space(*key))
        kept = KEPT_SPACES - (len(embedding.vectors) > LARGE)
        self._spaces = dict(list(self._spaces.items())[-kept:])
        return self._spaces[key]

    def dataset_key(self, setting: str, path: Path | None = None) -> str:
        """The key of a setting that each dataset has for itself."""
        path = path or (self.dataset.path if self.dataset else Path())
        return f"datasets/{xxh3_64_hexdigest(os.fsencode(path.absolute()))}/{setting}"

    @property
    def size(self) -> int:
        """The working size that the user chose for the dataset, or 0."""
        return self.settings.read(self.dataset_key("size"), 0, SIZES)

    def open(self, path: Path, size: int | None = None) -> None:
        """Open a dataset, by default at its last size. The current one stays until that is done."""
        side = (
            self.settings.read(self.dataset_key("size", path), 0, SIZES) if size is None else size
        )

        def load() -> Steps[tuple[Dataset, dict[int, Decision]]]:
            dataset = yield from load_dataset(path, side or None, edits=False)
            return dataset, read_decisions(dataset)

        self.loading.start(load, lambda found: self._adopt(found[0], found[1], side))

    def download(self, name: str) -> None:
        self.loading.start(lambda: download(name), self.open)

    def _adopt(self, original: Dataset, decisions: dict[int, Decision], size: int) -> None:
        self.original, self.decisions, dataset = original, decisions, decided(original, decisions)
        if self.embedding and self.embedding.features is not PIXELS:
            self.metric = PIXELS.metric
        self.dataset, self.embedding, self._spaces = dataset, PIXELS.of(dataset), {}
        self.embeddings = {PIXELS.name: self.embedding}
        self.settings.setValue(self.dataset_key("size"), size)
        if dataset.path != sample_path():
            self.settings.remember(dataset.path)
        self.dataset_changed.emit()
        self.limit_k(dataset.train_count)

    def decide(self, changes: Changes) -> None:
        """Save decisions about items, then show them. If they cannot be saved, this raises."""
        assert self.original and self.embedding
        write_decisions(self.original, changes)
        self.decisions = merged(self.decisions, changes)
        self.dataset = dataset = decided(self.original, self.decisions)
        edited = {each: replace(each, dataset=dataset) for each in self.embeddings.values()}
        self.embeddings = {each.features.name: each for each in edited.values()}
        self.embedding = edited[self.embedding]
        self._spaces = {
            (edited[embedding], metric): replace(space, embedding=edited[embedding])
            for (embedding, metric), space in self._spaces.items()
            if embedding in edited
        }
        self.labels_changed.emit()

    def set_embedding(self, embedding: Embedding, metric: Metric | None = None) -> None:
        """Search in other features, by default by the distance that suits them."""
        self.settings.setValue(self.dataset_key("features"), embedding.features.name)
        if embedding is not self.embedding or metric not in (None, self.metric):
            self.embedding, self.metric = embedding, metric or embedding.features.metric
            self.space_changed.emit()

    def set_metric(self, metric: Metric) -> None:
        if metric != self.metric:
            self.metric = metric
            if not self.embedding or self.embedding.features is PIXELS:
                self.settings.setValue("metric", metric)
            self.space_changed.emit()

    def set_weighting(self, weighting: Weighting) -> None:
        self.weighting = weighting
        self.settings.setValue("votes", weighting)
        self.vote_changed.emit()

    def set_k(self, k: int) -> None:
        k = min(max(k, 1), self.k_limit)
        if k != self.k:
            self._wanted_k = k
            self.settings.setValue("k", k)
            self.vote_changed.emit()

    def limit_k(self, neighbors: int) -> None:
        """Cap k at the number of possible neighbors. The user's k returns when there are more."""
        limit = min(max(neighbors, 1), MAX_K)
        if limit != self.k_limit:
            self.k_limit = limit
            self.vote_changed.emit()
