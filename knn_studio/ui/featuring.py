"""Gets the dataset's vectors under a feature set, asking first if that is slow. No widgets."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path

from PySide6.QtCore import QObject, Signal

from knn_studio.storage.dataset import Dataset
from knn_studio.ui.jobs import Job
from knn_studio.ui.state import Studio
from knn_studio.workflows.features.base import Embedding, Features, Plan
from knn_studio.workflows.features.catalog import BUILT_IN, find_features
from knn_studio.workflows.wording import duration, megabytes

QUICK_SECONDS = 4
FOR_PHOTOS = "resnet18"
Then = Callable[[Embedding], object]


class Featuring(QObject):
    offered = Signal(str, str, object)  # What it takes, the button's text, and what it does.
    withdrawn = Signal()

    def __init__(self, parent: QObject, studio: Studio) -> None:
        super().__init__(parent)
        self._studio = studio
        self.job = Job(self)
        self.job.failed.connect(studio.failed)
        studio.dataset_changed.connect(self.job.cancel)
        studio.dataset_changed.connect(self.withdrawn)

    def use(self, wanted: str) -> None:
        """Switch to a feature set, once its vectors are there."""
        self.request(wanted, self._studio.set_embedding)

    def adopt(self, features: Features) -> None:
        """Switch to features that the user has made, without asking about the wait."""
        self.withdrawn.emit()
        if features.name in self._studio.embeddings:
            self.use(features.name)
        elif self._studio.dataset:
            self._embed(features, self._studio.dataset, self._studio.set_embedding)

    def request(self, name: str, then: Then, reason: str = "") -> None:
        """Call `then` with the vectors. With a `reason`, ask before computing any."""
        self.withdrawn.emit()
        if not (dataset := self._studio.dataset):
            return
        if name in self._studio.embeddings:
            self.job.cancel()
            then(self._studio.embeddings[name])
            return

        def decide(found: tuple[Features, Plan]) -> None:
            features, plan = found
            start = partial(self._embed, features, dataset, then)
            if plan.download or plan.seconds > (0 if reason else QUICK_SECONDS):
                message = f"{reason} {features.title} needs {_cost(plan)}.".strip()
                self.offered.emit(message, f"Use {features.title}", start)
            else:
                start()

        def find() -> tuple[Features, Plan]:
            features = find_features(name)
            return features, features.plan(dataset)

        self.job.start(find, decide)

    def _embed(self, features: Features, dataset: Dataset, then: Then) -> None:
        def keep(embedding: Embedding) -> None:
            # The labels may have been edited meanwhile.
            embedding = replace(embedding, dataset=self._studio.dataset or dataset)
            then(self._studio.embeddings.setdefault(features.name, embedding))

        self.job.start(lambda: features.embed(dataset), keep)

    def resume(self) -> None:
        """Return to a dataset's last features, or offer better ones for photos."""
        studio = self._studio
        assert studio.dataset
        last = studio.settings.read(studio.dataset_key("features"), "")
        if last in BUILT_IN or (last and Path(last).exists()):
            self.use(last)
        elif studio.dataset.has_photos:
            reason = (
                "Pixels match photos by color. A pretrained network finds the same kind of thing."
            )
            self.request(FOR_PHOTOS, studio.set_embedding, reason)


def _cost(plan: Plan) -> str:
    download = f"a download of {megabytes(plan.download)} and " if plan.download else ""
    return f"{download}{duration(plan.seconds)}"
