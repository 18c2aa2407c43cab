"""The Train page: loss, validation accuracy and the first filters, as they change."""

import numpy as np
from PySide6.QtWidgets import QWidget

from knn_studio.ui.cnn.designer import Designer
from knn_studio.ui.cnn.state import Learning
from knn_studio.ui.context import Context
from knn_studio.ui.theme import colors
from knn_studio.ui.widgets.figure import Figure
from knn_studio.ui.widgets.layouts import column, frame, row
from knn_studio.ui.widgets.plot import Plot
from knn_studio.ui.widgets.sheet import Sheet
from knn_studio.ui.widgets.text import Elided, label, percent


def filter_pictures(filters: np.ndarray) -> np.ndarray:
    """(n, h, w, c) weights as uint8, with gray for zero and each filter at full contrast."""
    reach = np.abs(filters).max(axis=(1, 2, 3), keepdims=True) + 1e-12
    return (127.5 + 127.5 * filters / reach).astype(np.uint8)


class TrainPage(QWidget):
    def __init__(self, context: Context, state: Learning) -> None:
        super().__init__()
        self._state = state
        self.designer = Designer(context, state)
        self.loss = Figure("Loss", "How far the answers are from the labels. Training lowers it.")
        self.validation = Figure("Validation accuracy", "On training images that are held back.")
        self.test = Figure("Test accuracy", "Measured once, at the end.")
        self._plots = [Plot(name, pickable=False) for name in ("Loss", "Validation accuracy")]
        self._plots[1].show_percent()
        self.filters = Sheet("First filters", pickable=False)
        self.filters.empty_text = "Start training to watch random filters turn into detectors."
        self.origin = Elided(role="heading")
        headers = (row(self.loss), row((self.validation, 1), (self.test, 1)))
        cards = []
        for header, plot in zip(headers, self._plots, strict=True):
            plot.setLabel("bottom", "epoch")
            plot.restyled.connect(self._refresh)
            cards.append((frame(column(header, (plot, 1), margin=12), "card"), 1))
        heading = label("Filters of the first layer", "heading")
        filters = frame(column(heading, (self.filters, 1), margin=12), "card")
        live = column(self.origin, (row(*cards, gap=10), 3), (filters, 2), gap=10)
        self.setLayout(row(self.designer, (live, 1), gap=10))
        state.changed.connect(self._refresh)
        self._refresh()

    def _refresh(self) -> None:
        snapshot = self._state.snapshot
        model = None if self._state.training else self._state.model
        self.origin.setText(self._state.origin if snapshot or model else "Not trained yet")
        curves = (snapshot.losses, snapshot.validation) if snapshot else ((np.empty(0),) * 2,) * 2
        for plot, (epochs, values), color in zip(
            self._plots, curves, ("bad", "accent"), strict=True
        ):
            plot.erase()
            step = 1 + len(epochs) // 400
            plot.line(epochs[::step], values[::step], getattr(colors(), color))
            plot.dots(epochs[-1:], values[-1:], getattr(colors(), color))
        (_, losses), (_, accuracies) = curves
        latest = model.validation_accuracy if model else accuracies[-1] if len(accuracies) else None
        self.loss.show_text(f"{losses[-1]:.3f}" if len(losses) else None)
        self.validation.show_text(None if latest is None else percent(latest))
        tested = model.test_accuracy if model else None
        self.test.show_text(None if tested is None else percent(tested))
        filters = model.network.filters if model else snapshot.filters if snapshot else None
        self.filters.show_images(() if filters is None else filter_pictures(filters))
