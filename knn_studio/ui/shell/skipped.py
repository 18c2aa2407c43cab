"""The list of a dataset's files that could not be read."""

from collections.abc import Sequence

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QDialog, QTreeWidget, QTreeWidgetItem, QWidget

from knn_studio.storage.dataset import Skipped
from knn_studio.ui.widgets.controls import button
from knn_studio.ui.widgets.layouts import column, row
from knn_studio.ui.widgets.text import label
from knn_studio.workflows.wording import counted


class SkippedDialog(QDialog):
    def __init__(self, parent: QWidget, skipped: Sequence[Skipped]) -> None:
        super().__init__(parent)
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self.setWindowTitle("Skipped files")
        self.files = QTreeWidget()
        self.files.setRootIsDecorated(False)
        self.files.setUniformRowHeights(True)
        self.files.setHeaderLabels(["File", "Reason"])
        self.files.addTopLevelItems([QTreeWidgetItem([file.path, file.reason]) for file in skipped])
        self.files.setColumnWidth(0, 400)
        self.files.setTextElideMode(Qt.TextElideMode.ElideMiddle)
        heading = label(f"{counted(len(skipped), 'file')} could not be read", "heading")
        self.setLayout(
            column(heading, self.files, row(..., button("Close", self.accept)), margin=16)
        )
        self.resize(820, 400)
