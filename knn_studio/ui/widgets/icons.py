"""Material Design icons in the colors of the current theme."""

from functools import cache

import qtawesome
from PySide6.QtCore import QEvent, QSize, Qt
from PySide6.QtGui import QIcon
from PySide6.QtWidgets import QToolButton

from knn_studio.ui.theme import Colors, colors
from knn_studio.ui.widgets.text import describe


def icon(name: str, color: str | None = None) -> QIcon:
    return _icon(name, color, colors())


@cache
def _icon(name: str, color: str | None, theme: Colors) -> QIcon:
    return qtawesome.icon(
        f"mdi6.{name}",
        color=color or theme.muted,
        color_active=color or theme.text,
        color_on=theme.accent,
        color_on_active=theme.accent,
        color_disabled=theme.faint,
    )


class IconButton(QToolButton):
    def __init__(
        self, glyph: str, name: str, explanation: str = "", checkable: bool = False
    ) -> None:
        super().__init__()
        self.set_glyph(glyph)
        self.setCheckable(checkable)
        self.setIconSize(QSize(20, 20))
        self.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        describe(self, name, explanation)

    def set_glyph(self, glyph: str) -> None:
        self._glyph = glyph
        self.setIcon(icon(glyph))

    def changeEvent(self, event: QEvent) -> None:
        if event.type() == QEvent.Type.StyleChange:
            self.setIcon(icon(self._glyph))
        super().changeEvent(event)
