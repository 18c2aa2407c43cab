"""The Look inside page: what each layer makes of one picture."""

from dataclasses import dataclass

import numpy as np
from PySide6.QtWidgets import QStackedLayout, QWidget

from knn_studio.model.steps import Steps
from knn_studio.storage.dataset import Dataset
from knn_studio.ui.cnn.state import Learning
from knn_studio.ui.context import Context
from knn_studio.ui.theme import class_color
from knn_studio.ui.widgets.bars import Bars, leading_bars
from knn_studio.ui.widgets.layouts import column, frame, row
from knn_studio.ui.widgets.notice import Placeholder
from knn_studio.ui.widgets.painting import heat
from knn_studio.ui.widgets.picture import Picture
from knn_studio.ui.widgets.sheet import Sheet
from knn_studio.ui.widgets.table import Table
from knn_studio.ui.widgets.text import Elided, describe, label
from knn_studio.workflows.cnn import TrainedCNN
from knn_studio.workflows.query import Query

SEARCHED, PATCHES = 2000, 10
KIND_COLORS = {"convolution": 1, "pooling": 2, "average": 2, "dense": 0, "output": 0}


@dataclass(frozen=True, eq=False)
class Look:
    model: TrainedCNN
    pixels: np.ndarray
    activations: list[np.ndarray]
    saliency: np.ndarray


def _look(model: TrainedCNN, query: Query) -> Look:
    dataset = query.dataset
    pixels = query.pixels if dataset.shape == model.shape else model.pixels(query.original)
    activations = model.network.activations(pixels)
    saliency = model.network.saliency(pixels, int(activations[-1].argmax()))
    return Look(model, pixels, activations, saliency)


def _strongest(
    model: TrainedCNN, dataset: Dataset, layer: int
) -> Steps[list[list[tuple[int, np.ndarray]]]]:
    """For each filter of a layer, the items that excite it most, each with the patch that does."""
    items = np.unique(np.linspace(0, dataset.train_count - 1, SEARCHED).astype(int))
    images = np.stack([model.pixels(dataset.items.images[item]) for item in items])
    found = yield from model.network.top_patches(images, layer, PATCHES)
    return [
        [
            (int(items[at]), images[at, top:bottom, left:right])
            for at, top, left, bottom, right in best
        ]
        for best in found
    ]


class InsidePage(QWidget):
    def __init__(self, context: Context, state: Learning) -> None:
        super().__init__()
        self._context, self._state = context, state
        self._looking, self._searching = context.job(self), context.job(self)
        self._query: Query | None = None
        self.look: Look | None = None
        self._patches: dict[int, list[list[tuple[int, np.ndarray]]]] = {}
        self.picture = Picture("what it sees", True)
        self.saliency = Picture("pixels that mattered", True)
        self.bars = Bars("Class probabilities", rows=4)
        self.layers = Table("Layers", ("Layer", "Output", "Parameters", "If dense"))
        describe(
            self.layers,
            "Layers",
            "If dense: what one fully connected layer on the raw pixels needs for as many outputs.",
        )
        self.maps = Sheet("Feature maps")
        self.patches = Sheet("Patches that excite the filter most")
        self._maps_title, self._patches_title = Elided(role="heading"), Elided(role="heading")
        self._origin = Elided(role="caption")
        pictures = row(self.picture, self.saliency)
        answer = column(
            row(label("Its answer", "heading"), ..., self._origin),
            (pictures, 3),
            (self.bars, 2),
            margin=12,
        )
        left = column(
            (frame(answer, "card"), 6), (frame(row(self.layers, margin=8), "card"), 5), gap=10
        )
        maps = frame(column(self._maps_title, (self.maps, 1), margin=12), "card")
        patches = frame(column(self._patches_title, (self.patches, 1), margin=12), "card")
        self._pages = QStackedLayout(self)
        self._pages.addWidget(
            Placeholder(
                "Once a network is trained or loaded on the Train page, look inside it here."
            )
        )
        self._pages.addWidget(
            frame(row((left, 2), (column((maps, 3), (patches, 1), gap=10), 3), gap=10))
        )
        self.layers.currentItemChanged.connect(self._show_layer)
        self.maps.picked.connect(self._show_patches)
        self.patches.picked.connect(self._open_patch)
        state.model_changed.connect(self._start_over)
        context.studio.dataset_changed.connect(self._forget_patches)

    @property
    def layer(self) -> int:
        return max(self.layers.currentIndex().row(), 0)

    def show_query(self, query: Query) -> None:
        self._query = query
        if model := self._state.model:
            self._looking.start(lambda: _look(model, query), self._show)

    def _forget_patches(self) -> None:
        self._searching.cancel()
        self._patches = {}
        self.patches.show_images(())

    def _start_over(self) -> None:
        self.look = None
        self._origin.setText(self._state.origin)
        self._pages.setCurrentIndex(0)
        self._forget_patches()
        if self._query:
            self.show_query(self._query)

    def _show(self, look: Look) -> None:
        self.look, dataset = look, self._context.studio.dataset
        self._pages.setCurrentIndex(1)
        self.picture.set_pixels(look.pixels)
        self.saliency.set_pixels((0.75 * heat(look.saliency) + 0.25 * look.pixels).astype(np.uint8))
        self.bars.set_bars(leading_bars(look.model.classes, look.activations[-1], dataset))
        self.layers.set_rows(
            [
                (
                    class_color(KIND_COLORS.get(each.kind, -1)),
                    (
                        each.name,
                        " × ".join(map(str, each.shape)),
                        f"{each.parameters:,}",
                        f"{each.dense_parameters:,}" if each.kind == "convolution" else "",
                    ),
                )
                for each in look.model.network.layers
            ]
        )
        if not self.layers.currentItem() and (first := self.layers.topLevelItem(0)):
            self.layers.setCurrentItem(first)
        self._show_layer()

    def _show_layer(self) -> None:
        if not self.look:
            return
        values = self.look.activations[self.layer]
        name = self.look.model.network.layers[self.layer].name
        maps = np.moveaxis(
            np.atleast_3d(values.reshape(1, 1, -1) if values.ndim == 1 else values), 2, 0
        )
        axes = None if values.ndim == 1 else (1, 2)
        low, high = maps.min(axes, keepdims=True), maps.max(axes, keepdims=True)
        current = self.maps.current if 0 <= self.maps.current < len(maps) else 0
        self.maps.show_images(heat((maps - low) / (high - low + 1e-12)), current)
        self._maps_title.setText(
            f"{name}: {len(maps):,} {'values' if values.ndim == 1 else 'feature maps'}"
        )
        self._show_patches()

    def _show_patches(self) -> None:
        dataset, layer = self._context.studio.dataset, self.layer
        if not (self.look and dataset):
            return
        model, best = self.look.model, self._patches.get(layer)
        self._patches_title.setText(f"What excites filter {self.maps.current + 1} most")
        self.patches.show_images([patch for _, patch in best[self.maps.current]] if best else ())
        self.patches.empty_text = "Searching the dataset…"
        if model.network.layers[layer].kind != "convolution":
            self._patches_title.setText("What excites a filter most")
            self.patches.empty_text = "Pick a convolution layer."
        elif best is None:

            def keep(found: list[list[tuple[int, np.ndarray]]]) -> None:
                self._patches[layer] = found
                self._show_patches()

            self._searching.start(lambda: _strongest(model, dataset, layer), keep)

    def _open_patch(self, number: int) -> None:
        self._context.view_wanted.emit(
            "CNN", self._patches[self.layer][self.maps.current][number][0]
        )
