"""A bar for each of the leading classes."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from PySide6.QtCore import QRectF

from knn_studio.storage.dataset import Dataset
from knn_studio.ui.theme import class_color, colors
from knn_studio.ui.widgets.painting import RIGHT, Canvas, Painter
from knn_studio.ui.widgets.text import tooltip

ROW = 23


@dataclass(frozen=True)
class Bar:
    label: int
    name: str
    share: float
    figure: str


class Bars(Canvas):
    """As many bars as fit. The rest share the last row, and the tooltip lists them all."""

    def __init__(self, name: str, rows: int = 3) -> None:
        super().__init__()
        self.bars: Sequence[Bar] = ()
        self.setAccessibleName(name)
        self.setMinimumHeight(rows * ROW)

    def set_bars(self, bars: Sequence[Bar]) -> None:
        self.bars = bars
        lines = [f"{bar.name}: {bar.figure}" for bar in bars if bar.share][:30]
        self.setToolTip(tooltip(*lines))
        self.setAccessibleDescription(", ".join(lines))
        self.update()

    def draw(self, painter: Painter, area: QRectF) -> None:
        rows = max(2, int(area.height()) // ROW)
        bars, rest = self.bars[:rows], [bar for bar in self.bars[rows - 1 :] if bar.share]
        if len(rest) > 1:
            share = sum(bar.share for bar in rest)
            heads = [int(bar.figure) for bar in rest if bar.figure.isdigit()]
            figure = str(sum(heads)) if heads else f"{share:.0%}"
            bars = [*bars[:-1], Bar(-1, f"{len(rest)} others", share, figure)]
        widths = (self.fontMetrics().horizontalAdvance(bar.name) for bar in bars)
        left = min(max([76, *widths]), area.width() * 0.35) + 10
        for number, bar in enumerate(bars):
            line = QRectF(0, number * ROW, area.width(), ROW)
            painter.text(QRectF(0, line.y(), left - 8, ROW), bar.name, size=13, name=True)
            painter.text(line, bar.figure, align=RIGHT, bold=True)
            track = line.adjusted(left, 4, -42, -4)
            painter.box(track, colors().page, 4)
            track.setWidth(track.width() * bar.share)
            painter.box(track, class_color(bar.label), 4)


def color_numbers(classes: Sequence[str], dataset: Dataset | None) -> np.ndarray:
    """For a model's classes, the labels that give them the colors of the open dataset's."""
    known = {name: label for label, name in enumerate(dataset.classes if dataset else ())}
    return np.array([known.setdefault(name, len(known)) for name in classes])


def leading_bars(classes: Sequence[str], shares: np.ndarray, dataset: Dataset | None) -> list[Bar]:
    """A model's classes with their shares, the largest first."""
    labels = color_numbers(classes, dataset).tolist()
    return [
        Bar(labels[each], classes[each], float(shares[each]), f"{shares[each]:.0%}")
        for each in np.argsort(-shares, kind="stable")[: max(np.count_nonzero(shares), 3)]
    ]
