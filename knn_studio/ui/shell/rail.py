"""The buttons on the left that switch views."""

from collections.abc import Sequence

from PySide6.QtCore import QSize, Qt
from PySide6.QtWidgets import QButtonGroup, QFrame

from knn_studio.ui.context import View
from knn_studio.ui.widgets.icons import IconButton
from knn_studio.ui.widgets.layouts import column


class Rail(QFrame):
    def __init__(self, views: Sequence[type[View]]) -> None:
        super().__init__()
        self.setProperty("role", "bar")
        self.group = QButtonGroup(self)
        for number, view in enumerate(views):
            each = IconButton(view.glyph, view.title, checkable=True)
            each.setProperty("role", "rail")
            each.setText(view.title)
            each.setToolButtonStyle(Qt.ToolButtonStyle.ToolButtonTextUnderIcon)
            each.setIconSize(QSize(24, 24))
            each.setFixedSize(64, 58)
            self.group.addButton(each, number)
        self.setLayout(column(*self.group.buttons(), ..., margin=(6, 12, 6, 6)))
