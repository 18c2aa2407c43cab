"""Rows and columns in one call. An int is a gap, `...` a stretch, and (part, n) grows."""

from types import EllipsisType
from typing import TypeVar

from PySide6.QtWidgets import (
    QBoxLayout,
    QFrame,
    QHBoxLayout,
    QLayout,
    QStackedWidget,
    QVBoxLayout,
    QWidget,
)

Part = QWidget | QLayout | int | EllipsisType | tuple[QWidget | QLayout, int]
Margin = int | tuple[int, int, int, int]
Box = TypeVar("Box", bound=QBoxLayout)


def row(*parts: Part, gap: int = 8, margin: Margin = 0) -> QHBoxLayout:
    return _fill(QHBoxLayout(), parts, gap, margin)


def column(*parts: Part, gap: int = 8, margin: Margin = 0) -> QVBoxLayout:
    return _fill(QVBoxLayout(), parts, gap, margin)


def frame(layout: QLayout | None = None, role: str = "") -> QFrame:
    """A widget around a layout; `role` picks its look from the style sheet."""
    widget = QFrame()
    widget.setProperty("role", role)
    if layout is not None:
        widget.setLayout(layout)
    return widget


def stack(*pages: QWidget) -> QStackedWidget:
    """Pages of which one is shown, at first the first."""
    widget = QStackedWidget()
    for page in pages:
        widget.addWidget(page)
    return widget


class Card(QFrame):
    """A raised panel with round corners."""

    def __init__(self) -> None:
        super().__init__()
        self.setProperty("role", "card")


def _fill(box: Box, parts: tuple[Part, ...], gap: int, margin: Margin) -> Box:
    box.setSpacing(gap)
    box.setContentsMargins(*(margin if isinstance(margin, tuple) else (margin,) * 4))
    for part in parts:
        content, stretch = part if isinstance(part, tuple) else (part, 0)
        if isinstance(content, QWidget):
            box.addWidget(content, stretch)
        elif isinstance(content, QLayout):
            box.addLayout(content, stretch)
        elif isinstance(content, int):
            box.addSpacing(content)
        else:
            box.addStretch(1)
    return box
