"""The Map page: lays the dataset out in the current features while it is shown, and colors it."""

import numpy as np
from PySide6.QtCore import QEvent
from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QWidget

from knn_studio.model.steps import Progress
from knn_studio.ui.context import Context
from knn_studio.ui.explore.scatter import Scatter
from knn_studio.ui.state import LARGE, MAX_K
from knn_studio.ui.theme import class_colors, colors, rgba
from knn_studio.ui.widgets.controls import Switch, button, toggle
from knn_studio.ui.widgets.layouts import column, row
from knn_studio.ui.widgets.text import Elided, describe
from knn_studio.workflows.evaluate import Trials, run_trials
from knn_studio.workflows.mapping import Layout, estimate_seconds, lay_out
from knn_studio.workflows.wording import duration

SAMPLE = 30_000


class MapPage(QWidget):
    def __init__(self, context: Context) -> None:
        super().__init__()
        self._studio = studio = context.studio
        self.job, self._judging = context.job(self), context.job(self)
        self.placed: Layout | None = None
        self._trials: Trials | None = None
        self._last: Trials | None = None  # In this space, perhaps from before an edit.
        self._keep, self._started = np.empty(0, bool), False
        self.canvas, self.note = Scatter(context), Elided(role="caption")
        self.coloring = Switch({"class": "Class", "right": "Right or wrong"}, "Color by")
        describe(
            self.coloring.buttons["right"], "Right or wrong", "Blue if k-NN is right, red if wrong."
        )
        self.lasso = toggle("Lasso", "Draw around points to select them. Shift does the same.")
        self.action = button("", self._act, "link")
        footer = row(self.coloring, self.lasso, (self.note, 1), self.action)
        self.setLayout(column((self.canvas, 1), footer, gap=6, margin=(3, 0, 10, 0)))

        self.lasso.toggled.connect(lambda on: setattr(self.canvas, "lassoing", on))
        self.coloring.chosen.connect(self._tint)
        self.job.progressed.connect(self._advance)
        self.job.busy_changed.connect(self._describe)
        self._judging.progressed.connect(lambda now: self._judged(now.partial))
        self._judging.failed.connect(lambda: self.coloring.show_value("class"))
        for signal in (studio.dataset_changed, studio.space_changed):
            signal.connect(self._start_over)
        studio.labels_changed.connect(self._judge_again)
        studio.vote_changed.connect(self._tint)
        context.querying.answer_changed.connect(self.canvas.update)

    def set_filter(self, keep: np.ndarray) -> None:
        self._keep = keep
        self._tint()

    def _start_over(self) -> None:
        self.job.cancel()
        self._started, self.placed, self._last = False, None, None
        self.canvas.camera.zoom = 1
        self._judge_again()
        if self.isVisible():
            self._start()

    def _start(self, whole: bool = False) -> None:
        if self._studio.dataset:
            self._started, space = True, self._studio.space
            sample = SAMPLE if len(space.dataset.items) > LARGE and not whole else None
            self.job.start(lambda: lay_out(space, sample), self._show)

    def _act(self) -> None:
        if self.job.busy:
            self.job.cancel()
        else:
            self._start(whole=bool(self.placed and self.placed.settled))

    def _advance(self, now: Progress) -> None:
        if now.partial:
            self._show(now.partial)
        self.note.setText(now.task + (f" {now.done / now.total:.0%}" if now.total else "…"))

    def _show(self, layout: Layout) -> None:
        self.placed = layout
        self._tint()
        self._describe()

    def _describe(self) -> None:
        placed, dataset, note, action = self.placed, self._studio.dataset, "Stopped", "Start again"
        if self.job.busy:
            note, action = "", "Stop"
        elif placed and dataset and placed.settled:
            note, action = "t-SNE: near is alike", ""
            if len(placed.items) < len(dataset.items):
                note = f"A sample of {len(placed.items):,}"
                action = f"Map all in {duration(estimate_seconds(self._studio.space))}"
        self.note.setText(note)
        self.action.setText(action)
        self.action.setVisible(bool(action))

    def _judge_again(self) -> None:
        self._judging.cancel()
        self._trials = None
        self._tint()

    def _judged(self, trials: Trials | None) -> None:
        self._trials = trials or {}
        self._tint()

    def _keep_trials(self, trials: Trials) -> None:
        self._last = trials
        self._judged(trials)

    def _tint(self) -> None:
        canvas, placed, dataset = self.canvas, self.placed, self._studio.dataset
        canvas.update()
        if not (placed and dataset and len(self._keep) == len(dataset.items)):
            canvas.items, canvas.points = canvas.items[:0], canvas.points[:0]
            canvas.lit = canvas.lit[:0]
            return
        if not self.isVisible():
            return
        canvas.items, canvas.points = placed.items, placed.points
        canvas.lit = (self._keep & dataset.included)[placed.items]
        canvas.tints = tints = np.full((len(placed.items), 4), rgba(colors().line), np.uint8)
        if self.coloring.value == "class":
            table = class_colors(np.arange(-1, len(dataset.classes)))
            numbers = dataset.items.labels + 1
        else:
            theme = colors()
            table = np.array(
                [rgba(c)[:3] for c in (theme.faint, theme.bad, theme.accent)], np.uint8
            )
            numbers = self._outcomes(len(dataset.items))
        tints[canvas.lit, :3] = table[numbers[placed.items[canvas.lit]]]

    def _outcomes(self, count: int) -> np.ndarray:
        """For each item: 0 if it is not judged, 1 if k-NN is wrong about it, 2 if right."""
        if self._trials is None:
            self._trials, space, earlier = {}, self._studio.space, self._last
            self._judging.start(lambda: run_trials(space, MAX_K, LARGE, earlier), self._keep_trials)
        outcomes = np.zeros(count, int)
        for found in self._trials.values():
            predicted, _ = found.at(min(self._studio.k, found.depth), self._studio.weighting)
            outcomes[found.items] = 1 + (predicted == found.given)
        return outcomes

    def showEvent(self, event: QShowEvent) -> None:
        if not self._started:
            self._start()
        self._tint()

    def changeEvent(self, event: QEvent) -> None:
        if event.type() == QEvent.Type.StyleChange:
            self._tint()
