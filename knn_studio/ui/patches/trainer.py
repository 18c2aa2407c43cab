"""Choosing a classifier, training it, and how well it does."""

from collections.abc import Callable
from pathlib import Path

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QFileDialog, QFrame

from knn_studio.model.errors import InputError
from knn_studio.model.patches.recipe import Recipe
from knn_studio.ui.context import Context
from knn_studio.ui.widgets.controls import Choice, button
from knn_studio.ui.widgets.figure import Figure
from knn_studio.ui.widgets.layouts import column, row
from knn_studio.ui.widgets.notice import ProgressBanner
from knn_studio.ui.widgets.saving import save_as
from knn_studio.ui.widgets.text import Elided, counted, duration, label, percent
from knn_studio.workflows.patches import TrainedPatches, estimate_seconds, fit_patches, load_patches

CLASSIFIERS = {"forest": "Random forest", "xgboost": "XGBoost", "knn": "k-NN"}
BUDGETS = (32, 128, 512, 2048)


class Trainer(QFrame):
    trained = Signal(object)

    def __init__(self, context: Context, recipe: Callable[[], Recipe]) -> None:
        super().__init__()
        self.setProperty("role", "card")
        self._context, self._recipe = context, recipe
        self.model: TrainedPatches | None = None
        self.job, self._estimating = context.job(self), context.job(self)
        self.classifier = Choice(CLASSIFIERS, "Classifier", "What learns from the rows.")
        self.budget = Choice(
            {}, "Memory", "Rows are sampled evenly across images, up to this size."
        )
        self.start = button("Start training", self._start, "primary")
        self.save, self.load = (
            button("Save…", self._save, "link"),
            button("Load…", self._load, "link"),
        )
        self.cost, self.about = Elided(role="caption"), Elided(role="caption")
        self.figures = {
            "window": Figure("One window", "How often a single window's class is right."),
            "image": Figure("The vote", "How often the majority of an image's windows is right."),
            "knn": Figure("Whole-image k-NN", "The same images, by their 5 nearest in pixels."),
        }
        self.setLayout(
            column(
                row(label("Train", "heading"), (self.cost, 1), self.save, self.load),
                row(self.classifier, label("on rows up to", "muted"), self.budget, ..., self.start),
                ProgressBanner(self.job),
                row(*((figure, 1) for figure in self.figures.values())),
                self.about,
                margin=12,
            )
        )
        self.save.setEnabled(False)
        self.job.busy_changed.connect(self.start.setDisabled)
        for choice in (self.classifier, self.budget):
            choice.chosen.connect(self.estimate)

    def show_recipe(self, recipe: Recipe) -> None:
        sizes = sorted({recipe.memory, *(size * 10**6 for size in BUDGETS)})
        self.budget.set_options({size: f"{size / 10**6:,.0f} MB" for size in sizes})
        self.budget.show_value(recipe.memory)
        self.classifier.show_value(recipe.classifier)

    def estimate(self) -> None:
        if dataset := self._context.studio.dataset:
            recipe = self._recipe()

            def describe() -> str:
                try:
                    return f"takes {duration(estimate_seconds(dataset, recipe))}"
                except InputError as error:
                    return str(error)

            self._estimating.start(describe, self.cost.setText)

    def _start(self) -> None:
        if dataset := self._context.studio.dataset:
            recipe = self._recipe()
            self.job.start(lambda: fit_patches(dataset, recipe), self._adopt)

    def _adopt(self, model: TrainedPatches) -> None:
        self.model, window = model, model.recipe.window
        self.save.setEnabled(True)
        for name, figure in self.figures.items():
            figure.show_text(percent(getattr(model.scores, name)))
        self.about.setText(
            f"{CLASSIFIERS.get(model.recipe.kind, 'A model')} on {counted(model.rows, 'row')} of "
            f"{window.width} × {window.height}, judged on {model.scores.images:,} other images"
        )
        self.trained.emit(model)

    def _save(self) -> None:
        assert self.model
        save_as(self._context, self, "model.patches", self.model.save)

    def _load(self) -> None:
        if file := QFileDialog.getOpenFileName(self, "Load a model")[0]:
            self.job.start(lambda: load_patches(Path(file)), self._adopt)
