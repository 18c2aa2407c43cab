"""The palette, the tools that shape an object, and the exports."""

from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QScrollArea

from knn_studio.model.segmentation.results import Clustering
from knn_studio.ui.context import Context
from knn_studio.ui.segment.palette import Palette
from knn_studio.ui.segment.state import Cutout, Segmenting
from knn_studio.ui.widgets.controls import Choice, button, slider
from knn_studio.ui.widgets.layouts import Card, column, frame, row
from knn_studio.ui.widgets.menu import menu_button
from knn_studio.ui.widgets.saving import save_as
from knn_studio.ui.widgets.text import label
from knn_studio.workflows.segment import save_cutout, save_labels, save_palette, save_recolored
from knn_studio.workflows.wording import counted

if TYPE_CHECKING:
    from knn_studio.model.segmentation.pixels import Pixels

LARGEST_SPECK = 0.05


class Sidebar(Card):
    object_wanted = Signal()

    def __init__(self, context: Context, state: Segmenting) -> None:
        super().__init__()
        self.setFixedWidth(286)
        self._context, self._state = context, state
        self.heading, self.note = label(role="heading"), label(role="caption", wrap=True)
        self.clusters = Palette(state)
        scroll = QScrollArea(widgetResizable=True)
        scroll.setWidget(self.clusters)
        self.background = button(
            "Use as background",
            lambda: state.set_background(state.selected),
            "link",
            "Take the selected cluster as the background, and all others as the object.",
        )
        self.fill = Choice(
            {
                "none": "Nothing",
                "holes": "Its holes",
                "convex": "Its convex outline",
                "circle": "A circle around it",
            },
            "Fill",
            "Add the parts of the object that have the color of the background.",
        )
        self.specks = slider(0, 100, 0, "Drop specks", "Drop pieces of the object below this size.")
        self.export = menu_button(
            "Export",
            [
                ("Recolored picture…", "", self._save_recolored),
                ("Labels as an indexed PNG…", "", self._save_labels),
                ("The selected cluster, cut out…", "", self._save_cluster),
                ("The object, cut out…", "", lambda: self._save_cutout(state.cutout, "object")),
                ("Palette as CSV…", "", self._save_palette),
            ],
            "primary",
        )
        self.setLayout(
            column(
                *(
                    row(self.heading, ..., self.background),
                    self.note,
                    (scroll, 1),
                    frame(role="rule"),
                ),
                label("Object", "heading"),
                label("Tick clusters to join them into one object.", "caption", wrap=True),
                row(label("Fill", "muted"), (self.fill, 1)),
                row(label("Drop specks", "muted"), self.specks),
                self.export,
                margin=12,
            )
        )
        self.clusters.row_wanted.connect(scroll.ensureVisible)
        self.clusters.joined.connect(self.object_wanted)
        self.fill.chosen.connect(self._tidy)
        self.specks.valueChanged.connect(self._tidy)
        state.changed.connect(self._refresh)
        state.running.busy_changed.connect(self._refresh)
        self._refresh()

    def _tidy(self) -> None:
        smallest = LARGEST_SPECK * (self.specks.value() / 100) ** 3
        self._state.shape_cutout(fill=self.fill.value, smallest=smallest)
        self.object_wanted.emit()

    def _refresh(self) -> None:
        state, clustering = self._state, self._state.clustering
        found = len(clustering.colors) if clustering else 0
        self.heading.setText(counted(found, "cluster") if clustering else "Clusters")
        self.note.setText(f"The picture has only {counted(found, 'color')}.")
        self.note.setVisible(bool(clustering and found < clustering.recipe.k))
        self.background.setEnabled(bool(clustering) and state.selected != state.background)
        self.export.setEnabled(bool(clustering) and not state.running.busy)

    def _save(self, ending: str, write: Callable[[Path, "Pixels", Clustering], object]) -> None:
        pixels, clustering = self._state.pixels, self._state.clustering
        assert pixels and clustering
        name = f"{Path(self._state.name).stem}-{ending}"
        save_as(self._context, self, name, lambda path: write(path, pixels, clustering))

    def _save_recolored(self) -> None:
        self._save(
            "recolored.png",
            lambda path, p, c: save_recolored(path, p, p.label(c.recipe, c.centers), c.colors),
        )

    def _save_labels(self) -> None:
        self._save(
            "labels.png",
            lambda path, p, c: save_labels(path, p.label(c.recipe, c.centers), c.colors),
        )

    def _save_cluster(self) -> None:
        self._save_cutout(Cutout(frozenset({self._state.selected})), "cluster")

    def _save_cutout(self, cutout: Cutout, what: str) -> None:
        self._save(f"{what}.png", lambda path, p, c: save_cutout(path, p, cutout.mask(p, c)))

    def _save_palette(self) -> None:
        self._save("palette.csv", lambda path, _, c: save_palette(path, c.colors, c.shares))
