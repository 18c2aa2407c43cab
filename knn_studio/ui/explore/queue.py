"""Several images that were dropped at once, each a click away from being the query."""

from knn_studio.model.votes import UNLABELED
from knn_studio.storage.images import Source
from knn_studio.ui.context import Context
from knn_studio.ui.widgets.icons import IconButton
from knn_studio.ui.widgets.layouts import Card, column, row
from knn_studio.ui.widgets.text import label
from knn_studio.ui.widgets.tiles import Tile
from knn_studio.workflows.query import source_name
from knn_studio.workflows.wording import counted


class Queue(Card):
    def __init__(self, context: Context) -> None:
        super().__init__()
        self._sources: list[Source] = []
        self._heading = label(role="heading")
        self.grid = context.grid("Your images", self._tile)
        self.grid.set_side(56)
        self.grid.setFixedHeight(78)
        close = IconButton("close", "Close the list")
        close.clicked.connect(self.hide)
        self.setLayout(
            column(row(3, self._heading, ..., close), self.grid, gap=0, margin=(8, 4, 4, 4))
        )
        self.grid.picked.connect(lambda place: context.querying.ask(self._sources[place]))
        self._context = context
        context.querying.answer_changed.connect(self._mark_query)
        self.hide()

    def fill(self, sources: list[Source]) -> None:
        self._sources = sources
        self._heading.setText(f"Your {counted(len(sources), 'image')}")
        self.grid.set_count(len(sources))
        self.grid.set_current(0)
        self.show()

    def _mark_query(self) -> None:
        asked = self._context.querying.asked
        source = asked and asked.query.source
        if asked and asked.query.item is not None and asked.query.dataset.files:
            source = asked.query.dataset.files[asked.query.item]
        self.grid.set_current(self._sources.index(source) if source in self._sources else -1)

    def _tile(self, place: int) -> Tile:
        source = self._sources[place]
        if source in self._context.thumbnails.unreadable:
            return Tile(
                source, UNLABELED, (source_name(source), "Click to see what is wrong."), "!"
            )
        return Tile(source, UNLABELED, (source_name(source),))
