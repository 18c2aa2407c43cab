"""The window moving over the picture, and the matrix that it fills row by row."""

import numpy as np
from PySide6.QtCore import QRectF, QTimer
from PySide6.QtGui import QHideEvent, QImage, QShowEvent
from PySide6.QtWidgets import QSizePolicy

from knn_studio.model.patches.recipe import Window, rows_at
from knn_studio.ui.theme import colors
from knn_studio.ui.widgets.controls import show_value, slider
from knn_studio.ui.widgets.icons import IconButton
from knn_studio.ui.widgets.layouts import Card, column, row
from knn_studio.ui.widgets.painting import Canvas, Painter, tinted, to_qimage
from knn_studio.ui.widgets.probe import Probe
from knn_studio.ui.widgets.text import Elided, label
from knn_studio.workflows.wording import counted

# The matrix is drawn from at most this many of its rows and columns, evenly spread.
DRAWN_ROWS, DRAWN_COLUMNS = 300, 900
SWEEP_FRAMES, FRAME_MILLISECONDS = 120, 70


class MatrixPicture(Canvas):
    def __init__(self) -> None:
        super().__init__()
        self.image, self.rows, self.filled = QImage(), 1, 0
        self.setAccessibleName("The matrix")
        self.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Expanding)

    def draw(self, painter: Painter, area: QRectF) -> None:
        area = area.adjusted(2, 2, -2, -2)
        painter.box(area, colors().page, 4)
        if not self.image.isNull():
            height = area.height() / self.rows
            painter.setClipRect(QRectF(0, 0, self.width(), area.y() + height * self.filled))
            painter.drawImage(area, self.image)
            painter.setClipping(False)
            last = QRectF(area.x(), area.y() + height * (self.filled - 1), area.width(), height)
            painter.outline(last, colors().text, 1, 1.5)


class Sliding(Card):
    def __init__(self) -> None:
        super().__init__()
        self._window, self._shape = Window(1, 1, 1, 1), (0, 0)
        self.picture, self.matrix = Probe(crisp=None), MatrixPicture()
        self.play = IconButton("play", "Slide the window")
        self.position = slider(0, 0, 0, "Window position")
        self.summary, self.problem = Elided(role="heading"), label(role="problem", wrap=True)
        self._row = label(role="caption")
        self.setLayout(
            column(
                *(label("Each position of the window becomes one row", "heading"), self.problem),
                *((self.picture, 5), row(self.play, (self.position, 1), self._row)),
                *(self.summary, (self.matrix, 3)),
                margin=12,
            )
        )
        self._timer = QTimer(self, interval=FRAME_MILLISECONDS)
        self._timer.timeout.connect(self._advance)
        self.play.clicked.connect(lambda: self.set_playing(not self._timer.isActive()))
        self.position.valueChanged.connect(self._draw)
        self.position.actionTriggered.connect(lambda: self.set_playing(False))

    def show_picture(self, picture: np.ndarray, window: Window | str) -> None:
        """With a message in place of a window, say why there is no matrix."""
        self.picture.set_pixels(picture)
        self.problem.setVisible(isinstance(window, str))
        self.matrix.image, self._shape = QImage(), (0, 0)
        if isinstance(window, str):
            self.problem.setText(window)
            self.summary.clear()
        else:
            windows = window.over(picture)
            self._window, self._shape = window, windows.shape[:2]
            count, values = windows.shape[0] * windows.shape[1], windows[0, 0].size
            spread = np.linspace(0, count - 1, min(count, DRAWN_ROWS)).round().astype(int)
            rows = rows_at(windows, spread)
            drawn = tinted(rows[:, :: -(-values // DRAWN_COLUMNS)], picture.shape[2])
            self.matrix.image, self.matrix.rows = to_qimage(drawn), count
            self.summary.setText(
                f"The matrix: {counted(count, 'row')} of {counted(values, 'value')}"
            )
            self.position.setMaximum(count - 1)
            show_value(self.position, 0)
        self.set_playing(self.isVisible() and not self.matrix.image.isNull())
        self._draw()

    def set_playing(self, playing: bool) -> None:
        self.play.set_glyph("pause" if playing else "play")
        if not playing:
            self._timer.stop()
            return
        if self.position.value() == self.position.maximum():
            self.position.setValue(0)
        self._timer.start(max(FRAME_MILLISECONDS, min(400, 3000 // (self.position.maximum() + 1))))

    def _advance(self) -> None:
        self.position.setValue(self.position.value() + 1 + self.position.maximum() // SWEEP_FRAMES)
        if self.position.value() == self.position.maximum():
            self.set_playing(False)

    def _draw(self) -> None:
        window, number, known = self._window, self.position.value(), bool(self._shape[1])
        down, across = divmod(number, self._shape[1] or 1)
        block = (down * window.stride_y, across * window.stride_x, window.height, window.width)
        self.picture.set_frame(block if known else None)
        self._row.setText(f"row {number + 1:,}" if known else "")
        self.matrix.filled = number + 1
        self.matrix.update()

    def showEvent(self, event: QShowEvent) -> None:
        self.set_playing(not self.matrix.image.isNull())

    def hideEvent(self, event: QHideEvent) -> None:
        self.set_playing(False)
