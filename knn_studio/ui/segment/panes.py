"""Two panes on the same part of a picture, which zoom and pan together."""

from PySide6.QtCore import QEvent, QObject, QPointF, QRectF, QSizeF, Qt, Signal
from PySide6.QtGui import QBrush, QColor, QImage, QKeyEvent, QMouseEvent, QResizeEvent, QWheelEvent
from PySide6.QtWidgets import QSizePolicy

from knn_studio.ui.theme import colors
from knn_studio.ui.widgets.keys import ARROWS
from knn_studio.ui.widgets.painting import CENTER, Canvas, Painter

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


class Pane(Canvas):
    pointed = Signal(object)  # (row, column), or None.
    clicked = Signal(int, int)

    def __init__(self, camera: Camera, name: str) -> None:
        super().__init__()
        self._camera = camera
        self.image, self._window = QImage(), (slice(0), slice(0))
        self.pins: tuple[tuple[int, int], ...] = ()
        self._pressed, self._dragged = QPointF(), False
        self.setAccessibleName(name)
        self.setMouseTracking(True)
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Expanding)
        self.setMinimumSize(120, 120)
        camera.moved.connect(self.update)

    def show_window(self, image: QImage, window: Window) -> None:
        self.image, self._window = image, window
        self.update()

    def draw(self, painter: Painter, area: QRectF) -> None:
        camera, (rows, columns) = self._camera, self._window
        painter.box(area, colors().page, 6)
        if self.image.isNull():
            return
        corner = camera.to_pane(QPointF(columns.start, rows.start))
        target = QRectF(corner, camera.to_pane(QPointF(columns.stop, rows.stop)))
        painter.fillRect(target, _checkers())
        painter.setRenderHint(Painter.RenderHint.SmoothPixmapTransform, camera.scale < 2)
        painter.drawImage(target, self.image)
        for number, (row, column) in enumerate(self.pins, 1):
            pin = QRectF(camera.to_pane(QPointF(column + 0.5, row + 0.5)), QSizeF(20, 20))
            pin.translate(-10, -10)
            painter.box(pin, QColor(12, 13, 16, 200), 10)
            painter.outline(pin, "white", 10, 1.5)
            painter.text(pin, str(number), "white", CENTER, 10, bold=True)

    def _pixel_at(self, point: QPointF) -> tuple[int, int] | None:
        spot, size = self._camera.to_picture(point), self._camera.picture
        inside = 0 <= spot.x() < size.width() and 0 <= spot.y() < size.height()
        return (int(spot.y()), int(spot.x())) if inside else None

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
            self.pointed.emit(self._pixel_at(event.position()))
        elif self._dragged or move.manhattanLength() > DRAG_THRESHOLD:
            self._pressed, self._dragged = event.position(), True
            self._camera.pan(move)

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        if not self._dragged and (pixel := self._pixel_at(event.position())):
            self.clicked.emit(*pixel)

    def leaveEvent(self, event: QEvent) -> None:
        self.pointed.emit(None)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        zooms = {"+": 1.4, "=": 1.4, "-": 1 / 1.4, "0": 0.0}
        if event.key() in ARROWS:
            self._camera.pan(QPointF(*ARROWS[event.key()]) * -40)
        elif event.text() in zooms:
            self._camera.zoom_at(QRectF(self.rect()).center(), zooms[event.text()])
        else:
            super().keyPressEvent(event)


def _checkers() -> QBrush:
    squares = QImage(2, 2, QImage.Format.Format_RGB32)
    squares.fill(QColor(colors().panel))
    for corner in (0, 1):
        squares.setPixelColor(corner, corner, QColor(colors().raised))
    return QBrush(squares.scaled(16, 16))
