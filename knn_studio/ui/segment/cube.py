"""A sample of the pixels as points in the RGB cube, with the centers and the way that they came."""

from itertools import combinations, product

import numpy as np
from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QKeyEvent, QMouseEvent, QPen

from knn_studio.ui.context import Context
from knn_studio.ui.segment import looks
from knn_studio.ui.segment.state import Segmenting
from knn_studio.ui.theme import class_colors, colors
from knn_studio.ui.widgets.keys import ARROWS
from knn_studio.ui.widgets.painting import CENTER, Canvas, Painter
from knn_studio.ui.widgets.text import describe

POINTS = 3000
CORNERS = np.array(list(product((0, 255), repeat=3)))
EDGES = [(a, b) for a, b in combinations(range(8), 2) if (a ^ b).bit_count() == 1]
AXES = {"R": (4, "#f0605a"), "G": (2, "#34be64"), "B": (1, "#5b8cff")}


class Cube(Canvas):
    def __init__(self, context: Context, state: Segmenting) -> None:
        super().__init__()
        self._state, self._job = state, context.job(self)
        self.turn, self.tilt, self.distinct = 0.45, 0.35, False
        self._pressed = QPointF()
        self._points, self._labels = np.empty((0, 3), np.uint8), np.empty(0, int)
        self._paths = np.empty((1, 0, 3))
        self._slots = np.empty(0, int)
        self._labeled: object = None
        self.setMinimumSize(150, 110)
        self.setCursor(Qt.CursorShape.OpenHandCursor)
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        describe(
            self, "Color cube", "Each pixel is a point at its red, green and blue. Drag to turn."
        )
        state.changed.connect(self._refresh)

    def _refresh(self) -> None:
        state = self._state
        pixels, clustering, step, slots = state.pixels, state.clustering, state.step, state.slots
        self.update()
        if pixels and clustering and self._labeled != (clustering, step):
            self._labeled = (clustering, step)
            recipe, history = clustering.recipe, clustering.history[: step + 1]

            def gather() -> tuple[np.ndarray, ...]:
                spots = pixels.sample(POINTS)
                points = looks.with_alpha(pixels.image[spots][None])[0, :, :3]
                paths = np.stack([pixels.colors_of(recipe, centers) for centers in history])
                return points, pixels.label_points(recipe, history[-1], *spots), paths, slots

            self._job.start(gather, self._show)

    def _show(self, gathered: tuple[np.ndarray, ...]) -> None:
        self._points, self._labels, self._paths, self._slots = gathered
        self.update()

    def project(self, rgb: np.ndarray) -> np.ndarray:
        """(..., 3) colors as x and y in the widget, and depth towards the viewer."""
        sin, sin_tilt = np.sin([self.turn, self.tilt])
        cos, cos_tilt = np.cos([self.turn, self.tilt])
        turning = np.array([[cos, 0, -sin], [0, 1, 0], [sin, 0, cos]])
        tilting = np.array([[1, 0, 0], [0, -cos_tilt, sin_tilt], [0, sin_tilt, cos_tilt]])
        size = min(self.width() / 1.6, self.height() / 1.68)
        middle = (self.width() / 2, self.height() / 2, 0)
        return (rgb / 255 - 0.5) @ (tilting @ turning).T * size + middle

    def draw(self, painter: Painter, area: QRectF) -> None:
        theme, corners = colors(), [QPointF(x, y) for x, y, _ in self.project(CORNERS)]
        for a, b in EDGES:
            painter.line(corners[a], corners[b], theme.line)
        for name, (corner, color) in AXES.items():
            painter.line(corners[0], corners[corner], color, 1.2)
            tip = corners[corner] + (corners[corner] - corners[0]) * 0.07
            painter.text(QRectF(tip.x() - 8, tip.y() - 8, 16, 16), name, color, CENTER, 11, True)
        if not len(self._points) or not self._state.clustering:
            return
        fills = class_colors(self._slots) if self.distinct else self._paths[-1]
        painter.dots(area, *self._cloud(fills), 2)
        paths = self.project(self._paths)
        for cluster in np.argsort(paths[-1, :, 2]):
            path = [QPointF(x, y) for x, y, _ in paths[:, cluster]]
            painter.setPen(QPen(QColor(theme.text), 1))
            painter.drawPolyline(path)
            radius = 8 if cluster == self._state.pointed else 6 if len(fills) < 20 else 4
            disc = QRectF(path[-1].x() - radius, path[-1].y() - radius, 2 * radius, 2 * radius)
            painter.box(disc, QColor(*np.rint(fills[cluster]).astype(int).tolist()), radius)
            painter.outline(disc, theme.text, radius, 1.5)

    def _cloud(self, fills: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The points' places and colors, the far ones first."""
        spots = self.project(self._points)
        order = np.argsort(spots[:, 2])
        dots = looks.with_alpha((fills[self._labels] if self.distinct else self._points)[None])[0]
        if self._state.pointed is not None:
            dots[self._labels != self._state.pointed, 3] = 30
            order = order[np.argsort(dots[order, 3], kind="stable")]
        return spots[order, :2], dots[order]

    def _rotate(self, move: QPointF) -> None:
        self.turn -= move.x() / 90
        self.tilt = min(max(self.tilt + move.y() / 90, -1.5), 1.5)
        self.update()

    def mousePressEvent(self, event: QMouseEvent) -> None:
        self._pressed = event.position()

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        self._rotate(event.position() - self._pressed)
        self._pressed = event.position()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() in ARROWS:
            self._rotate(QPointF(*ARROWS[event.key()]) * 10)
        else:
            super().keyPressEvent(event)
