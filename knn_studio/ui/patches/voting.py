"""Each window's vote, drawn over the picture, and the tally."""

from dataclasses import dataclass

import numpy as np
from PySide6.QtCore import QRectF
from PySide6.QtGui import QImage

from knn_studio.model.patches.recipe import Window
from knn_studio.ui.context import Context
from knn_studio.ui.theme import class_colors
from knn_studio.ui.widgets.bars import Bars, color_numbers, leading_bars
from knn_studio.ui.widgets.controls import Switch
from knn_studio.ui.widgets.headline import Headline
from knn_studio.ui.widgets.layouts import Card, column, frame, row, stack
from knn_studio.ui.widgets.notice import Placeholder
from knn_studio.ui.widgets.painting import Painter, to_qimage
from knn_studio.ui.widgets.picture import Picture
from knn_studio.ui.widgets.probe import Probe
from knn_studio.ui.widgets.text import Elided, describe, label
from knn_studio.workflows.patches import Ballot, TrainedPatches
from knn_studio.workflows.query import Query
from knn_studio.workflows.wording import counted

OPACITY = 175
# Up to this many votes are drawn as dots, of this radius at least.
FEW, DOT = 300, 4.5


@dataclass(frozen=True, eq=False)
class Vote:
    model: TrainedPatches
    query: Query
    picture: np.ndarray
    ballot: Ballot


class VoteMap(Probe):
    """A cell at the middle of each window that voted, in the color of its class."""

    def __init__(self) -> None:
        super().__init__(crisp=None)
        self.cells, self.sliding = QImage(), Window(1, 1, 1, 1)
        self.few: list[list[int]] = []
        self.setAccessibleName("Map of the votes")

    def draw_over(self, painter: Painter) -> None:
        window, pixel = self.sliding, self.pixels_rect(0, 0)
        left, top = (window.width - window.stride_x) / 2, (window.height - window.stride_y) / 2
        width, height = self.cells.width() * window.stride_x, self.cells.height() * window.stride_y
        target = QRectF(*(length * pixel.width() for length in (left, top, width, height)))
        target.translate(pixel.topLeft())
        side = window.stride_x * pixel.width()
        if not self.few:
            painter.setRenderHint(Painter.RenderHint.SmoothPixmapTransform, False)
            painter.drawImage(target, self.cells)
            return
        radius = max(DOT, 0.35 * min(side, window.stride_y * pixel.width()))
        for down, across in self.few:
            x, y = (across + 0.5) * side, (down + 0.5) * window.stride_y * pixel.width()
            dot = QRectF(x - radius, y - radius, 2 * radius, 2 * radius).translated(
                target.topLeft()
            )
            painter.box(dot, self.cells.pixelColor(across, down).name(), radius)
            painter.outline(dot, "black", radius, 1)


class Voting(Card):
    def __init__(self, context: Context) -> None:
        super().__init__()
        self._job = context.job(self)
        self._model: TrainedPatches | None = None
        self._query: Query | None = None
        self.vote: Vote | None = None
        self._cell = (0, 0)
        self.full = Switch({False: "Sampled", True: "Full vote"}, "Which windows vote")
        describe(
            self.full.buttons[False], "Sampled", "Stop as soon as the winner is statistically safe."
        )
        self.map, self.headline, self.bars = VoteMap(), Headline(), Bars("Votes")
        self.used = Elided(role="caption")
        self.patch = Picture(crisp=True)
        self.says = label(wrap=True)
        self.patch.setFixedSize(72, 72)
        self.placeholder = Placeholder("Once a classifier is trained, every window votes here.")
        tally = column(self.headline, (self.bars, 1), row(self.patch, (self.says, 1)))
        self._pages = stack(self.placeholder, frame(row((self.map, 1), (tally, 1), gap=14)))
        header = row(label("The vote", "heading"), (self.used, 1), self.full)
        self.setLayout(column(header, (self._pages, 1), margin=12))
        self.full.chosen.connect(self._count)
        self.map.pointed.connect(self._point)
        self.map.stepped.connect(
            lambda down, across: self._mark(self._cell[0] + down, self._cell[1] + across)
        )
        self._job.failed.connect(self.placeholder.setText)
        self._job.failed.connect(self._clear)

    def show_model(self, model: TrainedPatches) -> None:
        self._model = model
        self._count()

    def show_query(self, query: Query) -> None:
        self._query = query
        self._count()

    def _clear(self) -> None:
        self._pages.setCurrentIndex(0)
        self.used.clear()

    def _count(self) -> None:
        model, query, full = self._model, self._query, self.full.value
        if model and query:

            def count() -> Vote:
                picture = model.picture(query.original)
                return Vote(model, query, picture, model.vote(picture, full))

            self._job.start(count, self._show)

    def _show(self, vote: Vote) -> None:
        self.vote, ballot, classes = vote, vote.ballot, vote.model.classes
        labels, voters = color_numbers(classes, vote.query.dataset), int(ballot.counts.sum())
        table = np.zeros((len(classes) + 1, 4), np.uint8)
        table[:-1, :3], table[:-1, 3] = class_colors(labels), OPACITY
        self.map.cells = to_qimage(table[ballot.labels])
        self.map.sliding = vote.model.recipe.window
        self.map.few = np.argwhere(ballot.labels >= 0).tolist() if voters <= FEW else []
        self.map.set_pixels(vote.picture)
        support = f"{ballot.counts[ballot.winner]:,} of {counted(voters, 'vote')}"
        self.headline.show_verdict(
            classes[ballot.winner],
            int(labels[ballot.winner]),
            ("a tie · " if ballot.tied else "") + support,
            vote.query,
            vote.query.dataset.class_name(vote.query.label) in classes,
        )
        self.bars.set_bars(leading_bars(classes, ballot.counts / voters, vote.query.dataset))
        size = f"{self.map.sliding.width} × {self.map.sliding.height}"
        self.used.setText(f"{voters:,} of {counted(ballot.labels.size, 'window')} of {size} voted")
        self._pages.setCurrentIndex(1)
        self._mark(*divmod(int(ballot.order[0]), ballot.labels.shape[1]))

    def _point(self, row: int, column: int) -> None:
        window = self.map.sliding
        down, across = row + 0.5 - window.height / 2, column + 0.5 - window.width / 2
        self._mark(round(down / window.stride_y), round(across / window.stride_x))

    def _mark(self, down: int, across: int) -> None:
        assert self.vote
        labels, window = self.vote.ballot.labels, self.map.sliding
        self._cell = down, across = (
            min(max(down, 0), len(labels) - 1),
            min(max(across, 0), labels.shape[1] - 1),
        )
        top, left, choice = down * window.stride_y, across * window.stride_x, labels[down, across]
        self.map.set_frame((top, left, window.height, window.width))
        self.patch.set_pixels(
            self.vote.picture[top : top + window.height, left : left + window.width]
        )
        said = f"says {self.vote.model.classes[choice]}" if choice >= 0 else "was not needed"
        self.says.setText(f"This window {said}.")
