"""The network's shape, and the buttons that start, pause and stop its training."""

from PySide6.QtWidgets import QProgressBar, QSpinBox

from knn_studio.model.cnn.recipe import Recipe, most_blocks
from knn_studio.model.errors import InputError
from knn_studio.ui.cnn.state import SUFFIX, Learning
from knn_studio.ui.context import Context
from knn_studio.ui.widgets.controls import button, spin_box
from knn_studio.ui.widgets.layouts import Card, column, frame, row
from knn_studio.ui.widgets.saving import choose_model, save_as
from knn_studio.ui.widgets.text import label
from knn_studio.workflows.cnn import estimate_seconds
from knn_studio.workflows.wording import duration

MOST_BLOCKS, MOST_DENSE = 4, 2


class Designer(Card):
    def __init__(self, context: Context, state: Learning) -> None:
        super().__init__()
        self.setFixedWidth(310)
        self._context, self._state, self._estimating = context, state, context.job(self)
        default = Recipe()
        self.blocks = spin_box(
            1, MOST_BLOCKS, len(default.widths), "Blocks", "Each convolves and pools."
        )
        self.layers = spin_box(0, MOST_DENSE, len(default.dense), "Fully connected layers")
        self.widths = _boxes(default.widths, MOST_BLOCKS, "Filters in block")
        self.units = _boxes(default.dense, MOST_DENSE, "Units in layer")
        self.epochs = spin_box(0, 500, 0, "Epochs", "How many times it sees every training image.")
        self.epochs.setSpecialValueText("Auto")
        self._form = frame(
            column(
                row(label("Blocks"), ..., self.blocks),
                label("Filters in each block", "caption"),
                row(*self.widths, ...),
                6,
                row(label("Fully connected layers"), ..., self.layers),
                row(*self.units, ...),
                6,
                row(label("Epochs"), ..., self.epochs),
            )
        )
        self.status, self._bar = label(role="caption", wrap=True), QProgressBar(textVisible=False)
        self.start = button("", self._start_or_pause, "primary")
        self.stop = button(
            "Stop and keep", state.stop, explanation="Keep the network as it is now."
        )
        self.use = button(
            "Search with it", state.search_with_it, explanation="Use it as the features."
        )
        self.save, self.load = button("Save…", self._save), button("Load…", self._load)
        self.setLayout(
            column(
                *(label("Your network", "heading"), self._form, ..., self.status, self._bar),
                *(
                    row(self.start, self.stop),
                    frame(role="rule"),
                    self.use,
                    row(self.save, self.load),
                ),
                margin=14,
            )
        )
        for box in (self.blocks, self.layers, self.epochs, *self.widths, *self.units):
            box.valueChanged.connect(self._estimate)
        context.studio.dataset_changed.connect(self._fit_dataset)
        context.studio.labels_changed.connect(self._estimate)
        state.changed.connect(self._refresh)
        self._possible, self._cost = True, ""
        self._fit_dataset()

    def _fit_dataset(self) -> None:
        if dataset := self._context.studio.dataset:
            self.blocks.setMaximum(min(max(most_blocks(dataset.shape), 1), MOST_BLOCKS))
        self._estimate()

    @property
    def recipe(self) -> Recipe:
        return Recipe(
            widths=tuple(box.value() for box in self.widths[: self.blocks.value()]),
            dense=tuple(box.value() for box in self.units[: self.layers.value()]),
            epochs=self.epochs.value() or None,
        )

    def _estimate(self) -> None:
        for boxes, count in ((self.widths, self.blocks), (self.units, self.layers)):
            for number, box in enumerate(boxes):
                box.setVisible(number < count.value())
        dataset, recipe = self._context.studio.dataset, self.recipe

        def describe() -> tuple[bool, str]:
            assert dataset
            try:
                seconds = estimate_seconds(dataset, recipe)
                return True, f"Training takes {duration(seconds)}."
            except InputError as error:
                return False, str(error)

        if dataset:
            self._estimating.start(describe, self._show_cost)
        self._refresh()

    def _show_cost(self, cost: tuple[bool, str]) -> None:
        self._possible, self._cost = cost
        self._refresh()

    def _refresh(self) -> None:
        state, now = self._state, self._state.progress
        idle = not (state.training or state.job.busy)
        self._form.setEnabled(idle)
        self.start.setText("Start training" if idle else "Pause" if state.job.busy else "Resume")
        self.start.setEnabled(self._possible if idle else not state.finishing)
        self.stop.setVisible(bool(state.training and not state.finishing))
        self.load.setEnabled(idle)
        for each in (self.use, self.save):
            each.setEnabled(bool(state.model))
        self.status.setText(self._cost if idle else self._position())
        self._bar.setVisible(not idle)
        self._bar.setValue(100 * now.done // max(now.total, 1) if now else 0)

    def _position(self) -> str:
        now, training = self._state.progress, self._state.training
        if not (now and training):
            return "Getting ready…"
        if not now.partial:
            return f"{now.task}…"
        return f"Epoch {training.epochs * now.done / now.total:.1f} of {training.epochs}"

    def _start_or_pause(self) -> None:
        if self._state.job.busy:
            self._state.job.cancel()
        elif self._state.training:
            self._state.resume()
        else:
            self._state.start(self.recipe)

    def _save(self) -> None:
        assert self._state.model
        save_as(self._context, self, f"network{SUFFIX}", self._state.model.save)

    def _load(self) -> None:
        if file := choose_model(self, SUFFIX):
            self._state.load(file)


def _boxes(defaults: tuple[int, ...], count: int, name: str) -> list[QSpinBox]:
    values = [*defaults, *[defaults[-1] if defaults else 128] * count][:count]
    return [spin_box(1, 512, value, f"{name} {number}") for number, value in enumerate(values, 1)]
