"""Keep, exclude and relabel, with undo and redo. Each edit is saved before it is shown."""

from collections.abc import Iterable, Mapping

from PySide6.QtCore import QObject, Signal

from knn_studio.model.errors import InputError
from knn_studio.storage.decisions import Decision
from knn_studio.ui.state import Studio
from knn_studio.workflows.wording import counted

Changes = Mapping[int, Decision | None]


class Editing(QObject):
    told = Signal(object)

    def __init__(self, parent: QObject, studio: Studio) -> None:
        super().__init__(parent)
        self._studio = studio
        self._undo: list[Changes] = []
        self._redo: list[Changes] = []
        studio.dataset_changed.connect(self._forget)

    def keep(self, items: Iterable[int]) -> None:
        """Mark as reviewed. An excluded image comes back."""
        self._edit("Kept", {item: Decision(self._label(item)) for item in items})

    def exclude(self, items: Iterable[int]) -> None:
        self._edit("Excluded", {item: Decision(self._label(item), True) for item in items})

    def relabel(self, classes: Mapping[int, str]) -> None:
        self._edit("Labeled", {item: Decision(name) for item, name in classes.items()})

    def restore(self, items: Iterable[int]) -> None:
        """Forget the decisions, so that the images are as they were read."""
        self._edit("Restored", dict.fromkeys(items))

    def undo(self) -> None:
        if self._undo and self._apply("Undid the edit of", self._undo[-1], self._redo):
            self._undo.pop()

    def redo(self) -> None:
        if self._redo and self._apply("Redid the edit of", self._redo[-1], self._undo):
            self._redo.pop()

    def _label(self, item: int) -> str | None:
        return self._studio.decisions.get(item, Decision()).label

    def _edit(self, verb: str, changes: Changes) -> None:
        if not changes:
            self.told.emit("Nothing to do: first select images of the dataset.")
        elif self._apply(verb, changes, self._undo):
            self._redo.clear()

    def _apply(self, verb: str, changes: Changes, way_back: list[Changes]) -> bool:
        before = {item: self._studio.decisions.get(item) for item in changes}
        try:
            self._studio.decide(changes)
        except InputError as error:
            self._studio.failed.emit(str(error))
            return False
        way_back.append(before)
        self.told.emit(f"{verb} {counted(len(changes), 'image')}. Your files are not changed.")
        return True

    def _forget(self) -> None:
        self._undo, self._redo = [], []
