"""A picture whose pixels can be pointed at, with a frame around some of them."""

from PySide6.QtCore import QRectF, Qt, Signal
from PySide6.QtGui import QKeyEvent, QMouseEvent

from knn_studio.ui.widgets.keys import ARROWS
from knn_studio.ui.widgets.painting import Painter
from knn_studio.ui.widgets.picture import Picture


class Probe(Picture):
    pointed = Signal(int, int)  # Row and column.
    stepped = Signal(int, int)  # Down and across, by an arrow key.

    def __init__(self, caption: str = "", crisp: bool | None = True) -> None:
        super().__init__(caption, crisp)
        self.framed: tuple[int, int, int, int] | None = None
        self.setMouseTracking(True)
        self.setMinimumSize(80, 80)
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)

    def set_frame(self, block: tuple[int, int, int, int] | None) -> None:
        """Frame a block of pixels: its row, column, rows and columns."""
        self.framed = block
        self.update()

    def draw(self, painter: Painter, area: QRectF) -> None:
        super().draw(painter, area)
        self.draw_over(painter)
        if self.framed and not self.image.isNull():
            painter.outline(self.pixels_rect(*self.framed), "black", 0, 4)
            painter.outline(self.pixels_rect(*self.framed), "white", 0, 2)

    def draw_over(self, painter: Painter) -> None:
        """Whatever goes between the picture and the frame."""

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        if not self.image.isNull() and self.image_rect().contains(event.position()):
            self.pointed.emit(*self.pixel_at(event.position()))

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() in ARROWS:
            self.stepped.emit(*ARROWS[event.key()][::-1])
        else:
            super().keyPressEvent(event)
