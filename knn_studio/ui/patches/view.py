"""The window's four numbers and the scale, and where the Patches view's parts go."""

from dataclasses import replace

import numpy as np

from knn_studio.model.errors import InputError
from knn_studio.model.patches.recipe import Recipe, Window
from knn_studio.ui.context import Context
from knn_studio.ui.patches.sliding import Sliding
from knn_studio.ui.patches.trainer import Trainer
from knn_studio.ui.patches.voting import Voting
from knn_studio.ui.widgets.controls import show_value, spin_box
from knn_studio.ui.widgets.layouts import column, frame, row
from knn_studio.ui.widgets.pictureview import PictureView
from knn_studio.ui.widgets.text import label
from knn_studio.workflows.patches import default_recipe, scaled_picture
from knn_studio.workflows.query import Query

NUMBERS = {
    "width": "The window's width, in pixels.",
    "height": "The window's height, in pixels.",
    "stride_x": "How many pixels the window moves across at a time.",
    "stride_y": "How many pixels the window moves down at a time.",
}


class PatchesView(PictureView):
    hint = "Point at the vote map to see one window. Press N for another image from the dataset"

    def __init__(self, context: Context) -> None:
        super().__init__(context)
        self._default = Recipe(Window(1, 1, 1, 1))
        self._scaling = context.job(self)
        self.boxes = {name: spin_box(1, 128, 1, name, tip) for name, tip in NUMBERS.items()}
        self.scale = spin_box(1, 512, 64, "Scale", "The shorter side that photos are resized to.")
        self._scale_field = frame(row(label("Scale", "muted"), self.scale, 10))
        width, height, across, down = self.boxes.values()
        self.controls = frame(
            row(
                *(..., label("Window", "muted"), width, label("×", "muted"), height, 10),
                *(label("Strides", "muted"), across, label("×", "muted"), down, 10),
                *(self._scale_field, self.chooser),
            )
        )
        self.sliding, self.voting = Sliding(), Voting(context)
        self.trainer = Trainer(context, self.recipe)
        self.setLayout(
            row((self.sliding, 4), (column(self.trainer, (self.voting, 1), gap=10), 5), gap=10)
        )
        self.trainer.trained.connect(self.voting.show_model)
        for box in (*self.boxes.values(), self.scale):
            box.valueChanged.connect(self._slide)
        self.take_query()

    def recipe(self) -> Recipe:
        return replace(
            self._default,
            window=Window(**{name: box.value() for name, box in self.boxes.items()}),
            classifier=self.trainer.classifier.value,
            scale=self._default.scale and self.scale.value(),
            memory=self.trainer.budget.value,
        )

    def take_query(self) -> None:
        if dataset := self.context.studio.dataset:
            self._default = recipe = default_recipe(dataset)
            for name, box in self.boxes.items():
                show_value(box, getattr(recipe.window, name))
            show_value(self.scale, recipe.scale or 64)
            self._scale_field.setVisible(recipe.scale is not None)
            self.trainer.show_recipe(recipe)
        super().take_query()

    def show_query(self, query: Query) -> None:
        self.voting.show_query(query)
        self._slide()

    def _slide(self) -> None:
        if not (query := self.query):
            return
        recipe = self.recipe()

        def show(picture: np.ndarray) -> None:
            try:
                self.sliding.show_picture(picture, recipe.window)
            except InputError as error:
                self.sliding.show_picture(picture, str(error))

        self._scaling.start(
            lambda: scaled_picture(query.dataset, query.original, recipe.scale), show
        )
        self.trainer.estimate()
