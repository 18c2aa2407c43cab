"""A row for each cluster: whether it is part of the object, its color, hex code and share."""

import numpy as np
from PySide6.QtCore import QEvent, QRect, QRectF, Qt, Signal
from PySide6.QtGui import QColor, QKeyEvent, QMouseEvent, QPaintEvent

from knn_studio.ui.segment.state import Segmenting
from knn_studio.ui.theme import class_color, colors
from knn_studio.ui.widgets.icons import icon
from knn_studio.ui.widgets.keys import ARROWS
from knn_studio.ui.widgets.painting import RIGHT, Canvas, Painter
from knn_studio.ui.widgets.text import describe

ROW = 34
CHECK_WIDTH = 30


class Palette(Canvas):
    joined = Signal()  # The user changed which clusters form the object.
    row_wanted = Signal(int, int)  # A point to scroll to.

    def __init__(self, state: Segmenting) -> None:
        super().__init__()
        self._state = state
        self.setMouseTracking(True)
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        describe(self, "Clusters", "Tick clusters, or press Space, to join them into one object.")
        state.changed.connect(self._refresh)

    @property
    def order(self) -> list[int]:
        return np.argsort(self._state.slots).tolist() if self._state.clustering else []

    def _refresh(self) -> None:
        self.setMinimumHeight(ROW * len(self.order))
        self.update()

    def paintEvent(self, event: QPaintEvent) -> None:
        self._exposed = event.rect()
        super().paintEvent(event)

    def draw(self, painter: Painter, area: QRectF) -> None:
        state, theme = self._state, colors()
        if not state.clustering:
            return
        tones, shares = np.rint(state.colors).astype(int).tolist(), state.clustering.shares
        for place, cluster in enumerate(self.order):
            line = QRectF(0, place * ROW, area.width(), ROW - 2)
            if not line.intersects(QRectF(self._exposed)):
                continue
            if cluster in (state.selected, state.pointed):
                painter.box(line, theme.raised if cluster == state.selected else theme.page, 6)
            if cluster == state.selected and self.hasFocus():
                painter.outline(line.adjusted(0.5, 0.5, -0.5, -0.5), theme.accent, 6, 1)
            ticked = cluster in state.cutout.clusters
            box = (
                icon("checkbox-marked", theme.accent) if ticked else icon("checkbox-blank-outline")
            )
            box.paint(painter, QRect(6, place * ROW + 7, 18, 18))
            color, swatch = QColor(*tones[cluster]), QRectF(CHECK_WIDTH, line.y() + 4, 34, 24)
            painter.box(swatch, color, 5)
            painter.outline(swatch, theme.line, 5, 1)
            words = QRectF(swatch.right() + 9, line.y() + 2, line.right() - swatch.right() - 17, 19)
            painter.text(words, color.name().upper())
            if cluster == state.background:
                painter.text(words.adjusted(66, 0, -48, 0), "background", theme.muted, size=11)
            bar = QRectF(words.x(), words.bottom() + 2, words.width(), 4)
            painter.box(bar, theme.line, 2)
            if state.step == len(state.clustering.history) - 1:
                painter.text(words, f"{shares[cluster]:.1%}", align=RIGHT)
                bar.setWidth(max(4, bar.width() * shares[cluster]))
                painter.box(bar, class_color(int(state.slots[cluster])), 2)

    def _cluster_at(self, event: QMouseEvent) -> int | None:
        place = int(event.position().y() // ROW)
        return self.order[place] if 0 <= place < len(self.order) else None

    def _toggle(self, cluster: int) -> None:
        self._state.toggle(cluster)
        self.joined.emit()

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        self._state.point(self._cluster_at(event))

    def leaveEvent(self, event: QEvent) -> None:
        self._state.point(None)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        if (cluster := self._cluster_at(event)) is not None:
            self._state.select(cluster)
            if event.position().x() < CHECK_WIDTH:
                self._toggle(cluster)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() in ARROWS and (order := self.order):
            place = (order.index(self._state.selected) + ARROWS[event.key()][1]) % len(order)
            self._state.select(order[place])
            self.row_wanted.emit(0, place * ROW + ROW // 2)
        elif event.key() == Qt.Key.Key_Space and self.order:
            self._toggle(self._state.selected)
        else:
            super().keyPressEvent(event)
