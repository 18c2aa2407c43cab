"""Class chips: a color, a name and a count each. Any number of them can be switched on."""

from PySide6.QtCore import QModelIndex, QPersistentModelIndex, QRectF, QSize, Qt
from PySide6.QtGui import QColor, QPainter, QResizeEvent
from PySide6.QtWidgets import (
    QListWidget,
    QListWidgetItem,
    QStyle,
    QStyledItemDelegate,
    QStyleOptionViewItem,
)

from knn_studio.ui.theme import class_color, colors
from knn_studio.ui.widgets.text import tooltip

ROW_HEIGHT = 32
MOST_ROWS = 3
LONGEST_NAME = 150
LABEL, COUNT = Qt.ItemDataRole.UserRole, Qt.ItemDataRole.UserRole + 1
Index = QModelIndex | QPersistentModelIndex


class Chips(QListWidget):
    def __init__(self) -> None:
        super().__init__()
        self.setItemDelegate(_ChipDelegate(self))
        self.setFlow(QListWidget.Flow.LeftToRight)
        self.setWrapping(True)
        self.setResizeMode(QListWidget.ResizeMode.Adjust)
        self.setSelectionMode(QListWidget.SelectionMode.MultiSelection)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.setAccessibleName("Classes to show")

    def set_classes(self, names: dict[int, str]) -> None:
        """Chips that were picked stay so, if their class is still there."""
        picked = {chip.text() for chip in self.selectedItems()}
        self.blockSignals(True)
        self.clear()
        for label, name in names.items():
            chip = QListWidgetItem(name, self)
            chip.setData(LABEL, label)
            chip.setSelected(name in picked)
            chip.setToolTip(tooltip(name, "Click to show only the classes that you pick."))
        self.blockSignals(False)
        self.setVisible(bool(names))

    def set_counts(self, counts: dict[int, int]) -> None:
        for chip in map(self.item, range(self.count())):
            chip.setData(COUNT, f"{counts.get(chip.data(LABEL), 0):,}")
        self._fit_rows()

    @property
    def picked(self) -> list[int]:
        return [chip.data(LABEL) for chip in self.selectedItems()]

    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        self._fit_rows()

    def _fit_rows(self) -> None:
        self.doItemsLayout()
        rows = self.rectForIndex(self.model().index(self.count() - 1, 0)).top() // ROW_HEIGHT + 1
        self.setFixedHeight(min(rows, MOST_ROWS) * ROW_HEIGHT)


class _ChipDelegate(QStyledItemDelegate):
    def _texts(self, option: QStyleOptionViewItem, index: Index) -> tuple[str, str]:
        name = option.fontMetrics.elidedText(
            index.data(), Qt.TextElideMode.ElideMiddle, LONGEST_NAME
        )
        return name, index.data(COUNT) or ""

    def sizeHint(self, option: QStyleOptionViewItem, index: Index) -> QSize:
        text = "".join(self._texts(option, index))
        return QSize(option.fontMetrics.horizontalAdvance(text) + 45, ROW_HEIGHT)

    def paint(self, painter: QPainter, option: QStyleOptionViewItem, index: Index) -> None:
        color, theme = class_color(index.data(LABEL)), colors()
        picked = bool(option.state & QStyle.StateFlag.State_Selected)
        focused = bool(option.state & QStyle.StateFlag.State_HasFocus)
        rect = QRectF(option.rect).adjusted(0.5, 2.5, -5.5, -3.5)
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        painter.setPen(color if picked else theme.muted if focused else theme.line)
        painter.setBrush(QColor(theme.raised if picked else theme.panel))
        painter.drawRoundedRect(rect, rect.height() / 2, rect.height() / 2)
        painter.setPen(Qt.PenStyle.NoPen)
        painter.setBrush(color)
        painter.drawEllipse(QRectF(rect.x() + 9, rect.center().y() - 4.5, 9, 9))
        name, count = self._texts(option, index)
        inside, middle = rect.adjusted(23, 0, -10, 0), Qt.AlignmentFlag.AlignVCenter
        painter.setPen(theme.text)
        painter.drawText(inside, middle, name)
        painter.setPen(theme.muted)
        painter.drawText(inside, middle | Qt.AlignmentFlag.AlignRight, count)
