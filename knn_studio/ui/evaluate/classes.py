"""Which classes are taken for which: the matrix, or a table with the weakest class first."""

import numpy as np
from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QTreeWidgetItem

from knn_studio.ui.context import Context
from knn_studio.ui.evaluate.matrix import Cell, Matrix
from knn_studio.ui.evaluate.state import Evaluating
from knn_studio.ui.theme import class_color
from knn_studio.ui.widgets.controls import Switch
from knn_studio.ui.widgets.layouts import Card, column, row, stack
from knn_studio.ui.widgets.table import Table
from knn_studio.ui.widgets.text import label, percent

MIDDLE = Qt.TextElideMode.ElideMiddle


class ClassCard(Card):
    picked = Signal(object)

    def __init__(self, context: Context, state: Evaluating) -> None:
        super().__init__()
        self._studio, self._state = context.studio, state
        self._cells: list[Cell] = []
        self.matrix = Matrix()
        self.table = Table("Classes", ("Class", "Images", "Precision", "Recall", "Taken for"))
        self.mode = Switch(
            {"worst": "Most confused", "all": "All", "table": "Table"}, "How to show"
        )
        self._pages = stack(self.matrix, self.table)
        header = row(label("Confusion", "heading"), ..., self.mode)
        self.setLayout(column(header, (self._pages, 1), gap=0, margin=(12, 8, 12, 6)))
        self.mode.chosen.connect(self._refresh)
        self.matrix.picked.connect(self.picked)
        self.table.itemClicked.connect(self._pick_row)
        self.table.itemActivated.connect(self._pick_row)
        state.changed.connect(self._refresh)

    def _pick_row(self, line: QTreeWidgetItem) -> None:
        self.matrix.current = self._cells[self.table.indexOfTopLevelItem(line)]
        self.picked.emit(self.matrix.current)

    def _refresh(self) -> None:
        scores, dataset = self._state.confusion(), self._studio.dataset
        names = dataset.classes if dataset else []
        many = len(names) > self.matrix.room
        self.mode.buttons["worst"].setText("Most confused" if many else "Matrix")
        self.mode.buttons["all"].setVisible(many or self.mode.value == "all")
        self.matrix.worst_only = self.mode.value == "worst"
        self.matrix.show_scores(scores, names)
        self._pages.setCurrentIndex(int(self.mode.value == "table"))
        rows, self._cells = [], []
        if scores and self.mode.value == "table":
            precision, recall = scores.precision, scores.recall
            mistakes = scores.counts - np.diag(scores.counts.diagonal())
            for each in np.argsort(recall, kind="stable").tolist():
                other = int(mistakes[each].argmax()) if mistakes[each].any() else each
                ratios = percent(precision[each]), percent(recall[each])
                taken = (
                    ""
                    if other == each
                    else self.fontMetrics().elidedText(names[other], MIDDLE, 120)
                )
                size = f"{scores.counts[each].sum():,}"
                rows.append((class_color(each), (names[each], size, *ratios, taken)))
                self._cells.append((each, other))
        self.table.set_rows(rows)
