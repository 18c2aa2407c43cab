"""A view that works on one picture: the current query, until the user picks another here."""

from PySide6.QtGui import QShowEvent

from knn_studio.storage.images import Source
from knn_studio.ui.context import Context, View
from knn_studio.ui.widgets.chooser import current_query, picture_chooser
from knn_studio.workflows.query import Query


class PictureView(View):
    def __init__(self, context: Context) -> None:
        super().__init__(context)
        self.query: Query | None = None
        self._followed: int | Source | None = None
        self.chooser = picture_chooser(context, self.take)
        self._reading = context.job(self)
        context.studio.dataset_changed.connect(self.take_query)

    def take_query(self) -> None:
        self.query = None
        self._follow()

    def _follow(self) -> None:
        self._followed = current_query(self.context)
        self.take(self._followed or 0)

    def showEvent(self, event: QShowEvent) -> None:
        if current_query(self.context) != self._followed:
            self._follow()

    def take(self, source: int | Source) -> None:
        if dataset := self.context.studio.dataset:
            query = Query(dataset, source)
            self._reading.start(lambda: (query.picture, query.pixels), lambda _: self._adopt(query))

    def _adopt(self, query: Query) -> None:
        self.query = query
        labeled = f", labeled {query.dataset.classes[query.label]}" if query.label >= 0 else ""
        self.set_status(query.name + labeled)
        self.show_query(query)

    def show_query(self, query: Query) -> None:
        """The picture has been read."""
        raise NotImplementedError
