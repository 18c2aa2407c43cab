"""Findings as rows: what is suspected on the left, then the images side by side."""

from collections.abc import Sequence
from dataclasses import replace

from PySide6.QtCore import QRectF

from knn_studio.ui.audit.state import Topic
from knn_studio.ui.context import Context
from knn_studio.ui.theme import colors
from knn_studio.ui.widgets.grid import Grid
from knn_studio.ui.widgets.painting import Painter
from knn_studio.ui.widgets.tiles import Tile, item_tile
from knn_studio.workflows.audit import Finding
from knn_studio.workflows.wording import counted

COLUMNS = 7


class Rows(Grid):
    """A group that is too long for one row goes on in the next."""

    inset = 200
    fixed_columns = COLUMNS

    def __init__(self, context: Context) -> None:
        super().__init__(context.thumbnails, self._tile, captions=True)
        self.setAccessibleName("Findings")
        self.menu_wanted.connect(context.menu_wanted)
        self._studio = context.studio
        self._topic: Topic = "duplicates"
        self._rows: list[tuple[int, Finding, int]] = []  # Rank, finding, and its first item here.

    def show_findings(self, topic: Topic, findings: Sequence[Finding]) -> None:
        """The cursor keeps its row, so that once a finding is dealt with the next is under it."""
        rows = [
            (rank, finding, start)
            for rank, finding in enumerate(findings, 1)
            for start in range(0, len(finding.items) if topic == "duplicates" else 1, COLUMNS)
        ]
        same = topic == self._topic
        if same and [(r[1].items, r[2]) for r in rows] == [(r[1].items, r[2]) for r in self._rows]:
            self._rows = rows
            self.viewport().update()
            return
        row = max(self.current, 0) // COLUMNS if same else 0
        self._topic, self._rows = topic, rows
        self.set_count(len(rows) * COLUMNS)
        first = min(row, len(rows) - 1) * COLUMNS
        # Of duplicates, the first is the one to keep, so the cursor starts on the second.
        self.set_current(first + (topic == "duplicates" and self.has(first + 1)) if rows else -1)

    @property
    def finding(self) -> Finding | None:
        return self._rows[self.current // COLUMNS][1] if self.current >= 0 else None

    def suggestions(self) -> dict[int, int]:
        return {finding.items[0]: finding.suggested for _, finding, _ in self._rows}

    def selected_items(self) -> list[int]:
        """In a selection of many, evidence is passed over: only suspects are acted on."""
        if not self.selected:
            return super().selected_items()
        places = (
            divmod(position, COLUMNS) for position in sorted(self.selected) if self.has(position)
        )
        spots = ((self._rows[row][1], self._rows[row][2] + column) for row, column in places)
        groups = self._topic == "duplicates"
        return [finding.items[at] for finding, at in spots if bool(at) == groups]

    def has(self, position: int) -> bool:
        _, finding, start = self._rows[position // COLUMNS]
        return start + position % COLUMNS < len(finding.items)

    def _tile(self, position: int) -> Tile:
        dataset, (_, finding, start) = self._studio.dataset, self._rows[position // COLUMNS]
        assert dataset
        item = finding.items[start + position % COLUMNS]
        tile, twins = item_tile(dataset, item), self._topic in ("duplicates", "leaks")
        split = "test" if twins and item >= dataset.train_count else ""
        return replace(tile, caption=tile.tip[0], badge=tile.badge or split)

    def draw_row(self, painter: Painter, row: int, area: QRectF) -> None:
        (rank, finding, start), theme = self._rows[row], colors()
        if start:
            return
        lines = [(self.title(finding), theme.text), (finding.reason, theme.muted)]
        lines.append(("the labels disagree" if finding.conflict else "", theme.bad))
        painter.text(QRectF(area.x(), area.y(), 36, 22), str(rank), theme.muted)
        for number, (text, color) in enumerate(lines):
            line = QRectF(area.x() + 36, area.y() + 20 * number, area.width() - 44, 22)
            painter.text(line, text, color, size=12 if number else 13, bold=not number)

        if self._studio.dataset and len(finding.items) < COLUMNS - 2:
            names = self.tile_rect(row * COLUMNS + len(finding.items)).adjusted(8, 0, 0, 0)
            names.setRight(self.viewport().width())
            names.setHeight(20)
            for number, item in enumerate(finding.items):
                name = self._studio.dataset.items.names[item]
                painter.text(names.translated(0, 20 * number), name, theme.muted, name=True)

    def title(self, finding: Finding) -> str:
        assert self._studio.dataset
        if finding.suggested >= 0:
            return f"{self._studio.dataset.class_name(finding.suggested)}?"
        titles = {"leaks": "Also in training", "outliers": "Unlike the rest", "blanks": "Blank"}
        if self._topic == "duplicates":
            return counted(len(finding.items), "image")
        return titles.get(self._topic, "No class yet")
