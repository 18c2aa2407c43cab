"""Pictures of the dataset's items. Photos are read from their files, in the background."""

import math
from collections import OrderedDict

import numpy as np
from PySide6.QtCore import QObject, QTimer, Signal
from PySide6.QtGui import QImage

from knn_studio.ui.jobs import Job
from knn_studio.ui.state import Studio
from knn_studio.ui.widgets.painting import to_qimage

BUDGET_BYTES = 96 * 2**20
MOST_PICTURES = 4000
BATCH = 6
# Requests beyond this many are for tiles that have scrolled away.
QUEUE_LENGTH = 1200
Key = tuple[int, int]  # An item, and the long edge of its picture.
WORKING_SIZE = 0


class Thumbnails(QObject):
    arrived = Signal()

    def __init__(self, parent: QObject, studio: Studio) -> None:
        super().__init__(parent)
        self._studio = studio
        self._ready: OrderedDict[Key, QImage] = OrderedDict()
        self._bytes = 0
        self._wanted: list[Key] = []
        self._fresh: dict[Key, None] = {}
        self.job = Job(self)
        self._after_paint = QTimer(self, singleShot=True, interval=0)
        self._after_paint.timeout.connect(self._fetch)
        studio.dataset_changed.connect(self._forget)

    @property
    def crisp(self) -> bool:
        """Whether the images are tiny by nature, and not shrunken photos."""
        return not (self._studio.dataset and self._studio.dataset.resized)

    def image(self, item: int, side: float) -> QImage:
        """The best picture at hand for a square of `side` device pixels. A better may arrive."""
        dataset = self._studio.dataset
        assert dataset
        if dataset.resized and side > min(dataset.shape[:2]):
            # The long edge is half as long again, so that most photos still cover the square.
            key = (item, 96 << max(0, math.ceil(math.log2(side / 64))))
            if key in self._ready:
                self._ready.move_to_end(key)
                return self._ready[key]
            self._fresh[key] = None
            self._after_paint.start()
        if (item, WORKING_SIZE) not in self._ready:
            self._keep((item, WORKING_SIZE), dataset.items.images[item])
        return self._ready[item, WORKING_SIZE]

    def _forget(self) -> None:
        self.job.cancel()
        self._ready, self._bytes, self._wanted, self._fresh = OrderedDict(), 0, [], {}

    def _fetch(self) -> None:
        """Read the next few, those of the latest paint first."""
        keys = dict.fromkeys([*self._fresh, *self._wanted])
        self._wanted, self._fresh = [k for k in keys if k not in self._ready][:QUEUE_LENGTH], {}
        dataset, batch = self._studio.dataset, self._wanted[:BATCH]
        if dataset and batch and not self.job.busy:
            self.job.start(lambda: {key: dataset.preview(*key) for key in batch}, self._store)

    def _store(self, pictures: dict[Key, np.ndarray]) -> None:
        for key, pixels in pictures.items():
            self._keep(key, pixels)
        self._fetch()
        self.arrived.emit()

    def _keep(self, key: Key, pixels: np.ndarray) -> None:
        self._ready[key] = to_qimage(pixels)
        self._bytes += self._ready[key].sizeInBytes()
        while self._bytes > BUDGET_BYTES or len(self._ready) > MOST_PICTURES:
            self._bytes -= self._ready.popitem(last=False)[1].sizeInBytes()
