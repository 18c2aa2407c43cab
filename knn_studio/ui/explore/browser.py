"""The dataset as a grid or as a map, with its filters."""

import numpy as np
from PySide6.QtGui import QKeySequence, QShortcut
from PySide6.QtWidgets import QLineEdit, QWidget

from knn_studio.storage.resources import sample_path
from knn_studio.ui.context import Context
from knn_studio.ui.explore.mapping import MapPage
from knn_studio.ui.widgets.chips import Chips
from knn_studio.ui.widgets.controls import Switch, button, slider
from knn_studio.ui.widgets.layouts import column, row, stack
from knn_studio.ui.widgets.text import describe
from knn_studio.ui.widgets.tiles import Tile, item_tile
from knn_studio.workflows.browse import (
    EXCLUDED,
    Names,
    browsing_order,
    group_counts,
    groups,
    matching,
)

ZOOMS = range(32, 241)
# The first query on the sample: an image whose neighbors disagree, so there is a vote to watch.
SAMPLE_OPENER = 28


class Browser(QWidget):
    def __init__(self, context: Context) -> None:
        super().__init__()
        self._studio = context.studio
        self._querying = context.querying
        self._job = context.job(self)
        self._order = self.shown = self._matched = np.empty(0, np.int64)
        self._names = Names(())
        self._lassoed: np.ndarray | None = None
        self.chips, self.map = Chips(), MapPage(context)
        self.split = Switch({"all": "All", "train": "Train", "test": "Test"}, "Split to show")
        self.mode = Switch({0: "Grid", 1: "Map"}, "How to show the images")
        self.name = QLineEdit(placeholderText="Filter by name", clearButtonEnabled=True)
        describe(self.name, "Filter by name", "Show images with this in their file or class name.")
        self.release = button("", lambda: self._lasso(None), "link")
        self.release.hide()
        side = self._studio.settings.read("zoom", 80, ZOOMS)
        self.zoom = slider(ZOOMS[0], ZOOMS[-1], side, "Thumbnail size")
        self.zoom.setFixedWidth(70)
        self.zoom.setSingleStep(8)
        self.grid = context.grid("Dataset images", self._tile)
        self.grid.set_side(side)

        self._pages = stack(self.grid, self.map)
        filters = row(self.split, (self.name, 1), self.zoom, self.mode, margin=(3, 0, 10, 0))
        chips = row(self.chips, margin=(3, 0, 0, 0))
        self.setLayout(column(filters, chips, self.release, (self._pages, 1), gap=6))

        self.chips.itemSelectionChanged.connect(self._filter)
        self.split.chosen.connect(self._filter)
        self.name.textEdited.connect(self._filter)
        self.mode.chosen.connect(self._show_page)
        self.map.canvas.lassoed.connect(self._lasso)
        self.zoom.valueChanged.connect(self._set_zoom)
        self.grid.zoomed.connect(self._zoom_by)
        self.grid.picked.connect(lambda position: self._querying.ask(int(self.shown[position])))
        keys = QKeySequence.StandardKey
        QShortcut(keys.ZoomIn, self).activated.connect(lambda: self._zoom_by(20))
        QShortcut(keys.ZoomOut, self).activated.connect(lambda: self._zoom_by(-20))
        QShortcut(keys.Find, self).activated.connect(self.name.setFocus)
        self._studio.dataset_changed.connect(self._show_dataset)
        self._studio.labels_changed.connect(self._show_classes)
        self._querying.answer_changed.connect(self._mark_query)

    def _show_dataset(self) -> None:
        dataset = self._studio.dataset
        assert dataset
        self._job.cancel()
        self._order, self._names = browsing_order(dataset), Names(dataset.items.names)
        self._lassoed, self._matched = None, np.ones(len(self._order), bool)
        self.name.clear()
        self.split.show_value("all")
        self.split.setVisible(dataset.test is not None)
        self.chips.set_classes({})
        self._show_classes()
        self.grid.empty_text = "No image matches these filters."
        self._show((self._order, self._matched, self._matched))
        first = int(self._order[dataset.included[self._order].argmax()])
        self._querying.ask(SAMPLE_OPENER if dataset.path == sample_path() else first)

    def _show_classes(self) -> None:
        """After an edit the images keep their places, so that the user does not lose theirs."""
        dataset = self._studio.dataset
        assert dataset
        counts = group_counts(dataset)
        present = [label for label, count in counts.items() if count]
        self.chips.set_classes(
            {each: "excluded" if each == EXCLUDED else dataset.class_name(each) for each in present}
        )
        self.chips.set_counts(
            counts if self._matched.all() else group_counts(dataset, self._matched)
        )
        self.grid.viewport().update()

    def _filter(self) -> None:
        if not (dataset := self._studio.dataset):
            return
        names, order, lassoed = self._names, self._order, self._lassoed
        split, text, picked = self.split.value, self.name.text(), self.chips.picked

        def sift() -> tuple[np.ndarray, ...]:
            matched = matching(dataset, names, split, text) & (True if lassoed is None else lassoed)
            keep = matched & np.isin(groups(dataset), picked) if picked else matched
            return order[keep[order]], keep, matched

        self._job.start(sift, self._show)

    def _show(self, found: tuple[np.ndarray, ...]) -> None:
        """The items in order, their mask, and the mask of all that match but for their class."""
        assert self._studio.dataset
        self.shown, keep, self._matched = found
        self.chips.set_counts(group_counts(self._studio.dataset, self._matched))
        self.map.set_filter(keep)
        self.grid.set_count(len(self.shown))
        self.grid.verticalScrollBar().setValue(0)
        self.grid.current = self._query_position()
        self.release.setVisible(self._lassoed is not None)
        if self._lassoed is not None:
            self.release.setText(f"{len(self.shown):,} from the map. Show all again")
            self.grid.select_all()

    def _lasso(self, inside: np.ndarray | None) -> None:
        self._lassoed = inside
        self._filter()
        if inside is not None:
            self.mode.show_value(0)
            self._show_page(0)

    def _show_page(self, page: int) -> None:
        self._pages.setCurrentIndex(page)
        self.zoom.setEnabled(not page)
        if page and self._lassoed is not None:
            self._lasso(None)

    def _query_position(self) -> int:
        asked = self._querying.asked
        if asked is None or asked.query.item is None:
            return -1
        return next(iter(np.flatnonzero(self.shown == asked.query.item).tolist()), -1)

    def _mark_query(self) -> None:
        if (position := self._query_position()) != self.grid.current:
            self.grid.selected = set()
            self.grid.set_current(position)

    def _zoom_by(self, step: int) -> None:
        self.zoom.setValue(self.zoom.value() + step)

    def _set_zoom(self, side: int) -> None:
        self.grid.set_side(side)
        self._studio.settings.setValue("zoom", side)

    def _tile(self, position: int) -> Tile:
        assert self._studio.dataset
        return item_tile(self._studio.dataset, int(self.shown[position]))
