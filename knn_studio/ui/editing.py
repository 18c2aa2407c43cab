"""Keep, exclude and relabel, with undo and redo. Each edit is saved before it is shown."""

from collections.abc import Iterable, Mapping
from typing import Protocol

from PySide6.QtCore import QObject, Signal

from knn_studio.model.errors import InputError
from knn_studio.storage.decisions import Changes, Decision
from knn_studio.ui.state import Studio
from knn_studio.workflows.wording import counted


class Editable(Protocol):
    """The open dataset, or a folder of new images."""

    decisions: dict[int, Decision]

    def decide(self, changes: Changes) -> None: ...


Edit = tuple[Editable, Changes]


class Editing(QObject):
    told = Signal(object)

    def __init__(self, parent: QObject, studio: Studio) -> None:
        super().__init__(parent)
        self._studio = studio
        self._undo: list[Edit] = []
        self._redo: list[Edit] = []
        studio.dataset_changed.connect(self._forget)

    def keep(self, images: Editable, items: Iterable[int]) -> None:
        """Mark as reviewed. An excluded image comes back."""
        self._edit("Kept", images, {item: Decision(_label(images, item)) for item in items})

    def exclude(self, images: Editable, items: Iterable[int]) -> None:
        changes = {item: Decision(_label(images, item), excluded=True) for item in items}
        self._edit("Excluded", images, changes)

    def relabel(self, images: Editable, classes: Mapping[int, str]) -> None:
        self._edit("Labeled", images, {item: Decision(name) for item, name in classes.items()})

    def restore(self, images: Editable, items: Iterable[int]) -> None:
        """Forget the decisions, so that the images are as they were read."""
        self._edit("Restored", images, dict.fromkeys(items))

    def undo(self) -> None:
        if self._undo and self._apply("Undid the edit of", *self._undo[-1], self._redo):
            self._undo.pop()

    def redo(self) -> None:
        if self._redo and self._apply("Redid the edit of", *self._redo[-1], self._undo):
            self._redo.pop()

    def _edit(self, verb: str, images: Editable, changes: Changes) -> None:
        if not changes:
            self.told.emit("Nothing to do: first select images of the dataset.")
        elif self._apply(verb, images, changes, self._undo):
            self._redo.clear()

    def _apply(self, verb: str, images: Editable, changes: Changes, way_back: list[Edit]) -> bool:
        before = {item: images.decisions.get(item) for item in changes}
        try:
            images.decide(changes)
        except InputError as error:
            self._studio.failed.emit(str(error))
            return False
        way_back.append((images, before))
        self.told.emit(f"{verb} {counted(len(changes), 'image')}. Your files are not changed.")
        return True

    def _forget(self) -> None:
        self._undo, self._redo = [], []


def _label(images: Editable, item: int) -> str | None:
    return images.decisions.get(item, Decision()).label
