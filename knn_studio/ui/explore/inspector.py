"""The query beside one neighbor: where they differ, and how near it is among all images."""

import numpy as np
from PySide6.QtCore import QPointF, QRectF, Qt, Signal
from PySide6.QtGui import QResizeEvent, QShortcut
from PySide6.QtWidgets import QBoxLayout, QWidget

from knn_studio.model.pixels import difference
from knn_studio.ui.context import Context
from knn_studio.ui.jobs import Job
from knn_studio.ui.theme import class_color, colors
from knn_studio.ui.widgets.icons import IconButton
from knn_studio.ui.widgets.layouts import column, row
from knn_studio.ui.widgets.painting import LEFT, RIGHT, Canvas, Painter, heat
from knn_studio.ui.widgets.picture import Picture
from knn_studio.ui.widgets.text import Elided, describe, label, number
from knn_studio.workflows.wording import counted

BINS = 44
MOST_MEASURED = 60_000
# The mean difference that the heat map draws brightest. It is fixed, so that maps can be compared.
HOTTEST = 160


def count_distances(distances: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Counts and edges. Distances that differ by rounding alone share the first bin."""
    low, high = distances.min(), distances.max()
    return np.histogram(distances, BINS, (low, high if high > low * (1 + 1e-9) else 2 * low or 1))


class Histogram(Canvas):
    """The distances to all images, with one neighbor's marked."""

    def __init__(self) -> None:
        super().__init__()
        self.counts, self.edges = np.empty(0, int), np.empty(0)
        self.marked, self.label, self.population = 0.0, -1, 0
        self.setMinimumSize(170, 90)
        describe(self, "Distances", "How many training images lie at each distance from the query.")

    def show_counts(self, histogram: tuple[np.ndarray, np.ndarray]) -> None:
        self.counts, self.edges = histogram
        self.update()

    def draw(self, painter: Painter, area: QRectF) -> None:
        if not self.counts.any():
            return
        theme, plot = colors(), area.adjusted(0, 22, 0, -20)
        whom = "a sample of" if self.counts.sum() < self.population else "all"
        title = f"Distances to {whom} {counted(int(self.counts.sum()), 'image')}"
        painter.text(QRectF(0, 0, area.width(), 18), title, theme.muted)
        step = plot.width() / BINS
        for place, count in enumerate(self.counts):
            height = max(2, (plot.height() - 16) * count / self.counts.max()) if count else 0
            painter.box(
                QRectF(place * step, plot.bottom() - height, step - 1, height), theme.faint, 1
            )
        low, high = self.edges[0], self.edges[-1]
        x = 4 + (plot.width() - 8) * max(self.marked - low, 0) / (high - low)
        color = class_color(self.label) if self.label >= 0 else theme.accent
        painter.line(QPointF(x, plot.top() + 8), QPointF(x, plot.bottom()), color, 2)
        painter.box(QRectF(x - 4, plot.top() + 4, 8, 8), color, 4)
        left, align = (x + 9, LEFT) if x < area.width() / 2 else (x - 89, RIGHT)
        painter.text(QRectF(left, plot.top(), 80, 16), number(self.marked), align=align, size=11)
        axis = QRectF(0, plot.bottom() + 2, area.width(), 18)
        painter.text(axis, f"near {number(max(low, 0))}", theme.muted, size=11)
        painter.text(axis, f"far {number(high)}", theme.muted, RIGHT, 11)


class Inspector(QWidget):
    stepped = Signal(int)

    def __init__(self, context: Context) -> None:
        super().__init__()
        self._querying, self._thumbnails = context.querying, context.thumbnails
        self.rank = 0
        self.heading, self._name = label(role="heading"), Elided(role="caption")
        self.enlarge = IconButton("arrow-expand", "Enlarge the comparison", checkable=True)
        self.steps = (
            IconButton("chevron-left", "Previous neighbor"),
            IconButton("chevron-right", "Next neighbor"),
        )
        self.query, self.neighbor = Picture("query"), Picture("neighbor")
        self.heat, self.histogram = Picture("difference", crisp=True), Histogram()
        describe(self.heat, "Difference", "Bright where the two images' pixels differ most.")
        self._body = row(
            (row(self.query, self.neighbor, self.heat), 5), (self.histogram, 4), gap=18
        )
        header = row(self.heading, (self._name, 1), row(*self.steps, self.enlarge, gap=0), gap=10)
        self.setLayout(column(header, (self._body, 1), gap=4))
        self._measuring = Job(self)
        self._querying.answer_changed.connect(self._measure)
        self._thumbnails.arrived.connect(self._show_neighbor)
        self.enlarge.toggled.connect(self._arrange)
        self.steps[0].clicked.connect(lambda: self._step(-1))
        self.steps[1].clicked.connect(lambda: self._step(1))
        escape = QShortcut(Qt.Key.Key_Escape, self)
        escape.setEnabled(False)
        escape.activated.connect(self.enlarge.toggle)
        self.enlarge.toggled.connect(escape.setEnabled)

    def _step(self, step: int) -> None:
        if (answer := self._querying.answer) and 0 <= self.rank + step < len(answer.neighbors):
            self.inspect(self.rank + step)
            self.stepped.emit(self.rank)

    def inspect(self, rank: int) -> None:
        self.rank, answer = rank, self._querying.answer
        if not (answer and answer.neighbors):
            self.heading.setText("Compare with a neighbor")
            self._name.clear()
            for picture in (self.query, self.neighbor, self.heat):
                picture.set_pixels(None)
            return
        near, dataset = answer.neighbors, answer.space.dataset
        item = near.items[rank]
        self.heading.setText(f"Compare with neighbor {rank + 1}")
        self._name.setText(dataset.items.names[item])
        self.query.set_pixels(answer.question.edits.cropped(answer.picture))
        self.heat.set_pixels(heat(difference(answer.pixels, dataset.items.images[item]) / HOTTEST))
        self.histogram.marked, self.histogram.label = near.distances[rank], int(near.labels[rank])
        self.histogram.update()
        self._show_neighbor()

    def _show_neighbor(self) -> None:
        if (answer := self._querying.answer) and self.rank < len(answer.neighbors):
            item = int(answer.neighbors.items[self.rank])
            side = self.neighbor.width() * self.devicePixelRatioF()
            self.neighbor.image = self._thumbnails.image(item, side)
            self.neighbor.crisp = self._thumbnails.crisp(item)
            self.neighbor.update()

    def _measure(self) -> None:
        self._measuring.cancel()
        self.histogram.show_counts((np.empty(0, int), np.empty(0)))
        if (answer := self._querying.answer) and answer.neighbors:
            space, candidates = answer.space, answer.neighbors.candidates
            self.histogram.population = int(np.count_nonzero(candidates))
            self._measuring.start(
                lambda: count_distances(space.distances(answer.vector, candidates, MOST_MEASURED)),
                self.histogram.show_counts,
            )

    def _arrange(self, large: bool) -> None:
        directions = QBoxLayout.Direction
        self._body.setDirection(directions.TopToBottom if large else directions.LeftToRight)
        self._body.setStretch(1, 2 if large else 4)
        self.enlarge.set_glyph("arrow-collapse" if large else "arrow-expand")

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._show_neighbor()
