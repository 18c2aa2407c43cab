"""A read-only table whose rows start with a colored dot."""

from collections.abc import Sequence

from PySide6.QtCore import Qt
from PySide6.QtGui import QColor, QIcon, QPixmap
from PySide6.QtWidgets import QHeaderView, QTreeWidget, QTreeWidgetItem

from knn_studio.ui.widgets.painting import painting
from knn_studio.ui.widgets.text import tooltip

RIGHT = Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter


class Table(QTreeWidget):
    """The first column takes the spare width, and the others are set right."""

    def __init__(self, name: str, headers: Sequence[str]) -> None:
        super().__init__()
        self.setAccessibleName(name)
        self.setRootIsDecorated(False)
        self.setUniformRowHeights(True)
        self.setTextElideMode(Qt.TextElideMode.ElideMiddle)
        self.setHeaderLabels(list(headers))
        self.header().setStretchLastSection(False)
        self.header().setSectionResizeMode(QHeaderView.ResizeMode.ResizeToContents)
        self.header().setSectionResizeMode(0, QHeaderView.ResizeMode.Stretch)
        self.header().setResizeContentsPrecision(0)
        self.setMinimumSize(120, 60)
        for place in range(1, len(headers)):
            self.headerItem().setTextAlignment(place, RIGHT)
        self._dots: dict[int, QIcon] = {}

    def set_rows(self, rows: Sequence[tuple[QColor, Sequence[str]]]) -> None:
        """Rows are rewritten in place, so the scroll position and the focus stay."""
        while self.topLevelItemCount() > len(rows):
            self.takeTopLevelItem(len(rows))
        for number, (color, texts) in enumerate(rows):
            line = self.topLevelItem(number) or QTreeWidgetItem(self)
            line.setIcon(0, self._dot(color))
            line.setToolTip(0, tooltip(texts[0]))
            for place, text in enumerate(texts):
                line.setText(place, text)
                if place:
                    line.setTextAlignment(place, RIGHT)

    def _dot(self, color: QColor) -> QIcon:
        if color.rgb() not in self._dots:
            pixmap = QPixmap(32, 32)
            pixmap.fill(Qt.GlobalColor.transparent)
            with painting(pixmap) as painter:
                painter.box(pixmap.rect().toRectF().adjusted(6, 6, -6, -6), color, 10)
            self._dots[color.rgb()] = QIcon(pixmap)
        return self._dots[color.rgb()]
