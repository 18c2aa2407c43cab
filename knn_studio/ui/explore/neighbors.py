"""The k nearest neighbors, and the next few in line."""

from PySide6.QtGui import QResizeEvent
from PySide6.QtWidgets import QWidget

from knn_studio.model.votes import UNLABELED
from knn_studio.ui.context import Context
from knn_studio.ui.widgets.controls import button
from knn_studio.ui.widgets.grid import Tile
from knn_studio.ui.widgets.layouts import column, row
from knn_studio.ui.widgets.text import Elided, counted, label, number

FEWEST_DIMMED = 2


class NeighborList(QWidget):
    def __init__(self, context: Context) -> None:
        super().__init__()
        self._studio, self._querying = context.studio, context.querying
        self.heading = label(role="heading")
        self.grid = context.grid("Nearest neighbors", self._tile, captions=True)
        self.unlabeled = button(
            "Include unlabeled",
            lambda: self._querying.set_voters_only(not self.unlabeled.isChecked()),
            "link",
            "Search all training images for similar ones. Unlabeled images cannot vote.",
        )
        self.unlabeled.setCheckable(True)
        self.unlabeled.hide()
        self._hint = Elided(role="caption")
        header = row(self.heading, self.unlabeled, ..., self._hint, margin=(3, 0, 13, 0))
        self.setLayout(column(header, (self.grid, 1), gap=6))
        self.grid.activated.connect(lambda rank: self._querying.ask(self._tile(rank).item))
        self._studio.vote_changed.connect(self._refresh)
        self._studio.dataset_changed.connect(self._offer_unlabeled)
        self._querying.answer_changed.connect(self._refresh)

    def _offer_unlabeled(self) -> None:
        assert self._studio.dataset
        unlabeled = self._studio.dataset.train.labels == UNLABELED
        self.unlabeled.setVisible(bool(unlabeled.any() and not unlabeled.all()))
        self.unlabeled.setChecked(False)

    def _refresh(self) -> None:
        answer, k = self._querying.answer, self._studio.k
        found = len(answer.neighbors) if answer else 0
        self.grid.set_side(self.grid.side_to_fit(max(k + FEWEST_DIMMED, 10), 64, 140))
        rows = -(-max(k + FEWEST_DIMMED, 10) // self.grid.columns)
        self.grid.set_count(min(rows * self.grid.columns, found))
        self.heading.setText(counted(k, "nearest neighbor") if found else "Nearest neighbors")
        self._hint.setText("dimmed: next in line, not voting" if found > k else "")

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._refresh()

    def _tile(self, rank: int) -> Tile:
        answer = self._querying.answer
        assert answer
        dataset, near = answer.space.dataset, answer.neighbors
        item, given, far = int(near.items[rank]), int(near.labels[rank]), near.distances[rank]
        name = dataset.items.names[item]
        title = dataset.class_name(given) if given != UNLABELED else name.rpartition("/")[2]
        tip = (title, name, f"Distance {far:,.6g}", "Double-click to query with it.")
        return Tile(item, given, tip, str(rank + 1), title, number(far), rank >= self._studio.k)
