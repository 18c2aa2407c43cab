"""How the vote shifts as k grows: a stacked column for each k. Click or drag to set k."""

import numpy as np
from PySide6.QtCore import QRectF, Qt, Signal
from PySide6.QtGui import QMouseEvent
from PySide6.QtWidgets import QToolTip

from knn_studio.model.votes import Weighting, running_votes
from knn_studio.ui.querying import Answer
from knn_studio.ui.state import MAX_K
from knn_studio.ui.theme import class_colors, colors
from knn_studio.ui.widgets.painting import Canvas, Painter, to_qimage
from knn_studio.ui.widgets.text import tooltip

SPANS = (30, 60, 120, MAX_K)
EDGE = 3


class VoteStrip(Canvas):
    chosen = Signal(int)

    def __init__(self) -> None:
        super().__init__()
        self._answer: Answer | None = None
        self._weighting: Weighting = "equal"
        self._k, self.span, self._dragging = 1, 1, False
        self.setFixedHeight(42)
        self.setMouseTracking(True)
        self.setCursor(Qt.CursorShape.PointingHandCursor)
        self.setAccessibleName("Votes as k grows")

    def show_votes(self, answer: Answer | None, k: int, weighting: Weighting) -> None:
        self._answer, self._k, self._weighting = answer, k, weighting
        if answer and not self._dragging:
            span = next((span for span in SPANS if k < span), MAX_K)
            self.span = min(span, len(answer.neighbors))
        self.update()

    def k_at(self, x: float) -> int:
        return min(max(int((x - EDGE) / (self.width() - 2 * EDGE) * self.span) + 1, 1), self.span)

    def draw(self, painter: Painter, area: QRectF) -> None:
        if not self._answer:
            return
        inside = area.adjusted(EDGE, EDGE, -EDGE, -EDGE)
        near, step = self._answer.neighbors, inside.width() / self.span
        classes, votes = running_votes(
            near.labels[: self.span], near.distances[: self.span], self._weighting
        )
        # One image, a pixel wide for each k, costs the same to paint with 2 classes or 200.
        tops = votes.cumsum(axis=1) / votes.sum(axis=1, keepdims=True)
        heights = 1 - (np.arange(rows := 2 * int(inside.height())) + 0.5) / rows
        owners = np.stack([np.searchsorted(top[:-1], heights) for top in tops], axis=1)
        painter.drawImage(inside, to_qimage(class_colors(classes)[owners]))
        for k in range(1, self.span if step > 5 else 0):
            painter.box(QRectF(EDGE + k * step - 0.5, 0, 1, area.height()), colors().panel)
        mark = QRectF(EDGE + (self._k - 1) * step - 1.5, 1, step + 3, area.height() - 2)
        painter.outline(mark, colors().text, 4)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        self._dragging = True
        self.mouseMoveEvent(event)

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        if not self._answer:
            return
        k = self.k_at(event.position().x())
        if self._dragging:
            self.chosen.emit(k)
        else:
            vote = self._answer.neighbors.vote(k, self._weighting)
            text = f"k = {k}: {self._answer.space.dataset.class_name(vote.winner)}"
            QToolTip.showText(event.globalPosition().toPoint(), tooltip(text), self)

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        self._dragging = False
        self.show_votes(self._answer, self._k, self._weighting)
