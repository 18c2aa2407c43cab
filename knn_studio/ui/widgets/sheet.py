"""Small images, as large as lets all of them fit. One can be picked."""

from collections.abc import Sequence

import numpy as np
from PySide6.QtCore import QRectF, Qt, Signal
from PySide6.QtGui import QImage, QKeyEvent, QMouseEvent
from PySide6.QtWidgets import QSizePolicy

from knn_studio.ui.theme import colors
from knn_studio.ui.widgets.keys import ARROWS
from knn_studio.ui.widgets.painting import CENTER, Canvas, Painter, to_qimage

LARGEST = 130


class Sheet(Canvas):
    picked = Signal(int)

    def __init__(self, name: str, pickable: bool = True) -> None:
        super().__init__()
        self.images: list[QImage] = []
        self.current, self.empty_text, self._pickable = -1, "", pickable
        self.setAccessibleName(name)
        self.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Expanding)
        self.setMinimumSize(60, 40)
        if pickable:
            self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
            self.setCursor(Qt.CursorShape.PointingHandCursor)

    def show_images(self, images: Sequence[np.ndarray] | np.ndarray, current: int = -1) -> None:
        self.images, self.current = [to_qimage(image) for image in images], current
        self.update()

    def _layout(self) -> tuple[int, float]:
        """The number of columns, and the distance from one image to the next."""
        count, columns = max(len(self.images), 1), np.arange(1, 200)
        pitches = np.minimum(
            (self.width() - 2) / columns, (self.height() - 2) / -(-count // columns)
        )
        pitch = min(float(pitches.max()), LARGEST)
        return max(1, int((self.width() - 1) / pitch)), pitch

    def places(self) -> list[QRectF]:
        columns, pitch = self._layout()
        side = pitch - min(6, pitch / 10)
        spots = (divmod(number, columns) for number in range(len(self.images)))
        return [QRectF(2 + column * pitch, 2 + row * pitch, side, side) for row, column in spots]

    def draw(self, painter: Painter, area: QRectF) -> None:
        if not self.images:
            painter.text(area, self.empty_text, colors().muted, CENTER)
        for number, (image, place) in enumerate(zip(self.images, self.places(), strict=True)):
            painter.picture(place, image, min(4, place.width() / 10), crisp=True)
            if number == self.current:
                painter.outline(
                    place, colors().accent if self.hasFocus() else colors().text, 4, 2.5
                )

    def _pick(self, number: int) -> None:
        self.current = number
        self.picked.emit(number)
        self.update()

    def mousePressEvent(self, event: QMouseEvent) -> None:
        for number, place in enumerate(self.places() if self._pickable else ()):
            if place.contains(event.position()):
                self._pick(number)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() in ARROWS and self.images:
            across, down = ARROWS[event.key()]
            self._pick((self.current + across + down * self._layout()[0]) % len(self.images))
        else:
            super().keyPressEvent(event)
