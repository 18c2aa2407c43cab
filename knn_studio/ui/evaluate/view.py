"""Where the Evaluate view's parts go, and its exports."""

from collections.abc import Callable
from functools import partial
from itertools import product
from pathlib import Path

from PySide6.QtGui import QHideEvent, QShowEvent

from knn_studio.ui.context import Context, View
from knn_studio.ui.editing import Editable
from knn_studio.ui.evaluate import exports
from knn_studio.ui.evaluate.classes import ClassCard
from knn_studio.ui.evaluate.curves import CurveCard
from knn_studio.ui.evaluate.review import Review
from knn_studio.ui.evaluate.state import Evaluating
from knn_studio.ui.evaluate.summary import Summary
from knn_studio.ui.state import Studio
from knn_studio.ui.widgets.layouts import column, frame, row, stack
from knn_studio.ui.widgets.menu import Entry, menu_button
from knn_studio.ui.widgets.notice import Banner, Placeholder, ProgressBanner
from knn_studio.ui.widgets.review import relabel
from knn_studio.ui.widgets.saving import save_picture, save_table
from knn_studio.workflows.evaluate import caveats
from knn_studio.workflows.wording import duration


class EvaluateView(View):
    hint = "Drag on the curve to set k. Click a cell for its images, and an image for its neighbors"
    takes_images = False

    def __init__(self, context: Context) -> None:
        super().__init__(context)
        self.state = state = Evaluating(self, context)
        self.curves, self.summary = CurveCard(context, state), Summary(context, state)
        self.classes, self.review = ClassCard(context, state), Review(context, state)
        self.notes = Banner("notice")
        self.unfinished = Banner("notice")
        self.problem = Placeholder()
        self.progress = ProgressBanner(state.job)
        pictures = {"accuracy": self.curves.chart, "confusion": self.classes.matrix}
        tables = {
            "Labels of the new images…": ("labels", exports.new_labels),
            "Predictions and mistakes…": ("predictions", exports.predictions),
            "Accuracy against k…": ("accuracy", exports.curves),
            "Ranking…": ("ranking", exports.ranking),
            "Confusion, precision and recall…": ("confusion", exports.confusion),
        }
        entries: list[Entry] = [(text, "", partial(self._save, *tables[text])) for text in tables]
        entries.append(None)
        for (name, widget), kind in product(pictures.items(), ("png", "svg")):
            save = partial(save_picture, context, widget, f"{name}.{kind}")
            entries.append((f"The {name} plot as {kind.upper()}…", "", save))
        self.export = menu_button("Export", entries, "link")
        self.curves.header.addWidget(self.export)
        left = column((self.curves, 5), (self.classes, 6), gap=10)
        right = column((self.summary, 1), (self.review, 2), gap=10)
        self._pages = stack(frame(row((left, 1), (right, 1), gap=10)), self.problem)
        progress = (
            self.progress,
            ProgressBanner(state.opening),
            ProgressBanner(state.labeling_job),
        )
        self.setLayout(column(self.notes, self.unfinished, (self._pages, 1), *progress, gap=0))
        self.first_focus = self.classes.matrix
        studio = context.studio
        self.classes.picked.connect(self.review.show_cell)
        self.review.fix.clicked.connect(lambda: relabel(context, self, self))
        self.review.export.clicked.connect(lambda: self._save("labels", exports.new_labels))
        state.changed.connect(self._refresh)
        state.job.busy_changed.connect(self._offer_more)
        for signal in (studio.dataset_changed, studio.labels_changed, studio.space_changed):
            signal.connect(self._show_caveats)
        self._show_caveats()

    def selection(self) -> list[int]:
        return self.review.selection()

    def edited(self) -> Editable:
        return self.state.new if self.state.new and self.review.shows_new else super().edited()

    def suggestion(self, item: int) -> int:
        return self.review.suggestion(item)

    def take_folder(self, path: Path) -> bool:
        review, dataset = self.review, self.context.studio.dataset
        if wanted := bool(dataset and review.shows_new and review.isVisible()):
            self.state.open_new(path)
        return wanted

    def _save(self, name: str, sheet: Callable[[Evaluating, Studio], exports.Sheet]) -> None:
        save_table(self.context, self, name, *sheet(self.state, self.context.studio))

    def _show_caveats(self) -> None:
        notes = caveats(self.context.studio.space) if self.context.studio.dataset else []
        self.notes.report(" ".join(notes))
        self.notes.setVisible(bool(notes))
        self.classes.matrix.current = None

    def _refresh(self) -> None:
        state = self.state
        self.problem.setText(state.problem)
        self._pages.setCurrentIndex(int(bool(state.problem)))
        first, *others = self.export.menu().actions()
        first.setEnabled(bool(state.labeling))
        for action in others:
            action.setEnabled(state.complete)
        self.set_status("One exact search gives every figure" if state.complete else "")
        self._offer_more()

    def _offer_more(self) -> None:
        state, dataset = self.state, self.context.studio.dataset
        done = sum(map(len, state.trials.values()))
        if state.job.busy or state.problem or not dataset or (state.complete and not state.sample):
            self.unfinished.hide()
        elif state.complete:
            rest = duration(state.seconds * len(dataset.items) / done)
            message = f"These figures are from a random sample of {done:,} images. All take {rest}."
            self.unfinished.offer(message, "Evaluate all", state.evaluate_all)
        else:
            message = f"Stopped. These figures are from a random sample of {done:,} images."
            self.unfinished.offer(message, "Start again", state.evaluate_all)

    def showEvent(self, event: QShowEvent) -> None:
        self.state.set_active(True)
        self._offer_more()

    def hideEvent(self, event: QHideEvent) -> None:
        self.state.set_active(False)
