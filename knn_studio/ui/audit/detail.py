"""The image under the cursor beside its counterpart, and what can be done with it."""

from collections.abc import Sequence

from PySide6.QtGui import QImage
from PySide6.QtWidgets import QPushButton

from knn_studio.ui.context import Context
from knn_studio.ui.widgets.controls import button
from knn_studio.ui.widgets.layouts import Card, column, row
from knn_studio.ui.widgets.menu import Entry
from knn_studio.ui.widgets.picture import Picture
from knn_studio.ui.widgets.text import Elided, tooltip
from knn_studio.ui.widgets.tiles import item_tile


class Detail(Card):
    def __init__(self, context: Context, actions: Sequence[Entry]) -> None:
        super().__init__()
        self.setFixedWidth(330)
        self._context = context
        self._items: Sequence[int] = ()
        self.heading = Elided(role="heading")
        self._pictures = Picture(), Picture()
        self._names = Elided(role="caption"), Elided(role="caption")
        self.buttons: dict[str, QPushButton] = {}
        for entry in actions:
            if isinstance(entry, tuple):
                text, key, act = entry
                self.buttons[str(key)] = button(f"{text.split()[0]}   {key}", act, explanation=text)
        pairs = [
            part
            for picture, name in zip(self._pictures, self._names, strict=True)
            for part in ((picture, 1), name)
        ]
        keys = self.buttons
        self.setLayout(
            column(
                self.heading,
                *pairs,
                row(keys["K"], keys["X"]),
                row(keys["L"], keys["A"]),
                gap=6,
                margin=12,
            )
        )
        context.thumbnails.arrived.connect(self._draw)

    def show_items(self, heading: str, items: Sequence[int], can_accept: bool) -> None:
        self._items = items
        self.setVisible(bool(items))
        self.heading.setText(heading)
        for key, each in self.buttons.items():
            each.setEnabled(bool(items) and (can_accept or key != "A"))
        self._draw()

    def _draw(self) -> None:
        dataset, thumbnails = self._context.studio.dataset, self._context.thumbnails
        for number, (picture, name) in enumerate(zip(self._pictures, self._names, strict=True)):
            picture.image = QImage()
            picture.setVisible(number < len(self._items))
            name.clear()
            if dataset and number < len(self._items):
                item = self._items[number]
                picture.image = thumbnails.image(item, 250 * self.devicePixelRatioF())
                picture.crisp = thumbnails.crisp(item)
                name.setText(" · ".join(item_tile(dataset, item).tip[::-1]))
            name.setToolTip(tooltip(name.text()))
            picture.update()
