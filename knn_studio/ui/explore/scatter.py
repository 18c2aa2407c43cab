"""Images as points that become thumbnails on zoom, with a lasso and the query's neighbors."""

import numpy as np
from PySide6.QtCore import QPointF, QRectF, Qt, Signal
from PySide6.QtGui import QColor, QImage, QKeyEvent, QKeySequence, QMouseEvent, QPen, QPolygonF
from PySide6.QtWidgets import QToolTip

from knn_studio.ui.context import Context
from knn_studio.ui.querying import Answer
from knn_studio.ui.theme import colors
from knn_studio.ui.widgets.painting import Painter, painting
from knn_studio.ui.widgets.text import tooltip
from knn_studio.ui.widgets.tiles import item_tile
from knn_studio.ui.widgets.viewer import Camera, Viewer

WORLD = 1000
THUMBNAIL, MARGIN = 44, 14
# Thumbnails appear once this few points are in view, or, after zooming in, this many.
ALWAYS_PICTURED, PICTURED = 100, 2500
REACH = 20


class Scatter(Viewer):
    """`items` ascending, with their `points` from -1 to 1, RGBA `tints`, and which are `lit`."""

    lassoed = Signal(object)  # A mask over all of the dataset's items.

    def __init__(self, context: Context) -> None:
        self.camera = Camera(context)
        super().__init__(self.camera, "Map of the dataset")
        self.camera.frame(WORLD, WORLD)
        self._context = context
        self.items, self.points = np.empty(0, int), np.empty((0, 2), np.float32)
        self.tints, self.lit = np.empty((0, 4), np.uint8), np.empty(0, bool)
        self.lassoing = False
        self._pictured: list[tuple[QRectF, int]] = []
        self._lasso: list[QPointF] = []
        context.thumbnails.arrived.connect(self.update)

    @property
    def _scale(self) -> float:
        """Screen pixels for each unit of `points`. Thumbnails need a wider margin than dots."""
        margin = THUMBNAIL if len(self.items) <= ALWAYS_PICTURED else MARGIN
        return WORLD * self.camera.scale * (0.5 - margin / min(self.size().toTuple()))

    def spots(self) -> np.ndarray:
        """The (m, 2) places of the points in the widget."""
        middle = self.camera.to_pane(QPointF(WORLD / 2, WORLD / 2))
        return self.points * self._scale + (middle.x(), middle.y())

    def draw(self, painter: Painter, area: QRectF) -> None:
        theme, spots = colors(), self.spots()
        painter.box(area, theme.panel, 10)
        seen = np.flatnonzero(
            self.lit & ((spots > 0) & (spots < self.size().toTuple())).all(axis=1)
        )
        size = float(np.clip(330 / np.sqrt(len(seen) + 1), 2, 7))
        order = np.concatenate([np.flatnonzero(~self.lit), seen])
        painter.dots(area, spots[order], self.tints[order], size)
        self._pictured = []
        if len(seen) <= (PICTURED if self.camera.zoom > 2 else ALWAYS_PICTURED):
            self._draw_thumbnails(painter, spots, seen)
        self._draw_query(painter, spots)
        if self._lasso:
            fill = QColor(theme.accent)
            painter.setPen(QPen(fill, 1.5))
            fill.setAlpha(40)
            painter.setBrush(fill)
            painter.drawPolygon(QPolygonF(self._lasso))

    def _draw_thumbnails(self, painter: Painter, spots: np.ndarray, seen: np.ndarray) -> None:
        """Each cell of a grid that moves with the map shows the image nearest to its middle.

        The query and its neighbors come first. The `spots` move to the middles of their cells.
        """
        scale = self._scale
        pitch = 2 ** (np.ceil(4 * np.log2(THUMBNAIL / scale)) / 4)
        cells, offsets = np.divmod(self.points[seen], pitch)
        ranks, anchors = np.full(len(self.items), len(self.items)), self._anchors()
        ranks[anchors] = np.arange(len(anchors))
        central = np.lexsort((np.abs(offsets - pitch / 2).max(axis=1), ranks[seen]))
        _, firsts = np.unique(cells[central] @ (1e5, 1), return_index=True)
        thumbnails, side = self._context.thumbnails, pitch * scale - 7
        spots[seen] += (pitch / 2 - offsets) * scale
        for first in central[firsts].tolist():
            at, item = seen[first], int(self.items[seen[first]])
            rect = _square(spots[at], side)
            painter.fillRect(rect.adjusted(-2, -2, 2, 2), QColor(*self.tints[at].tolist()))
            painter.picture(rect, thumbnails.image(item, side * self.devicePixelRatioF()), 0, False)
            self._pictured.append((rect, item))

    def _draw_query(self, painter: Painter, spots: np.ndarray) -> None:
        """An image that is not on the map lands beside its nearest neighbors that are."""
        answer, theme = self._context.querying.answer, colors()
        if not (answer and len(self.items)):
            return
        near, own = answer.neighbors.items, _own(answer)
        anchors = self._positions(np.array([*own, *near], int))
        if not len(anchors):
            return
        place = spots[anchors[0]]
        if self.items[anchors[0]] not in own:
            place = np.median(spots[anchors[:5]], axis=0)
        for spot in spots[self._positions(near[: self._context.studio.k])]:
            painter.line(QPointF(*place), QPointF(*spot), theme.text, 1)
            painter.outline(_square(spot, 9), theme.text, 4.5, 1.5)
        if tiles := [rect for rect, item in self._pictured if item in own]:
            image = self._context.thumbnails.image(own[0], THUMBNAIL * self.devicePixelRatioF())
            painter.picture(tiles[0], image, 0, False)
            painter.outline(tiles[0].adjusted(-2, -2, 2, 2), theme.text, 3, 3)
        else:
            painter.box(_square(place, 14), theme.text, 7)
            painter.outline(_square(place, 14), theme.panel, 7)

    def _anchors(self) -> np.ndarray:
        """The positions of the query and of its k neighbors, if they are on the map."""
        if not ((answer := self._context.querying.answer) and len(self.items)):
            return np.empty(0, int)
        near = answer.neighbors.items[: self._context.studio.k]
        return self._positions(np.array([*_own(answer), *near], int))

    def _positions(self, items: np.ndarray) -> np.ndarray:
        """Where in `self.items` those of some items are that are on the map."""
        places = np.searchsorted(self.items, items).clip(max=len(self.items) - 1)
        return places[self.items[places] == items]

    def _item_at(self, point: QPointF) -> int | None:
        for rect, item in self._pictured:
            if rect.contains(point):
                return item
        far = np.where(self.lit, np.abs(self.spots() - point.toTuple()).max(axis=1), np.inf)
        return int(self.items[far.argmin()]) if far.min(initial=np.inf) < REACH else None

    def point_at(self, point: QPointF) -> None:
        item, dataset = self._item_at(point), self._context.studio.dataset
        lines = item_tile(dataset, item).tip if dataset and item is not None else ()
        QToolTip.showText(self.mapToGlobal(point.toPoint()), tooltip(*lines), self)

    def click_at(self, point: QPointF) -> None:
        if (item := self._item_at(point)) is not None:
            self._context.querying.ask(item)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        if self.lassoing or event.modifiers() & Qt.KeyboardModifier.ShiftModifier:
            self._lasso = [event.position()]
        super().mousePressEvent(event)

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        if self._lasso:
            self._lasso.append(event.position())
            self.update()
        else:
            super().mouseMoveEvent(event)

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        outline, self._lasso = self._lasso, []
        self.update()
        if len(outline) < 3:
            super().mouseReleaseEvent(event)
        else:
            self._select(QPolygonF(outline))

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.matches(QKeySequence.StandardKey.SelectAll):
            self._select(QPolygonF(QRectF(self.rect())))
        else:
            super().keyPressEvent(event)

    def _select(self, outline: QPolygonF) -> None:
        if not (dataset := self._context.studio.dataset):
            return
        stencil = QImage(self.size(), QImage.Format.Format_Grayscale8)
        stencil.fill(0)
        with painting(stencil) as painter:
            painter.setBrush(QColor("white"))
            painter.drawPolygon(outline, Qt.FillRule.WindingFill)
        lines = np.asarray(stencil.constBits()).reshape(stencil.height(), -1)
        covered = lines[:, : stencil.width()]
        x, y = (self.spots() + 1).clip(0, (self.width() + 1, self.height() + 1)).astype(int).T
        inside = np.zeros(len(dataset.items), bool)
        inside[self.items] = self.lit & (np.pad(covered, 1)[y, x] > 127)
        if inside.any():
            self.lassoed.emit(inside)


def _own(answer: Answer) -> list[int]:
    """The query's item, if it is an item and unchanged."""
    item = answer.question.query.item
    return [] if item is None or answer.question.edited else [item]


def _square(center: np.ndarray, side: float) -> QRectF:
    return QRectF(center[0] - side / 2, center[1] - side / 2, side, side)
