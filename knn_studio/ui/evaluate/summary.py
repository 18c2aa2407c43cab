"""The figures at the current k, and the ranking of the feature sets and distances tried."""

import math

import numpy as np
from PySide6.QtWidgets import QTreeWidgetItem

from knn_studio.model.scores import interval
from knn_studio.ui.context import Context
from knn_studio.ui.evaluate.curves import curve_color
from knn_studio.ui.evaluate.state import Evaluating
from knn_studio.ui.widgets.controls import Switch
from knn_studio.ui.widgets.figure import Figure
from knn_studio.ui.widgets.layouts import Card, column, row
from knn_studio.ui.widgets.table import Table
from knn_studio.ui.widgets.text import Elided, describe, percent
from knn_studio.workflows.evaluate import TITLES, majority_class

RANKING = ("Features", "Best k", "Leave-one-out", "Test")


class Summary(Card):
    def __init__(self, context: Context, state: Evaluating) -> None:
        super().__init__()
        self._studio, self._state = context.studio, state
        self.heading, self.trial = Elided(role="heading"), Switch(TITLES, "Images to judge by")
        describe(
            self.trial.buttons["train"],
            "Leave-one-out",
            "Each training image is classified by all the others.",
        )
        self.accuracy = Figure("Accuracy", "The share that is right, with its 95% interval.")
        self.balanced = Figure("Balanced", "The mean recall of the classes: each counts the same.")
        self.baseline = Figure("Baseline", "The accuracy of always answering the largest class.")
        self.ranking = Table("Feature sets, ranked by leave-one-out", RANKING)
        self.ranking.setToolTip(
            "Switch features or distance above to add a row. Click one to return."
        )
        figures = row((self.accuracy, 1), (self.balanced, 1), (self.baseline, 1))
        header = row((self.heading, 1), self.trial)
        self.setLayout(column(header, figures, (self.ranking, 1), gap=6, margin=(12, 8, 12, 6)))
        self.trial.chosen.connect(state.show_trial)
        self.ranking.itemClicked.connect(self._return_to)
        self.ranking.itemActivated.connect(self._return_to)
        state.changed.connect(self._refresh)

    def _return_to(self, line: QTreeWidgetItem) -> None:
        embedding, metric = self._state.ranking()[self.ranking.indexOfTopLevelItem(line)].key
        self._studio.set_embedding(embedding, metric)

    def _refresh(self) -> None:
        state, dataset, scores = self._state, self._studio.dataset, self._state.confusion()
        self.trial.show_value(state.trial)
        self.trial.buttons["test"].setVisible("test" in state.trials)
        rows = []
        for curves in state.ranking():
            k, train, test = curves.best(self._studio.weighting) or ("–", math.nan, math.nan)
            rows.append(
                (curve_color(curves), (curves.title, str(k), percent(train), percent(test)))
            )
        self.ranking.set_rows(rows)
        if not (scores and dataset and state.shown):
            self.heading.setText("")
            self.accuracy.caption.setText("Accuracy")
            for figure in (self.accuracy, self.balanced, self.baseline):
                figure.show_text(None)
            return
        low, high = interval(np.array(scores.correct), scores.total)
        k = min(self._studio.k, state.shown.depth)
        self.heading.setText(f"k = {k}: {scores.correct:,} of {scores.total:,} right")
        self.accuracy.caption.setText(f"Accuracy ± {50 * (high - low):.1f}")
        self.accuracy.show_text(percent(scores.accuracy))
        self.balanced.show_text(percent(scores.balanced_accuracy))
        self.baseline.show_text(percent(scores.baseline(majority_class(dataset))))
