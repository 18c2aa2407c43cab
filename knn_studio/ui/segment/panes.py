"""A part of the picture, or of the result, over a checkerboard."""

from PySide6.QtCore import QEvent, QPointF, QRectF, QSizeF, Signal
from PySide6.QtGui import QBrush, QColor, QImage

from knn_studio.ui.theme import colors
from knn_studio.ui.widgets.painting import CENTER, Painter
from knn_studio.ui.widgets.viewer import Camera, Viewer, Window


class Pane(Viewer):
    pointed = Signal(object)  # (row, column), or None.
    clicked = Signal(int, int)

    def __init__(self, camera: Camera, name: str) -> None:
        super().__init__(camera, name)
        self.image, self._window = QImage(), (slice(0), slice(0))
        self.pins: tuple[tuple[int, int], ...] = ()

    def show_window(self, image: QImage, window: Window) -> None:
        self.image, self._window = image, window
        self.update()

    def draw(self, painter: Painter, area: QRectF) -> None:
        camera, (rows, columns) = self._camera, self._window
        painter.box(area, colors().page, 6)
        if self.image.isNull():
            painter.text(area, "Getting ready…", colors().muted, CENTER)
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

    def point_at(self, point: QPointF) -> None:
        self.pointed.emit(self._pixel_at(point))

    def click_at(self, point: QPointF) -> None:
        if pixel := self._pixel_at(point):
            self.clicked.emit(*pixel)

    def leaveEvent(self, event: QEvent) -> None:
        self.pointed.emit(None)


def _checkers() -> QBrush:
    squares = QImage(2, 2, QImage.Format.Format_RGB32)
    squares.fill(QColor(colors().panel))
    for corner in (0, 1):
        squares.setPixelColor(corner, corner, QColor(colors().raised))
    return QBrush(squares.scaled(16, 16))
