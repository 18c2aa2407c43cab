"""The picture, its clustering, and what the user has made of the clusters. No widgets."""

from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any, Literal

import numpy as np
from PySide6.QtCore import QObject, Signal

from knn_studio.model.segmentation.masks import object_mask
from knn_studio.model.segmentation.recipe import MAX_K, Recipe
from knn_studio.model.segmentation.results import Clustering, Curve
from knn_studio.model.segmentation.slots import steady_slots
from knn_studio.model.steps import Progress
from knn_studio.storage.images import Source
from knn_studio.ui.context import Context
from knn_studio.workflows.segment import load_pixels

if TYPE_CHECKING:
    from knn_studio.model.segmentation.pixels import Pixels

CURVE_SPANS = (12, 32, MAX_K)


@dataclass(frozen=True)
class Cutout:
    """Clusters joined into one object, and how it is tidied."""

    clusters: frozenset[int] = frozenset()
    fill: Literal["none", "holes", "convex", "circle"] = "none"
    smallest: float = 0.0

    def mask(self, pixels: "Pixels", clustering: Clustering) -> np.ndarray:
        labels = pixels.label(clustering.recipe, clustering.centers)
        return object_mask(
            labels,
            self.clusters,
            self.fill == "holes",
            self.smallest,
            convex=self.fill == "convex",
            circle=self.fill == "circle",
        )


class Segmenting(QObject):
    """`recipe` is the newest request. `clustering` is the newest result, and has its own recipe."""

    picture_changed = Signal()
    recipe_changed = Signal()
    changed = Signal()  # Anything that is drawn from the clustering.
    curve_changed = Signal()

    def __init__(self, parent: QObject, context: Context) -> None:
        super().__init__(parent)
        self.name = ""
        self.pixels: Pixels | None = None
        self.recipe = Recipe(k=4)
        self.clustering: Clustering | None = None
        self.curve: Curve | None = None
        self.slots = np.empty(0, int)
        self.step = self.background = self.selected = 0
        self.pointed: int | None = None
        self.cutout = Cutout()
        self._chosen_background: int | None = None  # A slot, so that it lasts while k moves.
        self._charted: object = None
        self.loading, self.running, self._charting = (context.job(self) for _ in range(3))
        self.running.progressed.connect(self._preview)
        self._charting.progressed.connect(lambda now: self._chart(now.partial or self.curve))

    @property
    def centers(self) -> np.ndarray:
        """The centers at the iteration that is shown."""
        assert self.clustering
        return self.clustering.history[self.step]

    @property
    def colors(self) -> np.ndarray:
        assert self.pixels and self.clustering
        return self.pixels.colors_of(self.clustering.recipe, self.centers)

    @property
    def settled(self) -> bool:
        """Whether the last iteration is shown, and its figures are exact."""
        last = self.clustering and self.step == len(self.clustering.history) - 1
        return bool(last) and not self.running.busy

    def open(self, source: Source | np.ndarray, name: str) -> None:
        self.loading.start(lambda: load_pixels(source), lambda pixels: self._adopt(pixels, name))

    def _adopt(self, pixels: "Pixels", name: str) -> None:
        self.pixels, self.name = pixels, name
        self.clustering = self._chosen_background = self._charted = self.pointed = None
        self._charting.cancel()
        self._chart(None)
        self.picture_changed.emit()
        self.adjust(starts=())
        self.changed.emit()

    def adjust(self, **changes: Any) -> None:
        """Change the recipe, and cluster again."""
        starts = changes.pop("starts", self.recipe.starts)
        recipe = replace(self.recipe, starts=(), **changes)
        self.recipe = recipe = replace(recipe, starts=starts[: recipe.k])
        if pixels := self.pixels:
            self.running.start(lambda: pixels.cluster(recipe), self._finish)
        self.recipe_changed.emit()

    def set_k(self, k: int) -> None:
        if (k := min(max(k, 1), MAX_K)) != self.recipe.k:
            self.adjust(k=k)

    def place(self, row: int, column: int) -> None:
        """Start a center at a pixel. Once all k are placed, the next begins a new set."""
        starts = self.recipe.starts if len(self.recipe.starts) < self.recipe.k else ()
        self.adjust(starts=(*starts, (row, column)))

    def _preview(self, now: Progress) -> None:
        if now.partial:
            self._show(now.partial)

    def _show(self, clustering: Clustering) -> None:
        before, count = self.clustering, len(clustering.colors)
        chosen = self.slots[self.selected] if before else 0
        self.slots = (
            steady_slots(before.colors, self.slots, clustering.colors)
            if before
            else np.arange(count)
        )
        self.clustering, self.step, self.pointed = clustering, len(clustering.history) - 1, None
        clusters = {slot: cluster for cluster, slot in enumerate(self.slots.tolist())}
        self.selected = clusters.get(chosen, 0)
        self._use_background(clusters.get(self._chosen_background, clustering.background))

    def _finish(self, clustering: Clustering) -> None:
        self._show(clustering)
        pixels, recipe = self.pixels, replace(clustering.recipe, k=1, starts=())
        span = next(span for span in CURVE_SPANS if clustering.recipe.k <= span)
        if pixels and self._charted != (recipe, span):
            self._charted = (recipe, span)
            self._chart(None)
            self._charting.start(lambda: pixels.curve(recipe, range(1, span + 1)), self._chart)

    def _chart(self, curve: Curve | None) -> None:
        self.curve = curve
        self.curve_changed.emit()

    def _use_background(self, cluster: int) -> None:
        self.background = cluster
        self.shape_cutout(clusters=frozenset(range(len(self.slots))) - {cluster})

    def set_background(self, cluster: int) -> None:
        self._chosen_background = int(self.slots[cluster])
        self._use_background(cluster)

    def shape_cutout(self, **changes: Any) -> None:
        self.cutout = replace(self.cutout, **changes)
        self.changed.emit()

    def toggle(self, cluster: int) -> None:
        self.shape_cutout(clusters=self.cutout.clusters ^ {cluster})

    def select(self, cluster: int) -> None:
        self.selected = cluster
        self.changed.emit()

    def point(self, cluster: int | None) -> None:
        if cluster != self.pointed:
            self.pointed = cluster
            self.changed.emit()

    def set_step(self, step: int) -> None:
        if self.clustering:
            self.step = min(step, len(self.clustering.history) - 1)
            self.changed.emit()
