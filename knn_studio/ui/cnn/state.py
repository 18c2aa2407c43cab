"""The training run and the trained network. No widgets."""

from pathlib import Path

from PySide6.QtCore import QObject, Signal

from knn_studio.model.cnn.recipe import Recipe
from knn_studio.model.steps import Progress
from knn_studio.ui.context import Context
from knn_studio.ui.widgets.saving import keep_model
from knn_studio.workflows.cnn import Snapshot, TrainedCNN, Training, load_cnn
from knn_studio.workflows.features.trained import TrainedFeatures

SUFFIX = ".safetensors"


class Learning(QObject):
    """A run is paused while `training` is set and `job` is idle."""

    changed = Signal()
    model_changed = Signal()

    def __init__(self, parent: QObject, context: Context) -> None:
        super().__init__(parent)
        self._context = context
        self.training: Training | None = None
        self.progress: Progress | None = None
        self.snapshot: Snapshot | None = None
        self.model: TrainedCNN | None = None
        self.origin = ""  # What the network that is shown was trained on, or loaded from.
        self.finishing, self._count = False, 0
        self.job, self._loading = context.job(self), context.job(self)
        self.job.progressed.connect(self._advance)
        self.job.failed.connect(self._abandon)
        self.job.busy_changed.connect(self.changed)

    def start(self, recipe: Recipe) -> None:
        if dataset := self._context.studio.dataset:
            self.job.start(lambda: Training(dataset, recipe), self._begin)

    def _begin(self, training: Training) -> None:
        self.training, self.snapshot, self.progress = training, None, None
        self.origin = f"Training on {training.dataset.name}"
        self.resume()

    def resume(self) -> None:
        assert self.training
        self.job.start(self.training.run, lambda _: self.stop())

    def stop(self) -> None:
        """End the run where it is, and keep the network."""
        assert self.training
        self.finishing = True
        self.job.start(self.training.finish, self._keep)
        self.changed.emit()

    def load(self, path: Path) -> None:
        def adopt(model: TrainedCNN) -> None:
            self.snapshot, self.origin = None, f"Loaded from {path.name}"
            self._adopt(model)

        self._loading.start(lambda: load_cnn(path), adopt)

    def search_with_it(self) -> None:
        """Make the network the features of every view."""
        assert self.model
        name = f"Your CNN {self._count}"
        self._context.featuring.adopt(TrainedFeatures(self.model, name, name))
        self._context.view_wanted.emit("Explore", None)

    def _advance(self, now: Progress) -> None:
        self.progress, self.snapshot = now, now.partial or self.snapshot
        self.changed.emit()

    def _abandon(self) -> None:
        self.training, self.progress, self.finishing = None, None, False
        self.changed.emit()

    def _keep(self, model: TrainedCNN) -> None:
        assert self.training
        self.origin = f"Trained on {self.training.dataset.name}"
        keep_model(self._context, self, SUFFIX, model.save)
        self._adopt(model)

    def _adopt(self, model: TrainedCNN) -> None:
        self.model, self._count = model, self._count + 1
        self._abandon()
        self.model_changed.emit()
