"""A row with the neighbors of one image, searched on demand."""

from PySide6.QtWidgets import QWidget

from knn_studio.storage.images import Source
from knn_studio.ui.context import Context
from knn_studio.ui.state import MAX_K
from knn_studio.ui.widgets.controls import button
from knn_studio.ui.widgets.layouts import column, row
from knn_studio.ui.widgets.text import Elided
from knn_studio.ui.widgets.tiles import Tile, neighbor_tile
from knn_studio.workflows.query import Neighbors, Query


class Evidence(QWidget):
    def __init__(self, context: Context) -> None:
        super().__init__()
        self._context, self._studio, self._job = context, context.studio, context.job(self)
        self._found: tuple[Query, Neighbors] | None = None
        self.heading = Elided(role="caption")
        self.explore = button("Open in Explore", self._explore, "link")
        self.grid = context.grid("Its neighbors", self._tile, captions=True)
        self.grid.set_side(72)
        self.grid.setFixedHeight(108)
        self.setLayout(column(row(3, (self.heading, 1), self.explore), self.grid, gap=2))
        self.grid.activated.connect(lambda rank: self._explore(self._tile(rank).source))
        self._studio.vote_changed.connect(self._refresh)
        self._studio.dataset_changed.connect(self.clear)
        self._studio.labels_changed.connect(self.clear)
        self._studio.space_changed.connect(self.clear)
        self._refresh()

    @property
    def source(self) -> int | Source | None:
        return self._found[0].source if self._found else None

    def explain(self, source: int | Source) -> None:
        space = self._studio.space
        query = Query(space.dataset, source)
        self._job.start(
            lambda: (query, space.nearest(space.vector(query), MAX_K, space.candidates(query))),
            self._show,
        )

    def clear(self) -> None:
        self._job.cancel()
        self._show(None)

    def _show(self, found: tuple[Query, Neighbors] | None) -> None:
        self._found = found
        self._refresh()

    def _refresh(self) -> None:
        self.explore.setEnabled(bool(self._found))
        if not self._found:
            self.heading.setText("Click an image to see its neighbors.")
            self.grid.set_count(0)
            return
        (query, near), k = self._found, self._studio.k
        vote = near.vote(k, self._studio.weighting)
        names = (query.dataset.classes[label] for label in vote.labels)
        votes = ", ".join(f"{name} {count}" for name, count in zip(names, vote.counts, strict=True))
        self.heading.setText(f"Neighbors of {query.name}" + (f": {votes}" if votes else ""))
        self.grid.set_count(min(k, len(near)))

    def _explore(self, source: int | Source | None = None) -> None:
        self._context.view_wanted.emit("Explore", self.source if source is None else source)

    def _tile(self, rank: int) -> Tile:
        assert self._found
        query, near = self._found
        return neighbor_tile(query.dataset, near, rank, self._studio.k)
