"""Zoom and pan, by mouse and by keyboard."""

from PySide6.QtCore import QObject, QPointF, QRectF, QSizeF, Qt, Signal
from PySide6.QtGui import QKeyEvent, QMouseEvent, QResizeEvent, QWheelEvent
from PySide6.QtWidgets import QSizePolicy

from knn_studio.ui.widgets.keys import ARROWS
from knn_studio.ui.widgets.painting import Canvas

Window = tuple[slice, slice]
LARGEST_PIXEL = 48
DRAG_THRESHOLD = 4


class Camera(QObject):
    """Which part of a picture fills a pane. A `zoom` of 1 shows all of it."""

    moved = Signal()

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self.picture, self.pane = QSizeF(1, 1), QSizeF(1, 1)
        self.zoom, self.center = 1.0, QPointF()

    @property
    def scale(self) -> float:
        """Screen pixels for each pixel of the picture."""
        across = self.pane.width() / self.picture.width()
        return self.zoom * min(across, self.pane.height() / self.picture.height())

    def to_pane(self, point: QPointF) -> QPointF:
        return (point - self.center) * self.scale + QRectF(QPointF(), self.pane).center()

    def to_picture(self, point: QPointF) -> QPointF:
        return (point - self.to_pane(QPointF())) / self.scale

    def window(self, density: float) -> Window:
        """The visible rows and columns, thinned to no fewer than `density` a screen pixel."""
        step = max(1, int(1 / (self.scale * density)))
        start = self.to_picture(QPointF())
        end = self.to_picture(QPointF(self.pane.width(), self.pane.height()))

        def span(low: float, high: float, length: float) -> slice:
            return slice(max(int(low), 0) // step * step, min(int(high) + 1, int(length)), step)

        return (
            span(start.y(), end.y(), self.picture.height()),
            span(start.x(), end.x(), self.picture.width()),
        )

    def frame(self, height: int, width: int) -> None:
        self.picture, self.zoom = QSizeF(width, height), 1.0
        self.pan(QPointF())

    def zoom_at(self, point: QPointF, factor: float) -> None:
        anchor = self.to_picture(point)
        self.zoom = max(1.0, self.zoom * min(factor, max(LARGEST_PIXEL / self.scale, 1)))
        self.pan(point - self.to_pane(anchor))

    def pan(self, move: QPointF) -> None:
        def inside(center: float, picture: float, pane: float) -> float:
            half = min(pane / self.scale, picture) / 2
            return min(max(center, half), picture - half)

        center = self.center - move / self.scale
        self.center = QPointF(
            inside(center.x(), self.picture.width(), self.pane.width()),
            inside(center.y(), self.picture.height(), self.pane.height()),
        )
        self.moved.emit()


class Viewer(Canvas):
    """Moves a camera, which other viewers may share."""

    def __init__(self, camera: Camera, name: str) -> None:
        super().__init__()
        self._camera = camera
        self._pressed, self._dragged = QPointF(), False
        self.setAccessibleName(name)
        self.setMouseTracking(True)
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Expanding)
        self.setMinimumSize(120, 120)
        camera.moved.connect(self.update)

    def point_at(self, point: QPointF) -> None:
        raise NotImplementedError

    def click_at(self, point: QPointF) -> None:
        raise NotImplementedError

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._camera.pane = QSizeF(self.size())
        self._camera.pan(QPointF())

    def wheelEvent(self, event: QWheelEvent) -> None:
        self._camera.zoom_at(event.position(), 1.002 ** event.angleDelta().y())

    def mousePressEvent(self, event: QMouseEvent) -> None:
        self._pressed, self._dragged = event.position(), False

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        move = event.position() - self._pressed
        if not event.buttons():
            self.point_at(event.position())
        elif self._dragged or move.manhattanLength() > DRAG_THRESHOLD:
            self._pressed, self._dragged = event.position(), True
            self._camera.pan(move)

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        if not self._dragged and event.button() == Qt.MouseButton.LeftButton:
            self.click_at(event.position())

    def keyPressEvent(self, event: QKeyEvent) -> None:
        zooms = {"+": 1.4, "=": 1.4, "-": 1 / 1.4, "0": 0.0}
        if event.key() in ARROWS:
            self._camera.pan(QPointF(*ARROWS[event.key()]) * -40)
        elif event.text() in zooms:
            self._camera.zoom_at(QRectF(self.rect()).center(), zooms[event.text()])
        else:
            super().keyPressEvent(event)
