"""Accuracy against k, for the features in use and for those tried before."""

import numpy as np
from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QPen

from knn_studio.model.scores import interval
from knn_studio.ui.context import Context
from knn_studio.ui.evaluate.state import Curves, Evaluating
from knn_studio.ui.theme import class_color, colors, ink
from knn_studio.ui.widgets.controls import button
from knn_studio.ui.widgets.layouts import Card, column, frame, row
from knn_studio.ui.widgets.painting import Canvas, Painter, text_width
from knn_studio.ui.widgets.plot import Plot
from knn_studio.ui.widgets.text import label

LINE = 18


def curve_color(curves: Curves) -> QColor:
    return ink(class_color((1, 0)[curves.number] if curves.number < 2 else curves.number))


class Legend(Canvas):
    def __init__(self) -> None:
        super().__init__()
        self.entries: list[tuple[str, QColor, bool]] = []
        self.setFixedHeight(LINE)

    def draw(self, painter: Painter, area: QRectF) -> None:
        line = QRectF(4, 0, area.width(), LINE)
        for text, color, dashed in self.entries:
            if line.x() > 4 and line.x() + 24 + text_width(text, 11) > area.width():
                line.moveTo(4, line.bottom())
            start = QPointF(line.x(), line.center().y())
            painter.setPen(QPen(color, 2, Qt.PenStyle.DotLine if dashed else Qt.PenStyle.SolidLine))
            painter.drawLine(start, start + QPointF(18, 0))
            line.translate(
                38 + painter.text(line.translated(24, 0), text, colors().muted, size=11), 0
            )
        self.setFixedHeight(int(line.bottom()))


class CurveCard(Card):
    def __init__(self, context: Context, state: Evaluating) -> None:
        super().__init__()
        self._studio, self._state = context.studio, state
        self.plot, self._legend = Plot("Accuracy against k"), Legend()
        self.plot.show_percent()
        self.recommendation = button(
            "", self._accept, "link", "The best k by leave-one-out. The test images have no say."
        )
        self.chart = frame(column((self.plot, 1), self._legend, gap=0))
        self.header = row(label("Accuracy against k", "heading"), self.recommendation, ...)
        self.setLayout(column(self.header, (self.chart, 1), gap=4, margin=(12, 8, 12, 6)))
        self._drawn: object = None
        self._span = 100
        self.plot.chosen.connect(self._studio.set_k)
        self.plot.restyled.connect(self._draw)
        state.changed.connect(self._refresh)

    def _best(self) -> tuple[int, float, float] | None:
        curves = self._state.curves.get(self._state.key) if self._state.trials else None
        return curves.best(self._studio.weighting) if curves else None

    def _accept(self) -> None:
        if best := self._best():
            self._studio.set_k(best[0])

    def _refresh(self) -> None:
        best, so_far = self._best(), "" if self._state.complete else " so far"
        self.recommendation.setText(f"Recommended{so_far}: k = {best[0]}" if best else "")
        self.recommendation.setEnabled(bool(best))
        self.plot.mark(self._studio.k)
        if not self.plot.dragging:
            self._span = 100 if self._studio.k <= 100 else self._studio.k_limit
        drawing = (self._state.trials, list(self._state.curves), self._studio.weighting, self._span)
        if drawing != self._drawn:
            self._drawn = drawing
            self._draw()

    def _draw(self) -> None:
        state, weighting, plot = self._state, self._studio.weighting, self.plot
        plot.erase()
        self._legend.entries = []
        for trial, text in (("train", "leave-one-out"), ("test", "test")):
            if trial in state.trials:
                self._legend.entries.append((text, QColor(colors().muted), trial == "test"))
        for curves in state.curves.values():
            color, current = curve_color(curves), curves.key == state.key
            self._legend.entries.append((curves.title, color, False))
            for (trial, votes), accuracy in curves.accuracy.items():
                if votes != weighting:
                    continue
                accuracy = accuracy[: self._span]
                ks = np.arange(1, len(accuracy) + 1)
                if current and trial in state.trials:
                    count = len(state.trials[trial])
                    plot.band(ks, *interval(accuracy * count, count), color)
                plot.line(ks, accuracy, color, 2 if current else 1, dashed=trial == "test")
            if best := curves.best(weighting):
                plot.dots([best[0]], [best[1]], color)
        self._legend.update()
