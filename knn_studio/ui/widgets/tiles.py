"""How a dataset's images, and images from outside it, appear in a grid."""

from dataclasses import dataclass
from pathlib import Path

from PySide6.QtCore import QRectF
from PySide6.QtGui import QColor, QImage

from knn_studio.model.votes import UNLABELED
from knn_studio.storage.dataset import Dataset
from knn_studio.storage.images import Source
from knn_studio.ui.theme import class_color, colors
from knn_studio.ui.widgets.painting import CENTER, RIGHT, Painter
from knn_studio.ui.widgets.text import number
from knn_studio.workflows.query import Neighbors

STRIPE = 5
CAPTION = 20
# Longer names tend to differ at their ends, and shorter ones are known by their starts.
LONG_NAME = 18


@dataclass(frozen=True)
class Tile:
    """An item or an outside image, with a stripe in the color of `label` and a tooltip `tip`."""

    source: int | Source
    label: int
    tip: tuple[str, ...] = ()
    badge: str = ""
    caption: str = ""
    detail: str = ""
    dim: bool = False

    def draw(self, painter: Painter, image: QImage, rect: QRectF, crisp: bool | None) -> None:
        side, radius = rect.width(), min(5, rect.width() / 12)
        painter.setOpacity(0.35 if self.dim else 1)
        painter.picture(rect, image, radius, crisp)
        painter.box(QRectF(rect.x(), rect.bottom() + 2, side, 3), class_color(self.label), 1.5)
        painter.setOpacity(1)
        if self.badge:
            badge = QRectF(rect.x() + 4, rect.y() + 4, 12 + 8 * len(self.badge), 19)
            painter.box(badge, QColor(12, 13, 16, 190), 5)
            painter.text(badge, self.badge, "white", CENTER, 11, bold=True)
        if self.caption or self.detail:
            below = QRectF(rect.x(), rect.bottom() + STRIPE, side, CAPTION)
            size = 12 if side > 96 else 10
            below.setWidth(side - painter.text(below, self.detail, colors().muted, RIGHT, size) - 4)
            color = colors().muted if self.dim else None
            painter.text(below, self.caption, color, size=size, name=len(self.caption) > LONG_NAME)


def item_tile(dataset: Dataset, item: int) -> Tile:
    label = int(dataset.items.labels[item])
    name, gone = dataset.items.names[item], not dataset.included[item]
    badge = "✕" if gone else "✓" if item in dataset.reviewed else ""
    return Tile(
        item, label, ("excluded" if gone else dataset.class_name(label), name), badge, dim=gone
    )


def neighbor_tile(dataset: Dataset, near: Neighbors, rank: int, k: int) -> Tile:
    item, label, far = int(near.items[rank]), int(near.labels[rank]), near.distances[rank]
    name = dataset.items.names[item]
    title = dataset.class_name(label) if label != UNLABELED else Path(name).name
    tip = (title, name, f"Distance {far:,.6g}", "Double-click to query with it.")
    return Tile(item, label, tip, str(rank + 1), title, number(far), rank >= k)
