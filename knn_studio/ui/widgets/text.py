"""Labels and wording. Whatever passes through here stays plain text."""

import html
import math

from PySide6.QtCore import QSize, Qt
from PySide6.QtGui import QPainter, QPaintEvent
from PySide6.QtWidgets import QLabel, QWidget


def label(text: str = "", role: str = "", wrap: bool = False) -> QLabel:
    """A label; `role` picks its look from the style sheet."""
    widget = QLabel(text, textFormat=Qt.TextFormat.PlainText, wordWrap=wrap)
    widget.setProperty("role", role)
    return widget


class Elided(QLabel):
    """A one-line label that shortens its text rather than widen the window."""

    def __init__(self, text: str = "", role: str = "") -> None:
        super().__init__(text, textFormat=Qt.TextFormat.PlainText)
        self.setProperty("role", role)

    def minimumSizeHint(self) -> QSize:
        return QSize(0, super().minimumSizeHint().height())

    def paintEvent(self, event: QPaintEvent) -> None:
        area = self.contentsRect()
        text = self.fontMetrics().elidedText(self.text(), Qt.TextElideMode.ElideRight, area.width())
        with QPainter(self) as painter:
            painter.drawText(area, self.alignment() | Qt.AlignmentFlag.AlignVCenter, text)


def tooltip(*lines: str) -> str:
    """Qt reads a tooltip as HTML if it looks like it, so this makes it HTML for certain."""
    return "<qt>" + "<br>".join(html.escape(line) for line in lines) + "</qt>" if lines else ""


def describe(widget: QWidget, name: str, explanation: str = "") -> None:
    """Name a widget for screen readers, and explain it in a tooltip."""
    widget.setAccessibleName(name)
    widget.setAccessibleDescription(explanation)
    widget.setToolTip(tooltip(explanation or name))


def number(value: float) -> str:
    """A distance, with as many decimals as tell neighbors apart."""
    return f"{value:,.{0 if value >= 1000 or value == 0 else 1 if value >= 10 else 3}f}"


def percent(share: float, decimals: int = 1) -> str:
    return "–" if math.isnan(share) else f"{share:.{decimals}%}"
