"""The input and each step's output in a row, with their shapes."""

from PySide6.QtCore import QRectF, QSizeF

from knn_studio.ui.theme import colors
from knn_studio.ui.widgets.painting import CENTER, Painter, fitted
from knn_studio.ui.widgets.sheet import Sheet

ARROW, CAPTIONS = 34, 50


class Chain(Sheet):
    def __init__(self) -> None:
        super().__init__("Steps")
        self.captions: list[tuple[str, ...]] = []
        self.setMinimumHeight(120)

    def places(self) -> list[QRectF]:
        count = max(len(self.images), 1)
        side = min(self.height() - CAPTIONS - 4, (self.width() - 20) / count - ARROW)
        pitch = min((self.width() - 20) / count, side + 2 * ARROW)
        left = (self.width() - count * pitch + pitch - side) / 2
        return [QRectF(left + number * pitch, 3, side, side) for number in range(len(self.images))]

    def draw(self, painter: Painter, area: QRectF) -> None:
        theme, places = colors(), self.places()
        for number, (image, place) in enumerate(zip(self.images, places, strict=True)):
            shown = fitted(QSizeF(image.size()), place)
            painter.picture(shown, image, 5, crisp=True)
            if number == self.current:
                painter.outline(shown, theme.accent if self.hasFocus() else theme.text, 5, 2.5)
            if number:
                gap = QRectF(places[number - 1].topRight(), place.bottomLeft())
                painter.text(gap, "→", theme.muted, CENTER, 17)
            for line, text in enumerate(self.captions[number]):
                below = QRectF(
                    place.x() - 17, place.bottom() + 3 + 15 * line, place.width() + 34, 16
                )
                painter.text(below, text, theme.muted if line else None, CENTER, 11 if line else 12)
