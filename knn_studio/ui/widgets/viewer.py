"""Zoom and pan, by mouse and by keyboard."""

from PySide6.QtCore import QObject, QPointF, QRectF, QSizeF, Qt, Signal
from PySide6.QtGui import QKeyEvent, QMouseEvent, QPaintEvent, QResizeEvent, QWheelEvent
from PySide6.QtWidgets import QSizePolicy

from knn_studio.ui.widgets.keys import ARROWS
from knn_studio.ui.widgets.painting import Canvas, painting

Window = tuple[slice, slice]
LARGEST_PIXEL = 48
DRAG_THRESHOLD = 4
KEY_STEP = 20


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
        self._aim, self._aiming = QPointF(), False  # The keyboard's pointer, and whether it shows.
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
        self._aim = QRectF(self.rect()).center()
        self._camera.pane = QSizeF(self.size())
        self._camera.pan(QPointF())

    def wheelEvent(self, event: QWheelEvent) -> None:
        self._camera.zoom_at(event.position(), 1.002 ** event.angleDelta().y())

    def mousePressEvent(self, event: QMouseEvent) -> None:
        self._pressed, self._dragged, self._aiming = event.position(), False, False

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
            fine = event.modifiers() & Qt.KeyboardModifier.ShiftModifier
            self._aim_at(self._aim + QPointF(*ARROWS[event.key()]) * (2 if fine else KEY_STEP))
        elif event.text() in zooms:
            self._camera.zoom_at(self._aim, zooms[event.text()])
        elif event.key() in (Qt.Key.Key_Return, Qt.Key.Key_Enter, Qt.Key.Key_Space):
            self._aim_at(self._aim)
            self.click_at(self._aim)
        else:
            super().keyPressEvent(event)

    def _aim_at(self, point: QPointF) -> None:
        """Move the keyboard's pointer. At an edge, the picture moves under it."""
        x = min(max(point.x(), 2), self.width() - 2)
        self._aim, self._aiming = QPointF(x, min(max(point.y(), 2), self.height() - 2)), True
        self._camera.pan(self._aim - point)
        self.point_at(self._aim)

    def paintEvent(self, event: QPaintEvent) -> None:
        super().paintEvent(event)
        if self._aiming and self.hasFocus():
            ring = QRectF(self._aim - QPointF(7, 7), QSizeF(14, 14))
            with painting(self) as painter:
                painter.outline(ring, "black", 7, 4)
                painter.outline(ring, "white", 7, 2)
