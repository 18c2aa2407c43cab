"""The images behind the figures: mistakes, one cell of the matrix, or a folder of new images."""

from pathlib import Path

import numpy as np
from PySide6.QtWidgets import QFileDialog

from knn_studio.model.votes import UNLABELED
from knn_studio.ui.context import Context
from knn_studio.ui.evaluate.matrix import Cell
from knn_studio.ui.evaluate.state import Evaluating
from knn_studio.ui.widgets.controls import Switch, button
from knn_studio.ui.widgets.evidence import Evidence
from knn_studio.ui.widgets.layouts import Card, column, frame, row
from knn_studio.ui.widgets.text import Elided, percent
from knn_studio.ui.widgets.tiles import Tile
from knn_studio.workflows.predictions import Predictions
from knn_studio.workflows.wording import counted


class Review(Card):
    def __init__(self, context: Context, state: Evaluating) -> None:
        super().__init__()
        self._studio, self._state = context.studio, state
        self._cell: Cell | None = None
        self._subject: object = None
        self._place = 0  # Where the review goes on after an edit.
        self._found: Predictions | None = None
        self._rows = self._by_item = self._predicted = self._shares = np.empty(0, int)
        self.heading = Elided(role="heading")
        self.mode = Switch({"mistakes": "Mistakes", "new": "New images"}, "Images to review")
        self.choose = button("Choose a folder…", self._choose, "link")
        self.grid = context.grid("Images", self._tile, captions=True)
        self.evidence = Evidence(context)
        self.grid.set_side(84)
        header = row(3, (self.heading, 1), self.mode, 6)
        self._skipped = Elided(role="caption")
        self.fix = button("Correct…  L", role="link")
        self.export = button("Export labels…", role="link")
        self._tools = frame(row(self.choose, self.fix, self.export, (self._skipped, 1)))
        self._tools.hide()
        self.setLayout(
            column(header, self._tools, (self.grid, 1), self.evidence, gap=6, margin=(9, 8, 6, 6))
        )
        self.mode.chosen.connect(self._switch)
        self.grid.picked.connect(self._explain)
        self.grid.activated.connect(
            lambda at: context.view_wanted.emit("Explore", self._tile(at).source)
        )
        self._studio.dataset_changed.connect(lambda: self.show_cell(None))
        self._studio.space_changed.connect(self._restart)
        state.changed.connect(self._refresh)

    def show_cell(self, cell: Cell | None) -> None:
        self._cell = cell
        self.mode.show_value("mistakes")
        self._restart()

    @property
    def shows_new(self) -> bool:
        return self.mode.value == "new"

    def selection(self) -> list[int]:
        """Items of the dataset, or of the new images if those are shown."""
        places = [
            place for place in sorted(self.grid.selected) or [self.grid.current] if place >= 0
        ]
        return self._found.items[self._rows[places]].tolist() if self._found else []

    def suggestion(self, item: int) -> int:
        return int(self._by_item[item])

    def _switch(self, mode: str) -> None:
        self._cell = None
        self._restart()
        if mode == "new" and not (self._state.new or self._state.opening.busy):
            self._choose()

    def _restart(self) -> None:
        self._place = 0
        self.evidence.clear()
        self._refresh()
        self.grid.verticalScrollBar().setValue(0)

    def _choose(self) -> None:
        if self._studio.dataset and (
            folder := QFileDialog.getExistingDirectory(self, "New images")
        ):
            self._state.open_new(Path(folder))

    def _refresh(self) -> None:
        state, dataset, new = self._state, self._studio.dataset, self.shows_new
        if state.trials and (subject := state.new if new else state.trial) != self._subject:
            self._subject, self._found, self._place = subject, None, 0
            self.evidence.clear()
        marked = (
            self._found.items[self._rows[self.grid.current]]
            if self._found and self.grid.current >= 0
            else -1
        )
        self._found = found = state.labeling if new else state.shown
        self._tools.setVisible(new)
        for tool in (self.fix, self.export):
            tool.setEnabled(bool(found))
        skipped = [file.path for file in state.new.images.skipped] if state.new else []
        self._skipped.setText(
            f"{len(skipped):,} unreadable: {', '.join(skipped[:9])}" if skipped else ""
        )
        if not (found and dataset):
            self.heading.setText("Label new images" if new else "")
            self.grid.empty_text = "Choose or drop a folder to label." * (new and not state.new)
            self.grid.set_count(0)
            return
        self._predicted, self._shares = predicted, shares = state.verdicts(found)
        self._by_item = np.full(found.items.max() + 1, UNLABELED, predicted.dtype)
        self._by_item[found.items] = predicted
        if new:
            rows = np.arange(len(found))
            title = f"{counted(len(rows), 'image')}, least certain first"
        elif self._cell and max(self._cell) < len(dataset.classes):
            rows = np.flatnonzero((found.given == self._cell[0]) & (predicted == self._cell[1]))
            given, taken = (dataset.classes[label] for label in self._cell)
            title = f"{len(rows):,} {given} predicted as {taken}"
        else:
            rows = np.flatnonzero(found.given != predicted)
            title = f"{counted(len(rows), 'mistake')}, most confident first"
        self._rows = rows[np.lexsort((found.items[rows], shares[rows] * (1 if new else -1)))]
        self.heading.setText(title)
        self.grid.empty_text = "No such images."
        self.grid.set_count(len(rows))
        self.grid.current = next(
            iter(np.flatnonzero(found.items[self._rows] == marked).tolist()), -1
        )
        if state.complete and len(rows) and self.evidence.source is None:
            self.grid.set_current(min(self._place, len(rows) - 1))
            self._explain(self.grid.current)

    def _explain(self, place: int) -> None:
        self._place = place
        self.evidence.explain(self._tile(place).source)

    def _tile(self, place: int) -> Tile:
        dataset, found, at = self._studio.dataset, self._found, self._rows[place]
        assert dataset and found
        item = int(found.items[at])
        label = int(self._predicted[at])
        share = percent(self._shares[at], 0)
        name, new = dataset.classes[label], self._state.new
        verdict = f"Predicted as {name}, with {share} of the vote"
        if new and self.shows_new:
            tip, decision = (new.images.items.names[item], verdict), new.decisions.get(item)
            if decision:
                name, share = decision.label or name, "✕" if decision.excluded else "✓"
                label = dataset.classes.index(name) if name in dataset.classes else UNLABELED
            return Tile(new.source(item), label, tip, share, name, dim=share == "✕")
        given = int(found.given[at])
        tip = (f"{dataset.items.names[item]}, labeled {dataset.classes[given]}", verdict)
        return Tile(item, given, tip, share, name if given == label else f"as {name}")
