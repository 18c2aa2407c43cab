"""A scrolling grid of thumbnails. Only visible tiles cost anything, however many there are."""

from collections.abc import Callable

from PySide6.QtCore import QEvent, QPoint, QPointF, QRectF, Qt, Signal
from PySide6.QtGui import (
    QColor,
    QContextMenuEvent,
    QHelpEvent,
    QKeyEvent,
    QKeySequence,
    QMouseEvent,
    QPaintEvent,
    QPixmap,
    QResizeEvent,
    QWheelEvent,
)
from PySide6.QtWidgets import QAbstractScrollArea, QFrame, QToolTip

from knn_studio.ui.theme import colors, rgba
from knn_studio.ui.thumbnails import Thumbnails
from knn_studio.ui.widgets.painting import CENTER, Painter, painting
from knn_studio.ui.widgets.text import tooltip
from knn_studio.ui.widgets.tiles import CAPTION, STRIPE, Tile

GAP = 7
EDGE = 3  # Room for the outline of the current tile.


class Grid(QAbstractScrollArea):
    """Tiles are known by position; `tile_at` makes each one when it is needed."""

    inset = 0  # Room on the left of each row, for `draw_row`.
    fixed_columns = 0
    picked = Signal(int)  # By a click or an arrow key.
    activated = Signal(int)  # By a double click or Enter.
    menu_wanted = Signal(object, QPoint)  # The source, and where on the screen.
    zoomed = Signal(int)
    selection_changed = Signal()

    def __init__(
        self, thumbnails: Thumbnails, tile_at: Callable[[int], Tile], captions: bool = False
    ) -> None:
        super().__init__()
        self._thumbnails, self.tile_at = thumbnails, tile_at
        self._footer = STRIPE + (CAPTION if captions else 0)
        self.count, self.current, self.side = 0, -1, 80
        self.selected: set[int] = set()  # More than the current tile, by Shift or Ctrl.
        self._anchor = 0
        self.empty_text = ""
        self._drawn: dict[tuple[object, ...], QPixmap] = {}
        self.setFrameShape(QFrame.Shape.NoFrame)
        self.setVerticalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOn)
        self.viewport().setAutoFillBackground(False)
        self._lay_out()
        thumbnails.arrived.connect(self.viewport().update)

    def set_count(self, count: int) -> None:
        self.count = count
        self.current = self.current if self.current < count else -1
        self.selected = set()
        self._lay_out()

    def set_side(self, side: int) -> None:
        """Aim for tiles of this size. The top row's first tile stays in view."""
        first = self.verticalScrollBar().value() // self._row_height * self.columns
        self.side = side
        self._lay_out()
        self.verticalScrollBar().setValue(first // self.columns * self._row_height)

    def set_current(self, position: int) -> None:
        """Outline a tile and scroll to it; -1 for none."""
        self.current = position
        if position >= 0:
            bar, rect = self.verticalScrollBar(), self.tile_rect(position)
            below = rect.bottom() + self._footer + EDGE - self.viewport().height()
            bar.setValue(bar.value() + int(min(rect.top() - EDGE, max(below, 0))))
            self.setAccessibleDescription(", ".join(self.tile_at(position).tip))
        self.viewport().update()

    def has(self, position: int) -> bool:
        """Whether there is a tile at a position. The first of a row must always be there."""
        return True

    def draw_row(self, painter: Painter, row: int, area: QRectF) -> None:
        """Whatever goes in a row's `inset`."""

    def selected_items(self) -> list[int]:
        positions = sorted(self.selected) or [self.current]
        sources = (self.tile_at(position).source for position in positions if position >= 0)
        return [source for source in sources if isinstance(source, int)]

    def select_all(self) -> None:
        self.selected = set(range(self.count))
        self.selection_changed.emit()
        self.viewport().update()

    def side_to_fit(self, count: int, smallest: int, largest: int) -> int:
        """The largest tile at which `count` of them need no scrolling."""
        for columns in range(
            max(1, self._width // (largest + GAP)), self._width // (smallest + GAP)
        ):
            pitch = self._width // columns
            if -(-count // columns) * (pitch + self._footer) <= self.viewport().height():
                return pitch - GAP
        return smallest

    def tile_rect(self, position: int) -> QRectF:
        row, column = divmod(position, self.columns)
        left = EDGE + self.inset + column * self._width // self.columns
        top = EDGE + row * self._row_height - self.verticalScrollBar().value()
        side = self._width // self.columns - GAP
        return QRectF(left, top, side, side)

    def position_at(self, point: QPointF) -> int:
        row = int(point.y() - EDGE + self.verticalScrollBar().value()) // self._row_height
        column = int(point.x() - EDGE - self.inset) * self.columns // self._width
        position = row * self.columns + column
        inside = 0 <= column < self.columns and 0 <= position < self.count
        return position if inside and self.has(position) else -1

    def _lay_out(self) -> None:
        self._width = max(self.viewport().width() - 2 * EDGE - self.inset, 16) + GAP
        self.columns = self.fixed_columns or max(1, round(self._width / (self.side + GAP)))
        self._row_height = self._width // self.columns + self._footer
        bar, height = self.verticalScrollBar(), self.viewport().height()
        bar.setRange(0, max(0, -(-self.count // self.columns) * self._row_height - height))
        bar.setPageStep(height)
        bar.setSingleStep(30)
        bar.setEnabled(bar.maximum() > 0)
        self.viewport().update()

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._lay_out()

    def paintEvent(self, event: QPaintEvent) -> None:
        top, view = self.verticalScrollBar().value(), self.viewport()
        first = top // self._row_height * self.columns
        last = ((top + view.height()) // self._row_height + 1) * self.columns
        with painting(view) as painter:
            if not self.count:
                painter.text(QRectF(view.rect()), self.empty_text, colors().muted, CENTER, 13)
            earlier, self._drawn = self._drawn, {}
            for position in filter(self.has, range(first, min(last, self.count))):
                rect = self.tile_rect(position)
                if self.inset and position % self.columns == 0:
                    margin = QRectF(EDGE, rect.y(), self.inset, rect.height())
                    self.draw_row(painter, position // self.columns, margin)
                pixmap = self._pixmap(self.tile_at(position), rect.width(), earlier)
                painter.drawPixmap(rect.topLeft(), pixmap)
                if position in self.selected:
                    painter.box(rect, QColor(*rgba(colors().accent)[:3], 90), 5)
                    painter.outline(rect, colors().accent, 5)
            if first <= self.current < last:
                rect = self.tile_rect(self.current).adjusted(-1.5, -1.5, 1.5, 1.5)
                painter.outline(rect, colors().accent if self.hasFocus() else colors().text, 6, 2.5)

    def _pixmap(
        self, tile: Tile, side: float, earlier: dict[tuple[object, ...], QPixmap]
    ) -> QPixmap:
        """A tile as it was drawn for the last paint, if nothing about it has changed."""
        ratio = self.devicePixelRatioF()
        image = self._thumbnails.image(tile.source, side * ratio)
        key = (tile, side, ratio, image.cacheKey(), colors().page)
        if (pixmap := earlier.get(key)) is None:
            pixmap = QPixmap(round(side * ratio), round((side + self._footer) * ratio))
            pixmap.setDevicePixelRatio(ratio)
            pixmap.fill(Qt.GlobalColor.transparent)
            with painting(pixmap) as painter:
                crisp = self._thumbnails.crisp(tile.source)
                tile.draw(painter, image, QRectF(0, 0, side, side), crisp)
        self._drawn[key] = pixmap
        return pixmap

    def _pick(self, position: int, keys: Qt.KeyboardModifier) -> None:
        while not self.has(position):
            position -= 1
        if keys & Qt.KeyboardModifier.ShiftModifier and self.current >= 0:
            self._anchor = self._anchor if self.selected else self.current
            self.selected = set(range(min(self._anchor, position), max(self._anchor, position) + 1))
        elif keys & Qt.KeyboardModifier.ControlModifier:
            self.selected = (self.selected or {self.current}) - {-1} ^ {position}
            self._anchor = position
        else:
            self.selected = set()
        self.set_current(position)
        self.selection_changed.emit()
        self.picked.emit(position)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        if event.button() != Qt.MouseButton.LeftButton:
            event.ignore()
        elif (position := self.position_at(event.position())) >= 0:
            self._pick(position, event.modifiers())

    def mouseDoubleClickEvent(self, event: QMouseEvent) -> None:
        if event.button() != Qt.MouseButton.LeftButton:
            event.ignore()
        elif self.current >= 0 and self.position_at(event.position()) >= 0:
            self.activated.emit(self.current)

    def contextMenuEvent(self, event: QContextMenuEvent) -> None:
        by_mouse = event.reason() == QContextMenuEvent.Reason.Mouse
        position = self.position_at(QPointF(event.pos())) if by_mouse else self.current
        if position >= 0:
            if position not in self.selected:
                self._pick(position, Qt.KeyboardModifier.NoModifier)
            self.menu_wanted.emit(self.tile_at(position).source, event.globalPos())

    def wheelEvent(self, event: QWheelEvent) -> None:
        if event.modifiers() & Qt.KeyboardModifier.ControlModifier:
            self.zoomed.emit(event.angleDelta().y() // 10)
        else:
            super().wheelEvent(event)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        page = max(1, self.viewport().height() // self._row_height) * self.columns
        key = Qt.Key
        steps: dict[int, int] = {
            key.Key_Left: -1, key.Key_Right: 1,
            key.Key_Up: -self.columns, key.Key_Down: self.columns,
            key.Key_PageUp: -page, key.Key_PageDown: page,
            key.Key_Home: -self.count, key.Key_End: self.count,
        }  # fmt: skip
        if event.key() in steps and self.count:
            self._pick(
                min(max(self.current + steps[event.key()], 0), self.count - 1), event.modifiers()
            )
        elif event.matches(QKeySequence.StandardKey.SelectAll):
            self.select_all()
        elif event.key() in (key.Key_Return, key.Key_Enter) and self.current >= 0:
            self.activated.emit(self.current)
        else:
            super().keyPressEvent(event)

    def viewportEvent(self, event: QEvent) -> bool:
        if isinstance(event, QHelpEvent):
            position = self.position_at(QPointF(event.pos()))
            lines = self.tile_at(position).tip if position >= 0 else ()
            QToolTip.showText(event.globalPos(), tooltip(*lines), self)
            return True
        return super().viewportEvent(event)
