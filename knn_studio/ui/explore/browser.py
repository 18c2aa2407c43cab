"""The dataset as a grid, with its filters."""

import numpy as np
from PySide6.QtGui import QKeySequence, QShortcut
from PySide6.QtWidgets import QLineEdit, QWidget

from knn_studio.storage.resources import sample_path
from knn_studio.ui.context import Context
from knn_studio.ui.widgets.chips import Chips
from knn_studio.ui.widgets.controls import Switch, slider
from knn_studio.ui.widgets.grid import Tile
from knn_studio.ui.widgets.icons import IconButton
from knn_studio.ui.widgets.layouts import column, row
from knn_studio.ui.widgets.text import describe
from knn_studio.ui.widgets.tiles import item_tile
from knn_studio.workflows.browse import browsing_order, class_counts, matching

ZOOMS = range(32, 241)
# The first query on the sample: an image whose neighbors disagree, so there is a vote to watch.
SAMPLE_OPENER = 28


class Browser(QWidget):
    def __init__(self, context: Context) -> None:
        super().__init__()
        self._studio, self._querying = context.studio, context.querying
        self._order = self.shown = np.empty(0, np.int64)
        self.chips = Chips()
        self.split = Switch({"all": "All", "train": "Train", "test": "Test"}, "Split to show")
        self.name = QLineEdit(placeholderText="Filter by name", clearButtonEnabled=True)
        describe(self.name, "Filter by name", "Show images with this in their file or class name.")
        side = self._studio.settings.read("zoom", 80, ZOOMS)
        self.zoom = slider(ZOOMS[0], ZOOMS[-1], side, "Thumbnail size")
        self.zoom.setFixedWidth(84)
        self.zoom.setSingleStep(8)
        self.grid = context.grid("Dataset images", self._tile)
        self.grid.set_side(side)

        smaller = IconButton("magnify-minus-outline", "Smaller thumbnails")
        larger = IconButton("magnify-plus-outline", "Larger thumbnails")
        zooming = row(smaller, self.zoom, larger, gap=2)
        filters = row(self.split, (self.name, 1), zooming, margin=(3, 0, 10, 0))
        chips = row(self.chips, margin=(3, 0, 0, 0))
        self.setLayout(column(filters, chips, (self.grid, 1), gap=6))

        self.chips.itemSelectionChanged.connect(self._filter)
        self.split.chosen.connect(self._filter)
        self.name.textEdited.connect(self._filter)
        self.zoom.valueChanged.connect(self._set_zoom)
        self.grid.zoomed.connect(self._zoom_by)
        self.grid.picked.connect(lambda position: self._querying.ask(int(self.shown[position])))
        keys = QKeySequence.StandardKey
        for control, key, step in ((smaller, keys.ZoomOut, -20), (larger, keys.ZoomIn, 20)):
            control.clicked.connect(lambda _=False, step=step: self._zoom_by(step))
            QShortcut(key, self).activated.connect(control.click)
        QShortcut(keys.Find, self).activated.connect(self.name.setFocus)
        self._studio.dataset_changed.connect(self._show_dataset)
        self._querying.answer_changed.connect(self._mark_query)

    def _show_dataset(self) -> None:
        dataset = self._studio.dataset
        assert dataset
        self._order = browsing_order(dataset)
        self.name.clear()
        self.split.show_value("all")
        self.split.setVisible(dataset.test is not None)
        present = [label for label, count in class_counts(dataset).items() if count]
        self.chips.set_classes({label: dataset.class_name(label) for label in present})
        self.grid.empty_text = "No image matches these filters."
        self._filter()
        self._querying.ask(SAMPLE_OPENER if dataset.path == sample_path() else int(self._order[0]))

    def _filter(self) -> None:
        if dataset := self._studio.dataset:
            keep = matching(dataset, self.split.value, self.name.text())
            self.chips.set_counts(class_counts(dataset, keep))
            if picked := self.chips.picked:
                keep &= np.isin(dataset.items.labels, picked)
            self.shown = self._order[keep[self._order]]
            self.grid.set_count(len(self.shown))
            self.grid.verticalScrollBar().setValue(0)
            self.grid.current = self._query_position()

    def _query_position(self) -> int:
        asked = self._querying.asked
        if asked is None or asked.query.item is None:
            return -1
        return next(iter(np.flatnonzero(self.shown == asked.query.item).tolist()), -1)

    def _mark_query(self) -> None:
        if (position := self._query_position()) != self.grid.current:
            self.grid.set_current(position)

    def _zoom_by(self, step: int) -> None:
        self.zoom.setValue(self.zoom.value() + step)

    def _set_zoom(self, side: int) -> None:
        self.grid.set_side(side)
        self._studio.settings.setValue("zoom", side)

    def _tile(self, position: int) -> Tile:
        assert self._studio.dataset
        return item_tile(self._studio.dataset, int(self.shown[position]))
