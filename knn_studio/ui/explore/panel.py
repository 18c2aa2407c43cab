"""The card that holds the query and all that is known about it."""

from PySide6.QtGui import QResizeEvent

from knn_studio.ui.context import Context
from knn_studio.ui.explore.comparison import Comparison
from knn_studio.ui.explore.editor import SIDE, Editor
from knn_studio.ui.explore.inspector import Inspector
from knn_studio.ui.explore.neighbors import NeighborList
from knn_studio.ui.explore.numbers import Numbers
from knn_studio.ui.explore.verdict import Verdict
from knn_studio.ui.widgets.icons import IconButton
from knn_studio.ui.widgets.layouts import Card, column, frame, row, stack
from knn_studio.ui.widgets.text import Elided, tooltip


class QueryPanel(Card):
    def __init__(self, context: Context) -> None:
        super().__init__()
        self._querying = querying = context.querying
        self.editor, self.verdict = Editor(querying), Verdict(context)
        self.neighbors, self.inspector = NeighborList(context), Inspector(context)
        self.numbers, self.title = Numbers(), Elided(role="caption")
        self.comparison = Comparison(context)
        self.back = IconButton("arrow-left", "Back", "Back to the previous query.")
        self.forward = IconButton("arrow-right", "Forward", "Forward to the next query.")
        self.seen = IconButton(
            "eye-outline", "What the model sees", "Show what the features keep of the query.", True
        )
        choose = IconButton("image-plus-outline", "Choose an image", "Query with an image file.")

        heading = row((self.title, 1), self.seen, self.back, self.forward, choose, gap=0)
        top = row(self.editor, (column(heading, (self.verdict, 1), gap=0), 1), gap=22)
        inset = (3, 0, 13, 0)
        rule = row(frame(role="rule"), margin=inset)
        self.inspector.setContentsMargins(*inset)
        self._lower = stack(
            frame(
                column(
                    (self.neighbors, 16), rule, (self.comparison, 16), (self.inspector, 8), gap=5
                )
            ),
            frame(row(self.numbers, margin=inset)),
        )
        self.setLayout(
            column(row((top, 1), margin=inset), (self._lower, 1), gap=12, margin=(15, 14, 5, 10))
        )

        self.back.clicked.connect(lambda: querying.step(-1))
        self.forward.clicked.connect(lambda: querying.step(1))
        choose.clicked.connect(context.image_wanted)
        self.neighbors.grid.picked.connect(self.inspector.inspect)
        grid = self.neighbors.grid
        self.inspector.stepped.connect(
            lambda rank: grid.set_current(rank if rank < grid.count else -1)
        )
        self.inspector.enlarge.toggled.connect(self.neighbors.setHidden)
        self.neighbors.compare.toggled.connect(self.inspector.setHidden)
        self.neighbors.compare.toggled.connect(self.comparison.set_open)
        self.seen.toggled.connect(self._move_lens)
        self.editor.numbers.toggled.connect(self._show_numbers)
        self.editor.picture.pointed.connect(self.numbers.point)
        self.numbers.moved.connect(self._move_lens)
        querying.answer_changed.connect(self._refresh)
        self._refresh()

    def resizeEvent(self, event: QResizeEvent) -> None:
        """On a low screen the picture gives way, so that two rows of neighbors fit."""
        self.editor.picture.setFixedHeight(min(max(self.height() - 440, 150), SIDE))

    def _refresh(self) -> None:
        answer = self._querying.answer
        self.title.setText(f"Prediction for {answer.question.query.name}" if answer else "")
        self.title.setToolTip(tooltip(self.title.text()))
        self.back.setEnabled(self._querying.can_step(-1))
        self.forward.setEnabled(self._querying.can_step(1))
        self.neighbors.grid.set_current(0 if answer and answer.neighbors else -1)
        self.inspector.inspect(0)
        self.numbers.set_pixels(answer.pixels if answer else None)

    def _show_numbers(self, on: bool) -> None:
        self._lower.setCurrentIndex(int(on))
        self._move_lens()

    def _move_lens(self) -> None:
        picture = self.editor.picture
        picture.lens = self.numbers.lens if self.editor.numbers.isChecked() else None
        picture.as_seen = self.seen.isChecked()
        picture.spot = self.numbers.spot
        picture.refresh()
