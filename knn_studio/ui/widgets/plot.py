"""A pyqtgraph plot in the colors of the theme, with a line that the user drags to pick k."""

import numpy as np
import pyqtgraph as pg
from numpy.typing import ArrayLike
from PySide6.QtCore import QEvent, Qt, Signal
from PySide6.QtGui import QColor, QFont, QMouseEvent

from knn_studio.ui.theme import colors


class Plot(pg.PlotWidget):
    chosen = Signal(int)
    restyled = Signal()

    def __init__(self, name: str, pickable: bool = True) -> None:
        super().__init__(background=None, enableMenu=False)
        self.setAccessibleName(name)
        self.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.setStyleSheet("background: transparent")
        self.setMouseEnabled(x=False, y=False)
        self.hideButtons()
        self.setLimits(xMin=0)
        self.getPlotItem().setContentsMargins(0, 8, 8, 0)
        self.setMinimumSize(90, 70)
        self._drawn: list[object] = []
        self._marker = pg.InfiniteLine()
        self._pickable, self.dragging = pickable, False
        if pickable:
            self.setCursor(Qt.CursorShape.PointingHandCursor)
            self.addItem(self._marker, ignoreBounds=True)
        self._restyle()

    def _restyle(self) -> None:
        font = QFont()
        font.setPixelSize(11)
        self._marker.setPen(pg.mkPen(colors().muted, width=1))
        for side in ("left", "bottom"):
            axis = self.getAxis(side)
            axis.setPen(colors().line)
            axis.setTextPen(colors().muted)
            axis.setStyle(tickFont=font, maxTickLevel=0, tickLength=3)
            axis.setTickDensity(1.6)
            axis.enableAutoSIPrefix(False)

    def show_percent(self) -> None:
        self.getAxis("left").tickStrings = lambda values, *_: [f"{v * 100:g}%" for v in values]

    def mark(self, k: int) -> None:
        self._marker.setValue(k)

    def erase(self) -> None:
        while self._drawn:
            self.removeItem(self._drawn.pop())

    def _keep(self, item: object) -> None:
        self._drawn.append(item)
        self.addItem(item)

    def line(
        self,
        x: np.ndarray,
        y: np.ndarray,
        color: QColor | str,
        width: float = 2,
        dashed: bool = False,
    ) -> None:
        style = Qt.PenStyle.DashLine if dashed else Qt.PenStyle.SolidLine
        pen = pg.mkPen(color, width=width * self.devicePixelRatioF(), style=style)
        self._keep(pg.PlotCurveItem(x, y, pen=pen, antialias=True, connect="finite"))

    def band(self, x: np.ndarray, low: np.ndarray, high: np.ndarray, color: QColor | str) -> None:
        fill = QColor(color)
        fill.setAlpha(38)
        outline = np.concatenate([x, x[::-1]]), np.concatenate([low, high[::-1]])
        self._keep(pg.PlotCurveItem(*outline, pen=None, brush=fill, fillLevel="enclosed"))

    def dots(self, x: ArrayLike, y: ArrayLike, color: QColor | str) -> None:
        self._keep(pg.ScatterPlotItem(x, y, size=9, brush=QColor(color), pen=colors().panel))

    def mousePressEvent(self, event: QMouseEvent) -> None:
        self.dragging = True
        self.mouseMoveEvent(event)

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        if self._pickable and event.buttons() & Qt.MouseButton.LeftButton:
            place = self.getViewBox().mapSceneToView(self.mapToScene(event.position().toPoint()))
            self.chosen.emit(round(place.x()))

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        self.dragging = False

    def changeEvent(self, event: QEvent) -> None:
        if event.type() == QEvent.Type.StyleChange and "_marker" in vars(self):
            self._restyle()
            self.restyled.emit()
        super().changeEvent(event)
