"""An image as the computer sees it: a grid of numbers for each channel, and one long vector."""

import numpy as np
from PySide6.QtCore import QPointF, QRectF, Signal
from PySide6.QtGui import QColor, QMouseEvent, QResizeEvent

from knn_studio.model.pixels import flatten, vector_places
from knn_studio.ui.theme import colors, ink
from knn_studio.ui.widgets.painting import CENTER, RIGHT, TINTS, Canvas, Painter, tinted, to_qimage

CELL = 25
GAP = 14
GRIDS_TOP, VECTOR_HEIGHT = 48, 108


class Numbers(Canvas):
    """`lens` is the block of pixels in the grids (row, column, rows, columns); `spot` is marked."""

    moved = Signal()

    def __init__(self) -> None:
        super().__init__()
        self._pixels: np.ndarray | None = None
        self.spot, self.lens = (0, 0), (0, 0, 1, 1)
        self.setMouseTracking(True)
        self.setAccessibleName("The image as numbers")

    def set_pixels(self, pixels: np.ndarray | None) -> None:
        if pixels is not None and self._pixels is None:
            self.spot = (pixels.shape[0] // 2, pixels.shape[1] // 2)
        self._pixels = pixels
        self.point(*self.spot)

    @property
    def places(self) -> list[int]:
        """Where the marked pixel is in the vector."""
        return [] if self._pixels is None else vector_places(self._pixels.shape, *self.spot)

    def point(self, row: int, column: int, follow: bool = True) -> None:
        """Mark a pixel, and center the lens on it."""
        if self._pixels is not None:
            height, width, _ = self._pixels.shape
            self.spot = row, column = min(max(row, 0), height - 1), min(max(column, 0), width - 1)
            if follow:
                rows = min(max((self.height() - GRIDS_TOP - VECTOR_HEIGHT) // CELL, 1), height)
                columns = min(max(int(self._plane_width // CELL), 1), width)
                top = min(max(row - rows // 2, 0), height - rows)
                self.lens = (
                    top,
                    min(max(column - columns // 2, 0), width - columns),
                    rows,
                    columns,
                )
            self.setAccessibleDescription(f"Row {row}, column {column}: {self._pixels[self.spot]}")
            self.moved.emit()
        self.update()

    @property
    def _channels(self) -> list[str]:
        gray = self._pixels is not None and self._pixels.shape[2] == 1
        return ["Gray"] if gray else ["Red", "Green", "Blue"]

    @property
    def _plane_width(self) -> float:
        return (self.width() + GAP) / len(self._channels) - GAP

    def _cell(self, channel: int, row: int, column: int) -> QRectF:
        width = min(self._plane_width / self.lens[3], 2 * CELL)
        left = channel * (self._plane_width + GAP) + column * width
        return QRectF(left, GRIDS_TOP + row * CELL, width, CELL)

    def _band(self) -> QRectF:
        return QRectF(0, GRIDS_TOP + self.lens[2] * CELL + 32, self.width(), 20)

    def draw(self, painter: Painter, area: QRectF) -> None:
        if self._pixels is None:
            return
        height, width, channels = self._pixels.shape
        title = QRectF(0, 0, area.width(), 22)
        painter.text(title, "As the computer sees it", size=14, bold=True)
        where = f"row {self.spot[0]}, column {self.spot[1]} · point at the image to move"
        painter.text(title.adjusted(200, 0, 0, 0), where, colors().muted, RIGHT)
        for channel, name in enumerate(self._channels):
            self._draw_plane(painter, channel, name, self._pixels[..., channel])
        order = "red row by row, then green, then blue" if channels == 3 else "row by row"
        size = f"{height} × {width} × {channels} = {self._pixels.size:,} numbers"
        painter.text(
            self._band().translated(0, -23), f"The vector: {size}, {order}", colors().muted
        )
        self._draw_vector(painter, flatten(self._pixels))

    def _draw_plane(self, painter: Painter, channel: int, name: str, plane: np.ndarray) -> None:
        top, left, rows, columns = self.lens
        heading = QRectF(self._cell(channel, 0, 0).x(), GRIDS_TOP - 21, 100, 20)
        painter.text(heading, name, ink(QColor(*TINTS[name])), bold=True)
        for (row, column), value in np.ndenumerate(plane[top : top + rows, left : left + columns]):
            self._draw_value(painter, self._cell(channel, row, column), name, int(value))
        painter.outline(
            self._cell(channel, self.spot[0] - top, self.spot[1] - left), colors().text, 3
        )

    def _draw_value(self, painter: Painter, cell: QRectF, channel: str, value: int) -> None:
        fill = QColor(*(part * value // 255 for part in TINTS[channel]))
        painter.box(cell.adjusted(0.5, 0.5, -0.5, -0.5), fill, 2)
        light = 0.3 * fill.red() + 0.6 * fill.green() + 0.1 * fill.blue() > 135
        painter.text(cell, str(value), "black" if light else "white", CENTER, 10)

    def _draw_vector(self, painter: Painter, vector: np.ndarray) -> None:
        """The whole vector as a band, and under each mark the numbers around it."""
        band, names = self._band(), self._channels
        painter.drawImage(band, to_qimage(tinted(vector[None], len(names))))
        reach = (min(int(self._plane_width // 28), 15) - 1) // 2
        for channel, place in enumerate(self.places):
            x = band.width() * (place + 0.5) / len(vector)
            center = channel * (self._plane_width + GAP) + self._plane_width / 2
            middle = QRectF(center - 14, band.bottom() + 14, 28, 22)
            painter.box(QRectF(x - 1.5, band.top() - 3, 3, band.height() + 6), colors().text, 1)
            painter.line(
                QPointF(x, band.bottom() + 2), QPointF(center, middle.top()), colors().text
            )
            for near in range(max(place - reach, 0), min(place + reach + 1, len(vector))):
                cell = middle.translated(28 * (near - place), 0)
                self._draw_value(
                    painter, cell, names[near * len(names) // len(vector)], int(vector[near])
                )
            painter.outline(middle, colors().text, 3)
            below = QRectF(center - 70, middle.bottom() + 1, 140, 18)
            painter.text(below, f"x[{place}] = {vector[place]}", align=CENTER, size=11)

    def resizeEvent(self, event: QResizeEvent) -> None:
        self.point(*self.spot)

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        if self._pixels is None:
            return
        point, (top, left, rows, columns) = event.position(), self.lens
        row = int((point.y() - GRIDS_TOP) // CELL)
        column = int(point.x() % (self._plane_width + GAP) // self._cell(0, 0, 0).width())
        if 0 <= row < rows and column < columns:
            self.point(top + row, left + column, follow=False)
        elif self._band().contains(point):
            height, width, _ = self._pixels.shape
            place = int(point.x() / self.width() * self._pixels.size)
            self.point(*divmod(place % (height * width), width))
