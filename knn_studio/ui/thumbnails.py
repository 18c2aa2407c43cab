"""Pictures of dataset items and outside images. Files are read in the background."""

import math
from collections import OrderedDict

import numpy as np
from PySide6.QtCore import QObject, QTimer, Signal
from PySide6.QtGui import QImage

from knn_studio.storage.dataset import Dataset
from knn_studio.storage.images import ImageError, Source, read_preview
from knn_studio.ui.jobs import Job
from knn_studio.ui.state import Studio
from knn_studio.ui.widgets.painting import to_qimage

BUDGET_BYTES = 96 * 2**20
MOST_PICTURES = 4000
BATCH = 6
# Requests beyond this many are for tiles that have scrolled away.
QUEUE_LENGTH = 1200
Key = tuple[int | Source, int]  # An image, and the long edge of its picture.
STAND_IN = 0
BLANK = np.full((1, 1, 4), (128, 128, 128, 50), np.uint8)


class Thumbnails(QObject):
    arrived = Signal()

    def __init__(self, parent: QObject, studio: Studio) -> None:
        super().__init__(parent)
        self._studio = studio
        self._ready: OrderedDict[Key, QImage] = OrderedDict()
        self._bytes = 0
        self.unreadable: set[int | Source] = set()
        self._wanted: list[Key] = []
        self._fresh: dict[Key, None] = {}
        self.job = Job(self)
        self._after_paint = QTimer(self, singleShot=True, interval=0)
        self._after_paint.timeout.connect(self._fetch)
        studio.dataset_changed.connect(self._forget)

    def crisp(self, source: int | Source) -> bool | None:
        """Never for a dataset's shrunken photos; otherwise it depends on the picture's size."""
        dataset = self._studio.dataset
        return False if isinstance(source, int) and dataset and dataset.resized else None

    def image(self, source: int | Source, side: float) -> QImage:
        """The best picture at hand for a square of `side` device pixels. A better may arrive."""
        dataset = self._studio.dataset
        held = dataset.items.images[source] if dataset and isinstance(source, int) else BLANK
        if held is BLANK or (dataset and dataset.resized and side > min(held.shape[:2])):
            # The long edge is half as long again, so that most photos still cover the square.
            key = (source, 96 << max(0, math.ceil(math.log2(max(side, 1) / 64))))
            if key in self._ready:
                self._ready.move_to_end(key)
                return self._ready[key]
            self._fresh[key] = None
            self._after_paint.start()
        if (source, STAND_IN) not in self._ready:
            self._keep((source, STAND_IN), held)
        return self._ready[source, STAND_IN]

    def _forget(self) -> None:
        self.job.cancel()
        self.unreadable = set()
        self._ready, self._bytes, self._wanted, self._fresh = OrderedDict(), 0, [], {}

    def _fetch(self) -> None:
        """Read the next few, those of the latest paint first."""
        keys = dict.fromkeys([*self._fresh, *self._wanted])
        self._wanted, self._fresh = [k for k in keys if k not in self._ready][:QUEUE_LENGTH], {}
        dataset, batch = self._studio.dataset, self._wanted[:BATCH]
        if batch and not self.job.busy:
            self.job.start(lambda: {key: _read(dataset, *key) for key in batch}, self._store)

    def _store(self, pictures: dict[Key, np.ndarray]) -> None:
        for key, pixels in pictures.items():
            self._keep(key, pixels)
            if pixels is BLANK:
                self.unreadable.add(key[0])
        self._fetch()
        self.arrived.emit()

    def _keep(self, key: Key, pixels: np.ndarray) -> None:
        self._ready[key] = to_qimage(pixels)
        self._bytes += self._ready[key].sizeInBytes()
        while self._bytes > BUDGET_BYTES or len(self._ready) > MOST_PICTURES:
            self._bytes -= self._ready.popitem(last=False)[1].sizeInBytes()


def _read(dataset: Dataset | None, source: int | Source, side: int) -> np.ndarray:
    try:
        if isinstance(source, int):
            return dataset.preview(source, side) if dataset else BLANK
        return read_preview(source, side)
    except ImageError:
        return BLANK  # The error is shown if the image is picked.
