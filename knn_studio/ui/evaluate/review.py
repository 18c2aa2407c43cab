"""The images behind the figures: mistakes, one cell of the matrix, or a folder of new images."""

from pathlib import Path

import numpy as np
from PySide6.QtWidgets import QFileDialog, QFrame

from knn_studio.ui.context import Context
from knn_studio.ui.evaluate.matrix import Cell
from knn_studio.ui.evaluate.state import Evaluating
from knn_studio.ui.widgets.controls import Switch, button
from knn_studio.ui.widgets.evidence import Evidence
from knn_studio.ui.widgets.grid import Tile
from knn_studio.ui.widgets.layouts import column, row
from knn_studio.ui.widgets.text import Elided, counted, percent
from knn_studio.workflows.predictions import Predictions


class Review(QFrame):
    def __init__(self, context: Context, state: Evaluating) -> None:
        super().__init__()
        self.setProperty("role", "card")
        self._studio, self._state = context.studio, state
        self._cell: Cell | None = None
        self._found: Predictions | None = None
        self._rows = self._predicted = self._shares = np.empty(0, int)
        self.heading = Elided(role="heading")
        self.mode = Switch({"mistakes": "Mistakes", "new": "New images"}, "Images to review")
        self.choose = button("Choose a folder…", self._choose, "link")
        self.grid, self.evidence = (
            context.grid("Images", self._tile, captions=True),
            Evidence(context),
        )
        self.grid.set_side(84)
        header = row(3, (self.heading, 1), self.choose, self.mode, 6)
        self.setLayout(column(header, (self.grid, 1), self.evidence, gap=6, margin=(9, 8, 6, 6)))
        self.mode.chosen.connect(self._switch)
        self.grid.picked.connect(lambda place: self.evidence.explain(self._tile(place).source))
        self.grid.activated.connect(
            lambda at: context.view_wanted.emit("Explore", self._tile(at).source)
        )
        self._studio.dataset_changed.connect(lambda: self.show_cell(None))
        state.changed.connect(self._refresh)

    def show_cell(self, cell: Cell | None) -> None:
        self._cell = cell
        self.mode.show_value("mistakes")
        self._restart()

    def _switch(self, mode: str) -> None:
        self._cell = None
        self._restart()
        if mode == "new" and not (self._state.labeling or self._state.labeling_job.busy):
            self._choose()

    def _restart(self) -> None:
        self.evidence.clear()
        self._refresh()
        self.grid.verticalScrollBar().setValue(0)

    def _choose(self) -> None:
        if self._studio.dataset and (
            folder := QFileDialog.getExistingDirectory(self, "New images")
        ):
            self._state.label(Path(folder))

    def _refresh(self) -> None:
        state, dataset, new = self._state, self._studio.dataset, self.mode.value == "new"
        labeling = state.labeling if new else None
        marked = (
            self._found.items[self._rows[self.grid.current]]
            if self._found and self.grid.current >= 0
            else -1
        )
        self._found = found = labeling.predictions if labeling else None if new else state.shown
        self.choose.setVisible(new)
        if not (found and dataset):
            self.heading.setText("")
            self.grid.empty_text = "Choose a folder of images to label." if new else ""
            self.grid.set_count(0)
            return
        self._predicted, self._shares = predicted, shares = state.verdicts(found)
        if labeling:
            rows, skipped = np.arange(len(found)), len(labeling.images.skipped)
            title = f"{counted(len(rows), 'image')}, least certain first"
            title += f"; {skipped:,} unreadable" if skipped else ""
        elif self._cell and max(self._cell) < len(dataset.classes):
            rows = np.flatnonzero((found.given == self._cell[0]) & (predicted == self._cell[1]))
            given, taken = (dataset.classes[label] for label in self._cell)
            title = f"{len(rows):,} {given} predicted as {taken}"
        else:
            rows = np.flatnonzero(found.given != predicted)
            title = f"{counted(len(rows), 'mistake')}, most confident first"
        self._rows = rows[np.argsort(shares[rows] * (1 if new else -1), kind="stable")]
        self.heading.setText(title)
        self.grid.empty_text = "No such images."
        self.grid.set_count(len(rows))
        self.grid.current = next(
            iter(np.flatnonzero(found.items[self._rows] == marked).tolist()), -1
        )
        if state.complete and len(rows) and self.evidence.source is None:
            self.grid.current = 0
            self.evidence.explain(self._tile(0).source)

    def _tile(self, place: int) -> Tile:
        dataset, found, at = self._studio.dataset, self._found, self._rows[place]
        assert dataset and found
        item, label, share = (
            int(found.items[at]),
            int(self._predicted[at]),
            percent(self._shares[at], 0),
        )
        name, labeling = dataset.classes[label], self._state.labeling
        verdict = f"Predicted as {name}, with {share} of the vote"
        if labeling and found is labeling.predictions:
            tip = (labeling.images.items.names[item], verdict)
            return Tile(labeling.source(item), label, tip, share, name)
        given = int(found.given[at])
        tip = (f"{dataset.items.names[item]}, labeled {dataset.classes[given]}", verdict)
        return Tile(item, given, tip, share, name if given == label else f"as {name}")
