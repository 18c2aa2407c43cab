"""The browser beside the query panel."""

from PySide6.QtWidgets import QSplitter

from knn_studio.storage.images import Source
from knn_studio.ui.context import Context, View
from knn_studio.ui.explore.browser import Browser
from knn_studio.ui.explore.panel import QueryPanel
from knn_studio.ui.explore.queue import Queue
from knn_studio.ui.widgets.layouts import column, frame, row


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
        self.setFocusProxy(self.browser.grid)
        context.querying.answer_changed.connect(self._describe)

    def take(self, source: int | Source) -> None:
        self.context.querying.ask(source)

    def _describe(self) -> None:
        answer = self.context.querying.answer
        left_out = answer and answer.question.query.in_training
        self.set_status("Exact search" + (" · the query itself is left out" if left_out else ""))
