"""Drawing that the custom widgets share."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache

import numpy as np
from PySide6.QtCore import QPointF, QRectF, QSizeF, Qt
from PySide6.QtGui import (
    QBrush,
    QColor,
    QFont,
    QFontMetrics,
    QImage,
    QPaintDevice,
    QPainter,
    QPaintEvent,
    QPen,
    QTransform,
)
from PySide6.QtWidgets import QWidget

from knn_studio.ui.theme import colors

_ONE_LINE = Qt.AlignmentFlag.AlignVCenter | Qt.TextFlag.TextSingleLine
LEFT = int(_ONE_LINE | Qt.AlignmentFlag.AlignLeft)
RIGHT = int(_ONE_LINE | Qt.AlignmentFlag.AlignRight)
CENTER = int(_ONE_LINE | Qt.AlignmentFlag.AlignHCenter)
# Images up to this size are enlarged with crisp pixels.
TINY = 64
FORMATS = {
    1: QImage.Format.Format_Grayscale8,
    3: QImage.Format.Format_RGB888,
    4: QImage.Format.Format_RGBA8888,
}
TINTS = {"Red": (235, 72, 72), "Green": (52, 190, 100), "Blue": (72, 130, 255), "Gray": (255,) * 3}
_ELIDE = {False: Qt.TextElideMode.ElideRight, True: Qt.TextElideMode.ElideMiddle}
Color = QColor | str


def to_qimage(pixels: np.ndarray) -> QImage:
    """A copy of (h, w, c) uint8 pixels, in the format that Qt paints fastest."""
    pixels = np.ascontiguousarray(pixels)
    height, width, channels = pixels.shape
    shared = QImage(pixels.data, width, height, width * channels, FORMATS[channels])
    return shared.convertToFormat(QImage.Format.Format_ARGB32_Premultiplied)


def heat(values: np.ndarray) -> np.ndarray:
    """Values from 0 to 1 as uint8 colors that brighten steadily from black-violet to yellow."""
    stops = np.array([(8, 4, 28), (92, 18, 110), (190, 56, 82), (246, 142, 18), (250, 250, 150)])
    return _ramp(values, stops)


def signed(values: np.ndarray) -> np.ndarray:
    """Responses as uint8 colors: orange above zero, blue below, and dark at zero."""
    stops = np.array(
        [(150, 215, 255), (40, 120, 200), (14, 15, 20), (225, 130, 10), (255, 235, 170)]
    )
    return _ramp(0.5 + values / (2 * np.abs(values).max() or 1), stops)


def tinted(vectors: np.ndarray, channels: int) -> np.ndarray:
    """(n, d) pixel vectors as an (n, d, 3) picture, each value in the color of its channel."""
    tints = np.array([TINTS["Gray"]] if channels == 1 else list(TINTS.values())[:3])
    columns = tints[np.arange(vectors.shape[1]) * channels // vectors.shape[1]]
    return (columns * vectors[..., None] // 255).astype(np.uint8)


def _ramp(values: np.ndarray, stops: np.ndarray) -> np.ndarray:
    places = np.linspace(0, 1, len(stops))
    return np.stack([np.interp(values, places, ramp) for ramp in stops.T], -1).astype(np.uint8)


def fitted(size: QSizeF, area: QRectF) -> QRectF:
    """The largest rectangle of a shape in the middle of an area."""
    rect = QRectF(QPointF(), size.scaled(area.size(), Qt.AspectRatioMode.KeepAspectRatio))
    rect.moveCenter(area.center())
    return rect


@cache
def _font(size: int, bold: bool) -> tuple[QFont, QFontMetrics]:
    font = QFont()
    font.setPixelSize(size)
    font.setBold(bold)
    return font, QFontMetrics(font)


def text_width(text: str, size: int) -> int:
    return _font(size, False)[1].horizontalAdvance(text)


@contextmanager
def painting(surface: QPaintDevice) -> Iterator["Painter"]:
    painter = Painter(surface)
    painter.setRenderHint(QPainter.RenderHint.Antialiasing)
    try:
        yield painter
    finally:
        painter.end()


class Painter(QPainter):
    def box(self, rect: QRectF, color: Color, radius: float = 0) -> None:
        self.setPen(Qt.PenStyle.NoPen)
        self.setBrush(QColor(color))
        self.drawRoundedRect(rect, radius, radius)

    def outline(self, rect: QRectF, color: Color, radius: float = 0, width: float = 2) -> None:
        self.setPen(QPen(QColor(color), width))
        self.setBrush(Qt.BrushStyle.NoBrush)
        self.drawRoundedRect(rect, radius, radius)

    def line(self, start: QPointF, end: QPointF, color: Color, width: float = 1) -> None:
        self.setPen(QPen(QColor(color), width))
        self.drawLine(start, end)

    def text(
        self,
        rect: QRectF,
        text: str,
        color: Color | None = None,
        align: int = LEFT,
        size: int = 12,
        bold: bool = False,
        name: bool = False,
    ) -> float:
        """One line, shortened to fit: a `name` in its middle. Returns the width that it took."""
        font, metrics = _font(size, bold)
        if (width := metrics.horizontalAdvance(text)) > rect.width() + 1:
            text = metrics.elidedText(text, _ELIDE[name], int(rect.width()))
            width = metrics.horizontalAdvance(text)
        self.setFont(font)
        self.setPen(QColor(color or colors().text))
        self.drawText(rect, align, text)
        return width

    def dots(self, area: QRectF, points: np.ndarray, colors: np.ndarray, size: float) -> None:
        """(n, 2) points in (n, 4) uint8 colors, the last on top: quick even for 100,000 of them."""
        ratio = self.device().devicePixelRatioF()
        side = max(1, round(size * ratio))
        height, width = int(area.height() * ratio), int(area.width() * ratio)
        x, y = (points * ratio + side / 2).astype(int).T
        seen = (x >= 0) & (x < width + side) & (y >= 0) & (y < height + side)
        canvas = np.zeros((height + 2 * side, width + 2 * side), np.uint32)
        places, values = (y * canvas.shape[1] + x)[seen], colors.view(np.uint32)[seen, 0]
        down, across = np.nonzero(
            np.hypot(*(np.indices((side, side)) - (side - 1) / 2)) <= side / 2
        )
        canvas.put(places[:, None] + down * canvas.shape[1] + across, values.repeat(len(down)))
        self.drawImage(area, to_qimage(canvas[side:-side, side:-side, None].view(np.uint8)))

    def picture(
        self, rect: QRectF, image: QImage, radius: float = 6, crisp: bool | None = None
    ) -> None:
        """An image that covers a rectangle with round corners. Tiny ones keep crisp pixels."""
        scale = max(rect.width() / image.width(), rect.height() / image.height())
        if crisp is None:
            crisp = max(image.width(), image.height()) <= TINY
        ratio = self.device().devicePixelRatioF()
        if not crisp and scale * ratio < 0.7:
            # A brush samples four pixels at most, which is too few to shrink a photo.
            size = (QSizeF(image.size()) * scale * ratio).toSize()
            small = image.scaled(size, mode=Qt.TransformationMode.SmoothTransformation)
            image = image if small.isNull() else small
            scale = max(rect.width() / image.width(), rect.height() / image.height())
        corner = rect.center() - QPointF(image.width(), image.height()) * scale / 2
        brush = QBrush(image)
        brush.setTransform(QTransform(scale, 0, 0, scale, corner.x(), corner.y()))
        self.setRenderHint(QPainter.RenderHint.SmoothPixmapTransform, not crisp)
        self.setPen(Qt.PenStyle.NoPen)
        self.setBrush(brush)
        self.drawRoundedRect(rect, radius, radius)


class Canvas(QWidget):
    """A widget that draws itself in `draw`."""

    def paintEvent(self, event: QPaintEvent) -> None:
        with painting(self) as painter:
            self.draw(painter, area := QRectF(self.rect()))
            by_keyboard = self.window().testAttribute(Qt.WidgetAttribute.WA_KeyboardFocusChange)
            if self.hasFocus() and by_keyboard:
                painter.outline(area.adjusted(0.5, 0.5, -0.5, -0.5), colors().accent, 6, 1)

    def draw(self, painter: Painter, area: QRectF) -> None:
        raise NotImplementedError
