"""The confusion matrix: a row for each true class, and a column for each prediction."""

import numpy as np
from PySide6.QtCore import QEvent, QPointF, QRectF, Qt, Signal
from PySide6.QtGui import QHelpEvent, QKeyEvent, QMouseEvent
from PySide6.QtWidgets import QToolTip

from knn_studio.model.scores import Confusion
from knn_studio.ui.theme import class_color, colors, rgba
from knn_studio.ui.widgets.keys import ARROWS
from knn_studio.ui.widgets.painting import CENTER, RIGHT, Canvas, Painter, to_qimage
from knn_studio.ui.widgets.text import percent, tooltip
from knn_studio.workflows.wording import counted

TOP, BOTTOM, SIDE = 44, 18, 46
# Rows lower than this get no names.
LEGIBLE = 12
Cell = tuple[int, int]


class Matrix(Canvas):
    """With `worst_only`, as many of the most confused classes as can be named."""

    picked = Signal(object)  # (given, predicted)

    def __init__(self) -> None:
        super().__init__()
        self._scores: Confusion | None = None
        self._names: list[str] = []
        self.worst_only = True
        self.current: Cell | None = None
        self.setAccessibleName("Confusion matrix")
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self.setCursor(Qt.CursorShape.PointingHandCursor)

    def show_scores(self, scores: Confusion | None, names: list[str]) -> None:
        self._scores, self._names = scores, names
        self.update()

    @property
    def room(self) -> int:
        return max(2, (self.height() - TOP - BOTTOM) // LEGIBLE)

    @property
    def classes(self) -> list[int]:
        """The classes shown. The worst come in pairs, by how often one is taken for the other."""
        if self._scores is None:
            return []
        counts = self._scores.counts
        if not self.worst_only or len(counts) <= self.room:
            return list(range(len(counts)))
        given, predicted = np.nonzero(counts)
        mistakes = counts[given, predicted] * (given != predicted)
        worst = np.argsort(-mistakes, kind="stable")[: self.room**2]
        pairs = np.column_stack([given[worst], predicted[worst]])
        return list(dict.fromkeys(pairs.ravel().tolist()))[: self.room]

    def _grid(self, count: int) -> QRectF:
        left = self.width() * (0.3 if max(map(len, self._names), default=0) > 14 else 0.2)
        width = min(self.width() - left - SIDE, 110 * count)
        return QRectF(left, TOP, width, min(self.height() - TOP - BOTTOM, 70 * count))

    def _place(self, grid: QRectF, count: int, row: int, column: int) -> QRectF:
        width, height = grid.width() / count, grid.height() / count
        return QRectF(grid.x() + column * width, grid.y() + row * height, width, height)

    def cell_rect(self, cell: Cell) -> QRectF:
        classes = self.classes
        return self._place(self._grid(len(classes)), len(classes), *map(classes.index, cell))

    def _cell_at(self, point: QPointF) -> Cell | None:
        classes = self.classes
        grid = self._grid(len(classes))
        if not (classes and grid.contains(point)):
            return None
        places = (point.y() - grid.y()) / grid.height(), (point.x() - grid.x()) / grid.width()
        given, predicted = (classes[min(int(p * len(classes)), len(classes) - 1)] for p in places)
        return given, predicted

    def draw(self, painter: Painter, area: QRectF) -> None:
        if self._scores is None:
            return
        theme, classes = colors(), self.classes
        count, grid = len(classes), self._grid(len(classes))
        counts = self._scores.counts[np.ix_(classes, classes)]
        sizes = np.maximum(self._scores.counts[classes].sum(axis=1, keepdims=True), 1)
        shades = np.empty((count, count, 4), np.uint8)
        shades[...] = rgba(theme.bad)
        shades[np.diag_indices(count)] = rgba(theme.accent)
        shades[..., 3] = (counts > 0) * (200 * np.sqrt(counts / sizes)).clip(
            90 if count > self.room else 0
        )
        painter.box(grid, theme.page)
        painter.drawImage(grid, to_qimage(shades))
        first = self._place(grid, count, 0, 0)
        if first.height() >= LEGIBLE:
            self._label(painter, grid, classes)
            for (row, column), value in np.ndenumerate(counts):
                if value and first.width() > 6.5 * len(str(value)):
                    cell = self._place(grid, count, row, column)
                    painter.text(
                        cell, str(value), align=CENTER, size=10 if first.height() < 24 else 12
                    )
        else:
            painter.text(
                QRectF(grid.x(), 20, grid.width(), 20),
                "Point at a cell for its classes.",
                theme.muted,
            )
        painter.text(QRectF(0, TOP - 32, grid.x() - 4, 14), "predicted →", theme.muted, RIGHT, 10)
        painter.text(QRectF(0, TOP - 17, grid.x() - 4, 14), "true ↓", theme.muted, RIGHT, 10)
        if self.current and set(self.current) <= set(classes):
            painter.outline(
                self.cell_rect(self.current), theme.accent if self.hasFocus() else theme.text, 2
            )

    def _label(self, painter: Painter, grid: QRectF, classes: list[int]) -> None:
        """Names on two sides, and recall and precision on the others."""
        assert self._scores
        muted, recall, precision = colors().muted, self._scores.recall, self._scores.precision
        painter.text(QRectF(grid.right(), TOP - 17, SIDE, 14), "recall", muted, RIGHT, 10)
        painter.text(QRectF(0, grid.bottom(), grid.x() - 4, BOTTOM), "precision", muted, RIGHT, 10)
        for place, label in enumerate(classes):
            cell, name = self._place(grid, len(classes), place, place), self._names[label]
            top, height, left, width = cell.y(), cell.height(), cell.x(), cell.width()
            painter.text(QRectF(0, top, grid.x() - 10, height), name, None, RIGHT, 11, name=True)
            painter.box(QRectF(grid.x() - 5, top + 1, 3, height - 2), class_color(label), 1)
            painter.box(QRectF(left + 1, TOP - 5, width - 2, 3), class_color(label), 1)
            painter.text(
                QRectF(grid.right(), top, SIDE, height), percent(recall[label]), muted, RIGHT, 10
            )
            below = percent(precision[label], 0).removesuffix("" if width > 30 else "%")
            painter.text(QRectF(left, grid.bottom(), width, BOTTOM), below, muted, CENTER, 10)
            if width > 64:
                painter.text(QRectF(left, TOP - 24, width, 16), name, None, CENTER, 11, name=True)
                continue
            painter.save()
            painter.translate(cell.center().x() - 4, TOP - 11)
            painter.rotate(-33)
            painter.text(QRectF(0, -7, 58, 14), name, size=10, name=True)
            painter.restore()

    def _pick(self, cell: Cell | None) -> None:
        self.current = cell
        self.picked.emit(cell)
        self.update()

    def mousePressEvent(self, event: QMouseEvent) -> None:
        self._pick(self._cell_at(event.position()))

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() not in ARROWS or not (classes := self.classes):
            super().keyPressEvent(event)
        elif not (self.current and set(self.current) <= set(classes)):
            self._pick((classes[0], classes[0]))
        else:
            (across, down), (row, column) = ARROWS[event.key()], map(classes.index, self.current)
            self._pick(
                (classes[(row + down) % len(classes)], classes[(column + across) % len(classes)])
            )

    def event(self, event: QEvent) -> bool:
        if not isinstance(event, QHelpEvent):
            return super().event(event)
        lines = []
        if self._scores and (cell := self._cell_at(QPointF(event.pos()))):
            images = counted(int(self._scores.counts[cell]), "image")
            lines = [f"{self._names[cell[0]]}, predicted as {self._names[cell[1]]}", images]
        QToolTip.showText(event.globalPos(), tooltip(*lines), self)
        return True
