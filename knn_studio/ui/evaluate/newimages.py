"""A folder of images to label, and what the user has decided about them. No widgets."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from knn_studio.model.steps import Steps
from knn_studio.storage.dataset import Dataset
from knn_studio.storage.decisions import Changes, Decision, merged, read_decisions, write_decisions
from knn_studio.storage.images import Source, to_png
from knn_studio.storage.opening import load_dataset


@dataclass(eq=False)
class NewImages:
    """The `decisions` are stored as edits of that folder. `changed` is called after each."""

    images: Dataset
    decisions: dict[int, Decision]
    changed: Callable[[], object]

    @classmethod
    def read(cls, folder: Path, changed: Callable[[], object]) -> Steps["NewImages"]:
        images = yield from load_dataset(folder, edits=False)
        return cls(images, read_decisions(images), changed)

    def decide(self, changes: Changes) -> None:
        write_decisions(self.images, changes)
        self.decisions = merged(self.decisions, changes)
        self.changed()

    def source(self, item: int) -> Source:
        original = self.images.original(item)
        return original if isinstance(original, Path) else to_png(original)
