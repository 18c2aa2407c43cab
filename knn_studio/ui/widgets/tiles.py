"""How a dataset's images, and images from outside it, appear in a grid."""

from pathlib import Path

from knn_studio.model.votes import UNLABELED
from knn_studio.storage.dataset import Dataset
from knn_studio.ui.widgets.grid import Tile
from knn_studio.ui.widgets.text import number
from knn_studio.workflows.query import Neighbors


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
