"""The CNN view's three pages."""

from PySide6.QtWidgets import QStackedLayout

from knn_studio.ui.cnn.filters import FiltersPage
from knn_studio.ui.cnn.inside import InsidePage
from knn_studio.ui.cnn.state import Learning
from knn_studio.ui.cnn.train import TrainPage
from knn_studio.ui.context import Context
from knn_studio.ui.widgets.controls import Switch
from knn_studio.ui.widgets.layouts import frame, row
from knn_studio.ui.widgets.pictureview import PictureView
from knn_studio.workflows.query import Query

HINTS = (
    "Point at a pixel to see its sum. Drop a picture, or press N for another from the dataset",
    "Validation images are held back from training. Test images are used once, at the end",
    "Pick a layer, then a feature map. Drop a picture, or press N for another from the dataset",
)


class CNNView(PictureView):
    hint = HINTS[0]

    def __init__(self, context: Context) -> None:
        super().__init__(context)
        self.state = Learning(self, context)
        self.filters, self.train = FiltersPage(), TrainPage(context, self.state)
        self.inside = InsidePage(context, self.state)
        self.tabs = Switch({0: "Filters", 1: "Train", 2: "Look inside"}, "Page")
        self.controls = frame(row(..., self.tabs, 8, self.chooser))
        pages = QStackedLayout(self)
        for page in (self.filters, self.train, self.inside):
            pages.addWidget(page)
        self.tabs.chosen.connect(pages.setCurrentIndex)
        self.tabs.chosen.connect(self._advise)
        self.take_query()

    def _advise(self, page: int) -> None:
        self.hint = HINTS[page]
        self.status_changed.emit()

    def show_query(self, query: Query) -> None:
        self.filters.show_picture(query.picture)
        self.inside.show_query(query)
