"""The browser beside the query panel."""

from PySide6.QtWidgets import QSplitter

from knn_studio.storage.images import Source
from knn_studio.ui.context import Context, View
from knn_studio.ui.explore.browser import Browser
from knn_studio.ui.explore.panel import QueryPanel
from knn_studio.ui.explore.queue import Queue
from knn_studio.ui.widgets.layouts import column, frame, row
from knn_studio.workflows.features.pixels import PIXELS


class ExploreView(View):
    hint = "Drop or paste an image anywhere to find its neighbors, or drop a folder to open it"

    def __init__(self, context: Context) -> None:
        super().__init__(context)
        self.browser, self.panel = Browser(context), QueryPanel(context)
        self.queue = Queue(context)
        halves = QSplitter(childrenCollapsible=False, handleWidth=6)
        halves.addWidget(frame(column(self.queue, (self.browser, 1))))
        halves.addWidget(self.panel)
        halves.setSizes([4700, 5300])
        self.setLayout(row(halves))
        self.first_focus = self.browser.grid
        context.querying.answer_changed.connect(self._describe)
        self.browser.grid.selection_changed.connect(self._describe)

    def take(self, source: int | Source) -> None:
        self.context.querying.ask(source)

    def selection(self) -> list[int]:
        asked = self.context.querying.asked
        if self.browser.grid.selected:
            return self.browser.shown[sorted(self.browser.grid.selected)].tolist()
        return [] if asked is None or asked.query.item is None else [asked.query.item]

    def suggestion(self, item: int) -> int:
        answer, studio = self.context.querying.answer, self.context.studio
        if answer and answer.question.query.item == item:
            return answer.neighbors.vote(studio.k, studio.weighting).winner
        return super().suggestion(item)

    def _describe(self) -> None:
        answer = self.context.querying.answer
        left_out = answer and answer.question.query.in_training
        status = "Exact search" + (" · the query itself is left out" if left_out else "")
        if answer and answer.space.embedding.features is not PIXELS:
            embedding = answer.space.embedding
            status = f"{embedding.features.title} on {embedding.device} · {status}"
        if count := len(self.browser.grid.selected):
            status = f"{count:,} selected · K keeps, X excludes, L relabels"
        self.set_status(status)
