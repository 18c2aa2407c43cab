"""A number under its caption."""

from PySide6.QtWidgets import QWidget

from knn_studio.ui.widgets.layouts import column
from knn_studio.ui.widgets.text import Elided, describe


class Figure(QWidget):
    def __init__(self, caption: str, explanation: str) -> None:
        super().__init__()
        self.caption, self.value = Elided(caption, "caption"), Elided("–", "figure")
        self.setLayout(column(self.caption, self.value, gap=0))
        describe(self, caption, explanation)

    def show_text(self, text: str | None) -> None:
        self.value.setText(text or "–")
