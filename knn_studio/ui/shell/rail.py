"""The buttons on the left that switch views."""

from PySide6.QtCore import QSize, Qt
from PySide6.QtWidgets import QButtonGroup, QFrame

from knn_studio.ui.shell.pages import PAGES
from knn_studio.ui.widgets.icons import IconButton
from knn_studio.ui.widgets.layouts import column


class Rail(QFrame):
    def __init__(self) -> None:
        super().__init__()
        self.setProperty("role", "bar")
        self.group = QButtonGroup(self)
        for number, page in enumerate(PAGES):
            each = IconButton(page.glyph, page.title, page.explanation, checkable=True)
            each.setProperty("role", "rail")
            each.setText(page.title)
            each.setToolButtonStyle(Qt.ToolButtonStyle.ToolButtonTextUnderIcon)
            each.setIconSize(QSize(24, 24))
            each.setFixedSize(64, 58)
            self.group.addButton(each, number)
        self.help = IconButton("help-circle-outline", "Explain this view")
        self.help.setFixedSize(64, 36)
        self.setLayout(column(*self.group.buttons(), ..., self.help, margin=(6, 12, 6, 6)))
