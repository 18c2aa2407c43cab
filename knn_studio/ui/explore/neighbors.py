"""The k nearest neighbors, and the next few in line."""

import numpy as np
from PySide6.QtGui import QResizeEvent
from PySide6.QtWidgets import QWidget

from knn_studio.model.votes import UNLABELED
from knn_studio.ui.context import Context
from knn_studio.ui.widgets.controls import toggle
from knn_studio.ui.widgets.layouts import column, row
from knn_studio.ui.widgets.text import Elided
from knn_studio.ui.widgets.tiles import Tile, neighbor_tile
from knn_studio.workflows.query import Neighbors
from knn_studio.workflows.wording import counted

FEWEST_DIMMED, FEWEST_TILES = 1, 10
# When two lists are compared, their tiles have one size, so that the ranks line up.
PAIRED_SIDE = 84


class NeighborRow(QWidget):
    """A heading and a grid of neighbors that follow k."""

    def __init__(self, context: Context, name: str) -> None:
        super().__init__()
        self._studio, self._querying = context.studio, context.querying
        self._near: Neighbors | None = None
        self.paired = False
        self.heading, self._hint = Elided(role="heading"), Elided(role="caption")
        self.grid = context.grid(name, self._tile, captions=True)
        self.header = row(self.heading, self._hint, ..., gap=10, margin=(3, 0, 13, 0))
        self.setLayout(column(self.header, (self.grid, 1), gap=6))
        self.grid.activated.connect(lambda rank: self._querying.ask(self._tile(rank).source))
        self._studio.vote_changed.connect(self._refresh)

    def show_neighbors(self, near: Neighbors | None) -> None:
        self._near = near
        self._refresh()

    def describe(self, near: Neighbors, k: int) -> tuple[str, str]:
        """The heading, and a hint beside it."""
        raise NotImplementedError

    def _refresh(self) -> None:
        near, k = self._near, self._studio.k
        count = max(k + FEWEST_DIMMED, FEWEST_TILES)
        self.grid.set_side(PAIRED_SIDE if self.paired else self.grid.side_to_fit(count, 64, 140))
        rows = -(-count // self.grid.columns)
        self.grid.set_count(min(rows * self.grid.columns, len(near or ())))
        heading, hint = self.describe(near, k) if near else ("", "")
        self.heading.setText(heading)
        self._hint.setText(hint)

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._refresh()

    def _tile(self, rank: int) -> Tile:
        assert self._near and self._studio.dataset
        return neighbor_tile(self._studio.dataset, self._near, rank, self._studio.k)


class NeighborList(NeighborRow):
    def __init__(self, context: Context) -> None:
        super().__init__(context, "Nearest neighbors")
        self.unlabeled = toggle(
            "Include unlabeled", "Search all training images. Unlabeled ones cannot vote.", "link"
        )
        self.compare = toggle("Compare", "Show the neighbors under other features too.", "link")
        self.unlabeled.hide()
        self.header.addWidget(self.unlabeled)
        self.header.addWidget(self.compare)
        self.compare.toggled.connect(self._pair)
        self.unlabeled.clicked.connect(lambda on: self._querying.set_voters_only(not on))
        self._studio.dataset_changed.connect(self._offer_unlabeled)
        self._studio.labels_changed.connect(self._offer_unlabeled)
        self._querying.answer_changed.connect(self._show_answer)

    def _pair(self, paired: bool) -> None:
        self.paired = paired
        self._show_answer()

    def _show_answer(self) -> None:
        answer = self._querying.answer
        self.show_neighbors(answer.neighbors if answer else None)

    def describe(self, near: Neighbors, k: int) -> tuple[str, str]:
        if self.paired and self._studio.dataset and self._studio.embedding:
            vote = near.vote(k, self._studio.weighting)
            verdict = f" says {self._studio.dataset.class_name(vote.winner)}" if vote else ""
            return self._studio.embedding.features.title + verdict, ""
        hint = "dimmed: next in line, not voting" if len(near) > k else ""
        return counted(k, "nearest neighbor"), hint

    def _offer_unlabeled(self) -> None:
        dataset = self._studio.dataset
        assert dataset
        labeled = np.count_nonzero(dataset.train.labels != UNLABELED)
        self.unlabeled.setVisible(
            bool(0 < labeled < np.count_nonzero(dataset.included[: dataset.train_count]))
        )
        self.unlabeled.setChecked(not self._querying.voters_only)
