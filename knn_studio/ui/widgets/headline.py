"""A prediction in large letters."""

from PySide6.QtCore import QRect, QRectF

from knn_studio.model.votes import UNLABELED
from knn_studio.ui.theme import class_color, colors, ink
from knn_studio.ui.widgets.icons import icon
from knn_studio.ui.widgets.painting import Canvas, Painter
from knn_studio.ui.widgets.text import tooltip
from knn_studio.workflows.query import Query


class Headline(Canvas):
    """The winning class in large letters, with its support and a check against the given label."""

    def __init__(self) -> None:
        super().__init__()
        self.setFixedHeight(44)
        self.show_text("")

    def show_text(
        self,
        word: str,
        label: int = UNLABELED,
        support: str = "",
        check: str = "",
        ok: bool = False,
    ) -> None:
        self.word, self.label, self.support, self.check, self._ok = word, label, support, check, ok
        self.setAccessibleName(" ".join([word, support, check]))
        self.setToolTip(tooltip(*filter(None, [word, support, check])))
        self.update()

    def show_verdict(
        self, name: str, label: int, support: str, query: Query, judged: bool = True
    ) -> None:
        given = query.dataset.class_name(query.label)
        check = "matches its label" if given == name else f"its label is {given}"
        self.show_text(
            name, label, support, check if judged and query.label >= 0 else "", given == name
        )

    def draw(self, painter: Painter, area: QRectF) -> None:
        theme, named = colors(), self.label != UNLABELED
        color = ink(class_color(self.label)) if named else theme.muted
        room = area.adjusted(0, 0, -area.width() * 0.52 if self.check else 0, 0)
        size = 32 if named and len(self.word) < 9 else 22
        left = painter.text(room, self.word, color, size=size, bold=named, name=named) + 16
        if not self.check:
            painter.text(area.adjusted(left, 6, 0, 0), self.support, size=14)
            return
        painter.text(QRectF(left, 4, area.width() - left, 20), self.support, size=14)
        glyph, shade = ("check", theme.good) if self._ok else ("close", theme.bad)
        icon(f"{glyph}-circle-outline", shade).paint(painter, QRect(int(left), 25, 15, 16))
        painter.text(QRectF(left + 19, 24, area.width() - left - 19, 18), self.check, theme.muted)
