"""The query's picture, and the tools that change it."""

from typing import Literal

from PySide6.QtCore import QPointF, QRectF, Qt, Signal
from PySide6.QtGui import QColor, QKeyEvent, QMouseEvent, QPainterPath
from PySide6.QtWidgets import QWidget

from knn_studio.model.edits import NO_EDITS, WHOLE, Edits
from knn_studio.ui.querying import Querying
from knn_studio.ui.theme import colors
from knn_studio.ui.widgets.icons import IconButton
from knn_studio.ui.widgets.keys import ARROWS
from knn_studio.ui.widgets.layouts import column, row
from knn_studio.ui.widgets.painting import CENTER, Painter
from knn_studio.ui.widgets.picture import Picture

Tool = Literal["crop", "shift", "brighten"]
SIDE = 196
SMALLEST_CROP = 0.06
CURSORS = {
    "crop": Qt.CursorShape.CrossCursor,
    "shift": Qt.CursorShape.SizeAllCursor,
    "brighten": Qt.CursorShape.SizeVerCursor,
}
PROMPTS = {"crop": "Drag a box", "shift": "Drag to shift", "brighten": "Drag up or down"}


class QueryPicture(Picture):
    """Dragging applies the tool. With a `lens` it shows the pixels that the search sees instead."""

    pointed = Signal(int, int)

    def __init__(self, querying: Querying) -> None:
        super().__init__()
        self._querying = querying
        self.tool: Tool | None = None
        self.lens: tuple[int, int, int, int] | None = None
        self.spot, self.as_seen = (0, 0), False
        self._start: tuple[QPointF, Edits] | None = None
        self.setAccessibleName("Query image")
        self.setFixedSize(SIDE, SIDE)
        self.setMouseTracking(True)
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        querying.answer_changed.connect(self.refresh)

    def refresh(self) -> None:
        answer, asked = self._querying.answer, self._querying.asked
        self.crisp = True if self.lens else None
        if answer:
            seen = answer.seen if self.as_seen and not self.tool else None
            self.set_pixels(
                answer.pixels if self.lens else answer.picture if seen is None else seen
            )
        elif not asked:
            self.set_pixels(None)

    def draw(self, painter: Painter, area: QRectF) -> None:
        super().draw(painter, area)
        answer, whole = self._querying.answer, self.image_rect()
        if not answer:
            return
        edits = answer.question.edits
        if self.lens:
            painter.outline(self.pixels_rect(*self.lens), "black", 0, 3)
            painter.outline(self.pixels_rect(*self.lens), "white", 0, 1.5)
            painter.outline(self.pixels_rect(*self.spot), colors().accent)
            return
        if edits.crop != WHOLE and (self.tool or not self.as_seen):
            rows, columns = edits.window(answer.picture.shape)
            size = (rows.stop - rows.start, columns.stop - columns.start)
            kept, outside = self.pixels_rect(rows.start, columns.start, *size), QPainterPath()
            outside.addRect(whole)
            outside.addRect(kept)
            painter.fillPath(outside, QColor(12, 13, 16, 170))
            painter.outline(kept, "white", 0, 1.5)
        if self.tool and edits == NO_EDITS:
            badge = QRectF(area.center().x() - 58, area.bottom() - 28, 116, 21)
            painter.box(badge, QColor(12, 13, 16, 200), 6)
            painter.text(badge, PROMPTS[self.tool], "white", CENTER, 11)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        if self._querying.asked and event.button() == Qt.MouseButton.LeftButton:
            self._start = (event.position(), self._querying.asked.edits)

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        self._start = None

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        if self.lens and not self.image.isNull():
            self.pointed.emit(*self.pixel_at(event.position()))
        elif self._start and self.tool == "crop":
            (x0, y0), (x1, y1) = map(self.fraction_at, (self._start[0], event.position()))
            self._crop(min(x0, x1), min(y0, y1), max(x0, x1), max(y0, y1))
        elif self._start:
            move, rect = event.position() - self._start[0], self.image_rect()
            self._move(self._start[1], move.x() / rect.width(), move.y() / rect.height())

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() not in ARROWS or not self._querying.asked:
            super().keyPressEvent(event)
            return
        (across, down), edits = ARROWS[event.key()], self._querying.asked.edits
        if self.lens:
            self.pointed.emit(self.spot[0] + down, self.spot[1] + across)
            return
        height, width = self._querying.asked.query.dataset.shape[:2]
        x, y = across / width, down / height
        if self.tool != "crop":
            self._move(edits, x, y)
        elif event.modifiers() & Qt.KeyboardModifier.ShiftModifier:
            self._crop(edits.crop[0] + x, edits.crop[1] + y, *edits.crop[2:])
        else:
            self._crop(*edits.crop[:2], edits.crop[2] + x, edits.crop[3] + y)

    def _crop(self, left: float, top: float, right: float, bottom: float) -> None:
        if min(right - left, bottom - top) >= SMALLEST_CROP:
            self._querying.edit(crop=(max(left, 0), max(top, 0), min(right, 1), min(bottom, 1)))

    def _move(self, edits: Edits, x: float, y: float) -> None:
        if self.tool == "brighten":
            self._querying.edit(
                brightness=min(max(edits.brightness + round(255 * (x - y)), -255), 255)
            )
        elif self.tool == "shift":
            shift = (edits.shift[0] + x, edits.shift[1] + y)
            self._querying.edit(shift=tuple(min(max(part, -1.0), 1.0) for part in shift))


class Editor(QWidget):
    def __init__(self, querying: Querying) -> None:
        super().__init__()
        self._querying = querying
        self.picture = QueryPicture(querying)
        self.tools: dict[Tool, IconButton] = {
            "crop": IconButton("crop", "Crop", "Crop: drag a box on the image.", True),
            "shift": IconButton("cursor-move", "Shift", "Shift: drag the image.", True),
            "brighten": IconButton("brightness-6", "Brighten", "Brighten: drag up or down.", True),
        }
        self.flip = IconButton("flip-horizontal", "Flip", "Flip left to right.", True)
        self.invert = IconButton("invert-colors", "Invert", "Invert the colors.", True)
        self.reset = IconButton("restore", "Undo all edits")
        self.numbers = IconButton(
            "code-brackets", "Show the numbers", "Show the image as the computer sees it.", True
        )
        buttons = (*self.tools.values(), self.flip, self.invert, self.reset, self.numbers)
        for each in buttons:
            each.setFixedSize(SIDE // len(buttons), 28)
        self.setLayout(column(self.picture, row(*buttons, gap=0), ..., gap=4))
        for tool, each in self.tools.items():
            each.clicked.connect(lambda on, tool=tool: self._pick(tool if on else None))
        self.flip.clicked.connect(lambda on: querying.edit(flip=on))
        self.invert.clicked.connect(lambda on: querying.edit(invert=on))
        self.reset.clicked.connect(querying.undo_edits)
        self.numbers.clicked.connect(lambda: self._pick(None))
        querying.answer_changed.connect(self._refresh)

    def _pick(self, tool: Tool | None) -> None:
        self.picture.tool = tool
        for name, each in self.tools.items():
            each.setChecked(name == tool)
        if tool:
            self.numbers.setChecked(False)
        self.picture.setCursor(CURSORS[tool] if tool else Qt.CursorShape.ArrowCursor)
        self.picture.setFocus()
        self.picture.refresh()

    def _refresh(self) -> None:
        edits = self._querying.asked.edits if self._querying.asked else NO_EDITS
        self.flip.setChecked(edits.flip)
        self.invert.setChecked(edits.invert)
        self.reset.setEnabled(edits != NO_EDITS)
