"""How tight and how far apart the clusters are, now and against k."""

from knn_studio.ui.segment.state import Segmenting
from knn_studio.ui.theme import colors
from knn_studio.ui.widgets.controls import button
from knn_studio.ui.widgets.figure import Figure
from knn_studio.ui.widgets.layouts import Card, column, row
from knn_studio.ui.widgets.plot import Plot
from knn_studio.ui.widgets.text import label

FIGURES = {
    "within": ("Within clusters", "The mean distance from a pixel to its center."),
    "between": ("Between centers", "The mean distance between two centers."),
    "inertia": ("Inertia", "The sum of squared distances to the centers: what k-means lowers."),
}


class Figures(Card):
    def __init__(self, state: Segmenting) -> None:
        super().__init__()
        self._state = state
        self.values = {name: Figure(*words) for name, words in FIGURES.items()}
        self.plots = {name: Plot(f"{title} against k") for name, (title, _) in FIGURES.items()}
        self.suggestion = button(
            "", self._accept, "link", "The elbow: past it, more clusters lower the inertia little."
        )
        columns = []
        for name, plot in self.plots.items():
            plot.hideAxis("left")
            plot.chosen.connect(state.set_k)
            plot.restyled.connect(self._draw)
            columns.append((column(self.values[name], (plot, 1), gap=0), 1))
        header = row(label("Choosing k", "heading"), ..., self.suggestion)
        self.setLayout(column(header, (row(*columns, gap=14), 1), margin=(12, 10, 12, 6)))
        state.changed.connect(self._refresh)
        state.curve_changed.connect(self._draw)

    def _accept(self) -> None:
        if self._state.curve:
            self._state.set_k(self._state.curve.suggested)

    def _refresh(self) -> None:
        for name, value in self.values.items():
            figure = getattr(self._state.clustering, name) if self._state.settled else None
            value.show_text(None if figure is None else _short(figure))
            self.plots[name].mark(self._state.recipe.k)

    def _draw(self) -> None:
        curve = self._state.curve
        self.suggestion.setText(f"Suggested: k = {curve.suggested}" if curve else "")
        self.suggestion.setEnabled(bool(curve))
        for name, plot in self.plots.items():
            plot.erase()
            if curve:
                values = getattr(curve, name)
                plot.line(curve.ks, values, colors().accent)
                plot.dots([curve.suggested], values[curve.ks == curve.suggested], colors().accent)


def _short(value: float) -> str:
    for size, letter in ((1e9, " G"), (1e6, " M"), (1e3, " k")):
        if value >= 10 * size:
            return f"{value / size:,.1f}{letter}"
    return f"{value:,.1f}"
