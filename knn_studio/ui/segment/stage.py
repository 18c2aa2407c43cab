"""The original beside the result. Only the pixels on screen are labeled and drawn."""

from dataclasses import dataclass

import numpy as np
from PySide6.QtCore import QPointF
from PySide6.QtGui import QImage
from PySide6.QtWidgets import QWidget

from knn_studio.ui.context import Context
from knn_studio.ui.segment import looks
from knn_studio.ui.segment.panes import Pane
from knn_studio.ui.segment.state import Segmenting
from knn_studio.ui.theme import class_colors
from knn_studio.ui.widgets.controls import Switch
from knn_studio.ui.widgets.icons import IconButton
from knn_studio.ui.widgets.layouts import Card, column, row
from knn_studio.ui.widgets.painting import to_qimage
from knn_studio.ui.widgets.text import Elided
from knn_studio.ui.widgets.viewer import Camera, Window


@dataclass(frozen=True, eq=False)
class Frame:
    window: Window
    original: np.ndarray
    labels: np.ndarray | None = None
    result: np.ndarray | None = None


class Stage(Card):
    def __init__(self, context: Context, state: Segmenting, chooser: QWidget) -> None:
        super().__init__()
        self._state, self.camera = state, Camera(self)
        self.placing = False
        self.frame: Frame | None = None
        self._mask: np.ndarray | None = None
        self._masked: object = None
        self._drawing, self._masking = context.job(self), context.job(self)
        self.original, self.result = Pane(self.camera, "Original"), Pane(self.camera, "Result")
        self.look = Switch(looks.LOOKS, "How to show the clusters")
        self._name, self._size = Elided(role="heading"), Elided(role="caption")
        whole = IconButton("fit-to-screen-outline", "Show the whole picture")
        header = row(chooser, self._name, (self._size, 1), self.look, whole)
        panes = row((self.original, 1), (self.result, 1))
        self.setLayout(column(header, (panes, 1), margin=(12, 8, 12, 12)))

        whole.clicked.connect(lambda: self.camera.zoom_at(QPointF(), 0))
        for pane in (self.original, self.result):
            pane.pointed.connect(lambda pixel: state.point(pixel and self._cluster_at(*pixel)))
            pane.clicked.connect(self._click)
        for signal in (self.camera.moved, self.look.chosen, state.changed):
            signal.connect(self.redraw)
        state.picture_changed.connect(self._show_picture)

    def show_look(self, look: looks.Look) -> None:
        self.look.show_value(look)
        self.redraw()

    def _show_picture(self) -> None:
        assert self._state.pixels
        height, width = self._state.pixels.image.shape[:2]
        self._name.setText(self._state.name)
        self._size.setText(f"{width:,} × {height:,}")
        self.frame = None
        for pane in (self.original, self.result):
            pane.show_window(QImage(), (slice(0), slice(0)))
        self.camera.frame(height, width)

    def _cluster_at(self, row: int, column: int) -> int | None:
        if self.frame is None or self.frame.labels is None:
            return None
        rows, columns = self.frame.window
        if not (rows.start <= row < rows.stop and columns.start <= column < columns.stop):
            return None
        spot = (row - rows.start) // rows.step, (column - columns.start) // columns.step
        cluster = int(self.frame.labels[spot])
        return cluster if 0 <= cluster < len(self._state.slots) else None

    def _click(self, row: int, column: int) -> None:
        if (cluster := self._cluster_at(row, column)) is None:
            return
        if self.placing:
            self._state.place(row, column)
        elif self.look.value == "object":
            self._state.toggle(cluster)
        else:
            self._state.select(cluster)

    def redraw(self) -> None:
        state, look = self._state, self.look.value
        pixels, clustering = state.pixels, state.clustering
        if pixels is None:
            return
        window = self.camera.window(self.devicePixelRatioF())
        self.original.pins = state.recipe.starts
        if clustering is None:
            self._drawing.start(lambda: Frame(window, pixels.image[window]), self._show)
            return
        if look == "object":
            self._request_mask()
        centers, pointed, mask = state.centers, state.pointed, self._mask
        palette = class_colors(state.slots) if look == "distinct" else state.colors
        shown = [state.selected] if look == "alone" else list(state.cutout.clusters)
        settled = state.settled

        def draw() -> Frame:
            original = looks.with_alpha(pixels.image[window])
            labels = pixels.label(clustering.recipe, centers, *window)
            if look == "object" and mask is not None and settled:
                result = looks.kept(original, mask[window])
            elif look in ("object", "alone"):
                result = looks.kept(original, np.isin(labels, shown))
            else:
                outlines = look == "outlines"
                result = (
                    looks.outlined(original, labels)
                    if outlines
                    else looks.recolored(labels, palette)
                )
                if pointed is not None:
                    result = looks.highlighted(result, labels == pointed)
            if pointed is not None and look in ("object", "alone"):
                original = looks.highlighted(original, labels == pointed)
            return Frame(window, original, labels, result)

        self._drawing.start(draw, self._show)

    def _request_mask(self) -> None:
        """Tidying needs the whole picture. Until it is done, the plain clusters are shown."""
        pixels, clustering, cutout = self._state.pixels, self._state.clustering, self._state.cutout
        if pixels and clustering and self._masked != (clustering, cutout):
            self._masked, self._mask = (clustering, cutout), None
            self._masking.start(lambda: cutout.mask(pixels, clustering), self._show_mask)

    def _show_mask(self, mask: np.ndarray) -> None:
        self._mask = mask
        self.redraw()

    def _show(self, frame: Frame) -> None:
        self.frame = frame
        self.original.show_window(to_qimage(frame.original), frame.window)
        if frame.result is not None:
            self.result.show_window(to_qimage(frame.result), frame.window)
