"""One image, shown whole."""

import numpy as np
from PySide6.QtCore import QPointF, QRectF, QSizeF
from PySide6.QtGui import QImage
from PySide6.QtWidgets import QSizePolicy

from knn_studio.ui.theme import colors
from knn_studio.ui.widgets.painting import CENTER, Canvas, Painter, fitted, to_qimage

CAPTION_HEIGHT = 20


class Picture(Canvas):
    def __init__(self, caption: str = "", crisp: bool | None = None) -> None:
        super().__init__()
        self.caption, self.crisp = caption, crisp
        self.image = QImage()
        self.setAccessibleName(caption)
        self.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Expanding)

    def set_pixels(self, pixels: np.ndarray | None) -> None:
        self.image = QImage() if pixels is None else to_qimage(pixels)
        self.update()

    def image_rect(self) -> QRectF:
        area = QRectF(self.rect()).adjusted(0, 0, 0, -CAPTION_HEIGHT if self.caption else 0)
        return fitted(QSizeF(1, 1) if self.image.isNull() else QSizeF(self.image.size()), area)

    def fraction_at(self, point: QPointF) -> tuple[float, float]:
        """A point as fractions of the image's width and height, kept inside the image."""
        rect = self.image_rect()
        x, y = (point.x() - rect.x()) / rect.width(), (point.y() - rect.y()) / rect.height()
        return min(max(x, 0.0), 1.0), min(max(y, 0.0), 1.0)

    def pixel_at(self, point: QPointF) -> tuple[int, int]:
        """The row and column of the pixel nearest to a point."""
        x, y = self.fraction_at(point)
        height, width = self.image.height(), self.image.width()
        return min(int(y * height), height - 1), min(int(x * width), width - 1)

    def pixels_rect(self, row: int, column: int, rows: int = 1, columns: int = 1) -> QRectF:
        """Where a block of pixels is drawn."""
        rect = self.image_rect()
        side = rect.width() / max(self.image.width(), 1)
        return QRectF(rect.x() + column * side, rect.y() + row * side, columns * side, rows * side)

    def draw(self, painter: Painter, area: QRectF) -> None:
        rect = self.image_rect()
        if self.image.isNull():
            painter.box(rect, colors().page, 6)
        else:
            painter.picture(rect, self.image, crisp=self.crisp)
        # Captions in a row line up, whatever the shapes of their images.
        square = fitted(QSizeF(1, 1), area.adjusted(0, 0, 0, -CAPTION_HEIGHT))
        below = QRectF(0, max(rect.bottom(), square.bottom()) + 2, area.width(), CAPTION_HEIGHT - 2)
        painter.text(below, self.caption, colors().muted, CENTER, 11)
