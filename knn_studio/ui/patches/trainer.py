"""Choosing a classifier, training it, and how well it does."""

from collections.abc import Callable
from pathlib import Path

from PySide6.QtCore import Signal

from knn_studio.model.errors import InputError
from knn_studio.model.patches.recipe import Recipe
from knn_studio.ui.context import Context
from knn_studio.ui.widgets.controls import Choice, button
from knn_studio.ui.widgets.figure import Figure
from knn_studio.ui.widgets.layouts import Card, column, row
from knn_studio.ui.widgets.notice import ProgressBanner
from knn_studio.ui.widgets.saving import choose_model, keep_model, save_as
from knn_studio.ui.widgets.text import Elided, label, percent
from knn_studio.workflows.patch_training import estimate_seconds, fit_patches
from knn_studio.workflows.patches import SUFFIX, TrainedPatches, load_patches
from knn_studio.workflows.wording import counted, duration

CLASSIFIERS = {"forest": "Random forest", "xgboost": "XGBoost", "knn": "k-NN"}
BUDGETS = (32, 128, 512, 2048)


class Trainer(Card):
    trained = Signal(object)

    def __init__(self, context: Context, recipe: Callable[[], Recipe]) -> None:
        super().__init__()
        self._context, self._recipe = context, recipe
        self.model: TrainedPatches | None = None
        self.job, self._estimating = context.job(self), context.job(self)
        self.classifier = Choice(CLASSIFIERS, "Classifier", "What learns from the rows.")
        self.budget = Choice(
            {}, "Memory", "Rows are sampled evenly across images, up to this size."
        )
        self.start = button("Start training", self._start, "primary")
        self.save = button("Save…", self._save, "link")
        self.load = button("Load…", self._load, "link")
        self.cost, self.about = Elided(role="caption"), label(role="caption", wrap=True)
        self._origin, self._possible = Path(), True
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
        self.job.busy_changed.connect(self._enable)
        context.studio.labels_changed.connect(self.estimate)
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

            def describe() -> tuple[bool, str]:
                try:
                    return True, f"takes {duration(estimate_seconds(dataset, recipe))}"
                except InputError as error:
                    return False, str(error)

            self._estimating.start(describe, self._show_cost)
            self._describe_model()

    def _show_cost(self, cost: tuple[bool, str]) -> None:
        self._possible = cost[0]
        self.cost.setText(cost[1])
        self._enable()

    def _enable(self) -> None:
        self.start.setEnabled(self._possible and not self.job.busy)

    def _start(self) -> None:
        if dataset := self._context.studio.dataset:
            recipe = self._recipe()

            def keep(model: TrainedPatches) -> None:
                keep_model(self._context, self, SUFFIX, model.save)
                self._adopt(model, dataset.path)

            self.job.start(lambda: fit_patches(dataset, recipe), keep)

    def _adopt(self, model: TrainedPatches, origin: Path) -> None:
        self.model, self._origin = model, origin
        self.save.setEnabled(True)
        for name, figure in self.figures.items():
            figure.show_text(percent(getattr(model.scores, name)))
        self._describe_model()
        self.trained.emit(model)

    def _describe_model(self) -> None:
        """A model outlives the settings and the dataset that made it, so it says what they were."""
        model, dataset = self.model, self._context.studio.dataset
        if not (model and dataset):
            return
        window = model.recipe.window
        fresh = (self._origin, model.recipe) == (dataset.path, self._recipe())
        self.about.setText(
            f"{CLASSIFIERS.get(model.recipe.kind, 'A model')} from {self._origin.name}: "
            f"{counted(model.rows, 'row')} of {window.width} × {window.height}, "
            f"judged on {model.scores.images:,} other images."
            + ("" if fresh else " It was not made with the settings above.")
        )
        for figure in self.figures.values():
            figure.setEnabled(fresh or self._origin.suffix == SUFFIX)

    def _save(self) -> None:
        assert self.model
        save_as(self._context, self, f"model{SUFFIX}", self.model.save)

    def _load(self) -> None:
        if file := choose_model(self, SUFFIX):
            self.job.start(lambda: load_patches(file), lambda model: self._adopt(model, file))
