"""What the views share: the dataset and how neighbors are found and counted. No widgets."""

from pathlib import Path

from PySide6.QtCore import QObject, Signal

from knn_studio.model.metrics import METRICS, Metric
from knn_studio.model.votes import WEIGHTINGS, Weighting
from knn_studio.storage.dataset import Dataset
from knn_studio.storage.opening import load_dataset
from knn_studio.storage.resources import sample_path
from knn_studio.ui.jobs import Job
from knn_studio.ui.settings import Settings
from knn_studio.workflows.features.pixels import PIXELS
from knn_studio.workflows.query import Space

MAX_K = 200


class Studio(QObject):
    dataset_changed = Signal()
    space_changed = Signal()  # The same dataset under another distance.
    vote_changed = Signal()  # k or the weighting.
    failed = Signal(object)

    def __init__(self, parent: QObject, settings: Settings) -> None:
        super().__init__(parent)
        self.settings = settings
        self.dataset: Dataset | None = None
        self.metric: Metric = settings.read("metric", METRICS[0], METRICS)
        self.weighting: Weighting = settings.read("votes", WEIGHTINGS[0], WEIGHTINGS)
        self.k_limit = MAX_K
        self._wanted_k = settings.read("k", 7, range(1, MAX_K + 1))
        self._spaces: dict[Metric, Space] = {}
        self.loading = Job(self)
        self.loading.failed.connect(self.failed)

    @property
    def k(self) -> int:
        return min(self._wanted_k, self.k_limit)

    @property
    def space(self) -> Space:
        assert self.dataset
        return self._spaces.setdefault(self.metric, Space(PIXELS.of(self.dataset), self.metric))

    def open(self, path: Path) -> None:
        """Open a dataset. The current one stays until the new one is whole."""
        self.loading.start(lambda: load_dataset(path), self._adopt)

    def _adopt(self, dataset: Dataset) -> None:
        self.dataset, self._spaces = dataset, {}
        if dataset.path != sample_path():
            self.settings.remember(dataset.path)
        self.limit_k(dataset.train_count)
        self.dataset_changed.emit()

    def set_metric(self, metric: Metric) -> None:
        if metric != self.metric:
            self.metric = metric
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
