"""The thumbnails of a dataset that is still being read."""

import numpy as np
from PySide6.QtCore import QRectF
from PySide6.QtGui import QImage

from knn_studio.ui.widgets.painting import Canvas, Painter, to_qimage

PITCH = 60


class Mosaic(Canvas):
    def __init__(self) -> None:
        super().__init__()
        self.images: list[QImage] = []
        self.setAccessibleName("Images read so far")

    def extend(self, images: np.ndarray) -> None:
        """Add those of the (m, h, w, c) images that are new and that fit."""
        if len(images) < len(self.images):
            self.images = []
        room = (self.width() // PITCH) * (self.height() // PITCH)
        if fresh := [to_qimage(image) for image in images[len(self.images) : room]]:
            self.images += fresh
            self.update()

    def draw(self, painter: Painter, area: QRectF) -> None:
        columns = max(1, self.width() // PITCH)
        step = area.width() / columns
        for number, image in enumerate(self.images):
            row, column = divmod(number, columns)
            painter.picture(QRectF(column * step, row * step, step - 5, step - 5), image, 4, False)
