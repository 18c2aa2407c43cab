"""The sum behind one output pixel, written out."""

import numpy as np
from PySide6.QtCore import QRectF

from knn_studio.model.filters import Convolution, Pooling, Step
from knn_studio.ui.theme import colors
from knn_studio.ui.widgets.painting import CENTER, Canvas, Painter

SIGN_WIDTH = 30


class Arithmetic(Canvas):
    """`terms` are the sign before each table, its caption and its numbers."""

    def __init__(self) -> None:
        super().__init__()
        self.terms: list[tuple[str, str, np.ndarray]] = []
        self.setMinimumHeight(130)
        self.setAccessibleName("The arithmetic of one pixel")

    def explain(self, step: Step, window: np.ndarray, result: float) -> None:
        self.terms = [("", "window", window)]
        outcome: str = step.kind if isinstance(step, Pooling) else "0 if negative"
        if isinstance(step, Convolution):
            self.terms += [("×", "kernel", step.kernel), ("=", "products", window * step.kernel)]
            outcome = "their sum"
        self.terms.append(("→", outcome, np.array([[result]])))
        self.setAccessibleDescription(f"{window.tolist()}, {outcome}: {_short(result)}")
        self.update()

    def draw(self, painter: Painter, area: QRectF) -> None:
        if not self.terms:
            return
        theme, room = colors(), area.adjusted(0, 0, 0, -20)
        columns = sum(table.shape[1] for _, _, table in self.terms[:-1]) + 1.6
        width = min(52, (area.width() - SIGN_WIDTH * (len(self.terms) - 1) - 20) / columns)
        height = min(36, room.height() / len(self.terms[0][2]))
        left = (area.width() - columns * width - SIGN_WIDTH * (len(self.terms) - 1)) / 2
        for number, (sign, caption, table) in enumerate(self.terms):
            last = number == len(self.terms) - 1
            if sign:
                painter.text(
                    QRectF(left, 0, SIGN_WIDTH, room.height()), sign, theme.muted, CENTER, 17
                )
                left += SIGN_WIDTH
            cell = QRectF(left, 0, width * (1.6 if last else 1), 36 if last else height)
            top = room.center().y() - cell.height() * len(table) / 2
            for (row, column), value in np.ndenumerate(table):
                place = cell.translated(column * width, top + row * height).adjusted(1, 1, -1, -1)
                painter.box(place, theme.accent if last else theme.page, 4)
                size = 15 if last else 12 if width > 38 else 8
                painter.text(
                    place, _short(value), theme.panel if last else None, CENTER, size, last
                )
            span = cell.width() * table.shape[1]
            painter.text(
                QRectF(left - 20, room.bottom(), span + 40, 20), caption, theme.muted, CENTER, 11
            )
            left += span


def _short(value: float) -> str:
    return f"{round(value, 0 if abs(value) >= 100 else 1 if abs(value) >= 10 else 2) + 0:g}"
