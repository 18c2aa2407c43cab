"""Gets the dataset's vectors under a feature set, asking first if that is slow. No widgets."""

from collections.abc import Callable
from functools import partial

from PySide6.QtCore import QObject, Signal

from knn_studio.storage.dataset import Dataset
from knn_studio.ui.jobs import Job
from knn_studio.ui.state import Studio
from knn_studio.ui.widgets.text import counted, duration, megabytes
from knn_studio.workflows.features.base import Embedding, Features, Plan
from knn_studio.workflows.features.catalog import find_features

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
        studio.dataset_changed.connect(self._start_over)

    def use(self, name: str) -> None:
        """Switch to a feature set, once its vectors are there."""
        self.request(name, self._studio.set_embedding)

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

        self.job.start(lambda: (features := find_features(name), features.plan(dataset)), decide)

    def _embed(self, features: Features, dataset: Dataset, then: Then) -> None:
        def keep(embedding: Embedding) -> None:
            self._studio.embeddings[features.name] = embedding
            then(embedding)

        self.job.start(lambda: features.embed(dataset), keep)

    def _start_over(self) -> None:
        self.job.cancel()
        self.withdrawn.emit()
        studio = self._studio
        assert studio.dataset
        if (last := studio.settings.read(studio.dataset_key("features"), "")) not in ("", "pixels"):
            self.use(last)
        elif not last and studio.dataset.resized and studio.dataset.files:
            reason = (
                "Pixels match photos by color. A pretrained network finds the same kind of thing."
            )
            self.request(FOR_PHOTOS, studio.set_embedding, reason)


def _cost(plan: Plan) -> str:
    download = f"a download of {megabytes(plan.download)} and " if plan.download else ""
    return f"{download}{duration(plan.seconds)} for {counted(plan.images, 'image')}"
