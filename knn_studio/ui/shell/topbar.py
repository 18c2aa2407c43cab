"""What the neighbor views share: the dataset, the distance, the weighting and k."""

from PySide6.QtCore import QSize
from PySide6.QtWidgets import QFrame, QMenu, QStackedWidget, QToolButton, QWidget

from knn_studio.storage.decisions import summary
from knn_studio.storage.resources import sample_path
from knn_studio.ui.context import Context
from knn_studio.ui.shell.skipped import SkippedDialog
from knn_studio.ui.widgets.controls import Choice, CountSlider, button
from knn_studio.ui.widgets.features import FeatureChoice
from knn_studio.ui.widgets.icons import IconButton
from knn_studio.ui.widgets.layouts import column, frame, row
from knn_studio.ui.widgets.text import Elided, label, tooltip
from knn_studio.workflows.wording import counted


class TopBar(QFrame):
    def __init__(self, context: Context, open_menu: QMenu) -> None:
        super().__init__()
        self.setProperty("role", "bar")
        self._studio = studio = context.studio
        self.features = FeatureChoice(studio, "Features")
        self.features.wanted.connect(context.featuring.use)
        opener = IconButton("folder-open-outline", "Open a dataset")
        opener.setMenu(open_menu)
        opener.setPopupMode(QToolButton.ToolButtonPopupMode.InstantPopup)
        opener.setIconSize(QSize(24, 24))
        opener.setFixedSize(64, 40)
        self.title, self.summary = Elided("kNN Studio", "title"), Elided(role="caption")
        self.skipped = button("", self._list_skipped, "link")
        self.own_data = button("Open your own data", role="link")
        self.own_data.setMenu(open_menu)
        self.distance = Choice(
            {"l2": "L2", "l1": "L1", "cosine": "Cosine"},
            "Distance",
            "L2 is the straight line between two vectors, L1 the sum of their differences, and "
            "cosine compares their directions alone.",
        )
        self.weighting = Choice(
            {"equal": "Equal", "distance": "By distance"},
            "Votes",
            "Every neighbor has one vote, or nearer ones count more: 1 divided by their distance.",
        )
        self.k = CountSlider("k", "How many of the nearest images vote. Keys: [ and ].")
        self.k.setMinimumWidth(170)
        self.k.setMaximumWidth(340)
        self._neighbor_controls = frame(
            row(
                ...,
                *(label("Features", "muted"), self.features, 8),
                *(label("Distance", "muted"), self.distance, 10),
                *(label("Votes", "muted"), self.weighting, 14),
                *(label("k", "title"), (self.k, 9)),
            )
        )
        self._controls = QStackedWidget()
        self._controls.setMaximumWidth(1020)
        details = row(self.summary, self.skipped, self.own_data, ..., gap=4)
        names = column(..., self.title, details, ..., gap=0)
        self.setLayout(row(opener, 9, (names, 2), (self._controls, 5), margin=(6, 0, 14, 0)))
        self.setFixedHeight(54)

        self.distance.chosen.connect(studio.set_metric)
        self.weighting.chosen.connect(studio.set_weighting)
        self.k.chosen.connect(studio.set_k)
        for signal in (studio.space_changed, studio.vote_changed):
            signal.connect(self._show_settings)
        studio.dataset_changed.connect(self._show_dataset)
        studio.labels_changed.connect(self._show_dataset)
        studio.space_changed.connect(self._show_features)
        self._show_dataset()

    def show_controls(self, controls: QWidget | None) -> None:
        """A view's own controls, or else those of the neighbor search."""
        controls = controls or self._neighbor_controls
        self._controls.setCurrentIndex(self._controls.addWidget(controls))

    def _show_settings(self) -> None:
        self.distance.show_value(self._studio.metric)
        self.weighting.show_value(self._studio.weighting)
        self.k.show_value(self._studio.k, self._studio.k_limit)

    def _show_features(self) -> None:
        if embedding := self._studio.embedding:
            self.features.show_features(embedding.features.name)

    def _show_dataset(self) -> None:
        self._show_features()
        self._show_settings()
        dataset = self._studio.dataset
        is_sample = dataset is None or dataset.path == sample_path()
        self.own_data.setVisible(is_sample)
        self.skipped.setVisible(bool(dataset and dataset.skipped))
        if dataset:
            self.title.setText("Fashion-MNIST sample" if is_sample else dataset.name)
            self.title.setToolTip(tooltip(str(dataset.path)))
            sizes = (counted(len(dataset.items), "image"), counted(len(dataset.classes), "class"))
            decisions = self._studio.decisions
            edits = [counted(len(decisions), "edit")] * bool(decisions)
            self.summary.setText(" · ".join([*sizes, *edits, *dataset.notes]))
            changes = filter(None, [summary(decisions)])
            self.summary.setToolTip(tooltip(*sizes, *changes, *dataset.notes))
            self.skipped.setText(f"{len(dataset.skipped):,} skipped")

    def _list_skipped(self) -> None:
        assert self._studio.dataset
        SkippedDialog(self, self._studio.dataset.skipped).open()
