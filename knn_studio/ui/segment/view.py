"""The Segment view's controls, and where its parts go."""

from knn_studio.model.segmentation.recipe import MAX_K
from knn_studio.storage.images import Source
from knn_studio.ui.context import Context, View
from knn_studio.ui.segment.cube import Cube
from knn_studio.ui.segment.figures import Figures
from knn_studio.ui.segment.player import Player
from knn_studio.ui.segment.sidebar import Sidebar
from knn_studio.ui.segment.stage import Stage
from knn_studio.ui.segment.state import Segmenting
from knn_studio.ui.widgets.chooser import picture_chooser
from knn_studio.ui.widgets.controls import CountSlider, Switch, button, slider, toggle
from knn_studio.ui.widgets.layouts import column, frame, row
from knn_studio.ui.widgets.text import describe, label
from knn_studio.workflows.query import source_name
from knn_studio.workflows.segment import bundled_pictures
from knn_studio.workflows.wording import counted


class SegmentView(View):
    hint = "Drop or paste a picture. Point at a pixel to see its cluster; scroll to zoom"

    def __init__(self, context: Context) -> None:
        super().__init__(context)
        self.state = state = Segmenting(self, context)
        self.cube, self.player, self.figures = Cube(context, state), Player(state), Figures(state)
        self.source = picture_chooser(context, self.take)
        self.stage, self.sidebar = Stage(context, state, self.source), Sidebar(context, state)
        self.counting = Switch({0: "k", 1: "Objects"}, "What to count")
        describe(
            self.counting.buttons[1], "Objects", "A cluster for each, and one for the background."
        )
        self.count = CountSlider("Number of clusters or objects", "How many. Keys: [ and ].")
        self.space = Switch({"rgb": "RGB", "lab": "Lab"}, "Color space")
        describe(
            self.space.buttons["lab"], "Lab", "Distances in Lab are close to what the eye sees."
        )
        self.position = slider(
            0, 100, 0, "Position", "Let place count too, so regions hold together."
        )
        self.position.setFixedWidth(90)
        self.reseed = button("Reseed", self._reseed, "link", "Start from other random centers.")
        self.place = toggle("Place centers", "Click pixels to start the centers there.", "link")

        self.controls = frame(
            row(
                *(..., self.space, 10, label("Position", "muted"), self.position, 14),
                *(self.counting, 4, (self.count, 9)),
            )
        )
        self.count.setMaximumWidth(340)
        header = row(label("Color cube", "heading"), ..., self.reseed, self.place, gap=2)
        cube = column(header, (self.cube, 1), self.player, gap=0, margin=(12, 10, 10, 6))
        lower = row((frame(cube, "card"), 2), (self.figures, 3), gap=10)
        self.setLayout(row((column((self.stage, 3), (lower, 2), gap=10), 1), self.sidebar, gap=10))
        self.first_focus = self.stage.result

        self.counting.chosen.connect(self._recount)
        self.count.chosen.connect(lambda count: state.set_k(count + self.counting.value))
        self.space.chosen.connect(lambda space: state.adjust(space=space))
        self.position.valueChanged.connect(lambda weight: state.adjust(position=weight / 100))
        self.place.toggled.connect(lambda on: setattr(self.stage, "placing", on))
        self.sidebar.object_wanted.connect(lambda: self.stage.show_look("object"))
        self.stage.look.chosen.connect(self._color_cube)
        state.recipe_changed.connect(self._refresh)
        for job in (state.loading, state.running):
            job.busy_changed.connect(self._describe)
        self._refresh()
        self.take(next(iter(bundled_pictures().values())))

    def take(self, source: int | Source) -> None:
        dataset = self.context.studio.dataset
        if not isinstance(source, int):
            self.state.open(source, source_name(source))
        elif dataset:
            self.state.open(dataset.original(source), dataset.items.names[source])

    def step_k(self, step: int) -> None:
        self.state.set_k(self.state.recipe.k + step)

    def _reseed(self) -> None:
        self.place.setChecked(False)
        self.state.adjust(seed=self.state.recipe.seed + 1, starts=())

    def _recount(self) -> None:
        self.state.set_k(max(self.state.recipe.k, 1 + self.counting.value))
        self._refresh()

    def _color_cube(self, look: str) -> None:
        self.cube.distinct = look == "distinct"
        self.cube.update()

    def _refresh(self) -> None:
        if self.state.recipe.k == 1:
            self.counting.show_value(0)
        extra = self.counting.value
        self.count.show_value(self.state.recipe.k - extra, MAX_K - extra)

    def _describe(self) -> None:
        state = self.state
        if state.loading.busy or state.running.busy:
            self.set_status("Reading the picture…" if state.loading.busy else "Clustering…")
        elif state.pixels:
            self.set_status(f"{counted(state.pixels.distinct, 'color')} · seed {state.recipe.seed}")
