"""The audit's search, and its findings under the current edits and cut-offs. No widgets."""

from collections.abc import Sequence
from typing import Literal

from PySide6.QtCore import QObject, Signal

from knn_studio.model.steps import Steps
from knn_studio.ui.context import Context
from knn_studio.ui.state import LARGE
from knn_studio.workflows.audit import Audit, Finding, Kind, Survey, survey
from knn_studio.workflows.suggestions import suggest

Topic = Kind | Literal["unlabeled"]
SAMPLE = 5_000
FURTHER = 1_000
CLOSEST = 20


class Auditing(QObject):
    changed = Signal()

    def __init__(self, parent: QObject, context: Context) -> None:
        super().__init__(parent)
        self._studio = context.studio
        self.survey: Survey | None = None
        self.audit: Audit | None = None
        self.sample: int | None = None
        self._suggestions: list[Finding] = []
        self._offsets: dict[Topic, int] = {}  # How far the user has moved each cut-off.
        self._bars: dict[Kind, float] = {}  # The lowest default cut-offs since the survey.
        self._known: dict[Topic, list[Finding]] = {}  # Findings are made on demand, and once.
        self._active = self._started = self._stale = False
        self.job, self._ranking = context.job(self), context.job(self)
        for signal in (self._studio.dataset_changed, self._studio.space_changed):
            signal.connect(self._start_over)
        self._studio.labels_changed.connect(self._rank)

    def ranked(self, topic: Topic) -> Sequence[Finding]:
        if topic == "unlabeled":
            return self._suggestions
        return self.audit.lists[topic] if self.audit else ()

    def _flagged(self, topic: Topic) -> int:
        if self.audit and topic != "unlabeled":
            return self.audit.lists[topic].reaching(self._bars[topic])
        return len(self.ranked(topic))

    def reach(self, topic: Topic) -> int:
        """How far the cut-off can go."""
        return min(self._flagged(topic) + FURTHER, len(self.ranked(topic)))

    def cutoff(self, topic: Topic) -> int:
        """How many of a list pass its cut-off."""
        return min(max(self._flagged(topic) + self._offsets.get(topic, 0), 0), self.reach(topic))

    def set_cutoff(self, topic: Topic, count: int) -> None:
        self._offsets[topic] = self._offsets.get(topic, 0) + count - self.cutoff(topic)
        self.changed.emit()

    def pending(self, topic: Topic) -> list[Finding]:
        """The findings that pass, less those that the user has dealt with."""
        if not (dataset := self._studio.dataset):
            return []
        reviewed, included = dataset.reviewed, dataset.included

        def is_open(finding: Finding) -> bool:
            if topic == "duplicates":
                left = [item for item in finding.items if included[item]]
                waiting = sum(item not in reviewed for item in left)
                return len(left) > 1 and waiting > (0 if finding.conflict else 1)
            return finding.items[0] not in reviewed

        ranked = self.ranked(topic)
        known = self._known.setdefault(topic, [])
        count = self.cutoff(topic)
        known += ranked[len(known) : count]
        return list(filter(is_open, known[:count]))

    def closest_calls(self, topic: Topic) -> list[Finding]:
        """Where no label or outlier passes the cut-off, those that come nearest to it."""
        dataset = self._studio.dataset
        if not dataset or topic not in ("labels", "outliers") or self.cutoff(topic):
            return []
        top = self.ranked(topic)[:CLOSEST]
        return [finding for finding in top if finding.items[0] not in dataset.reviewed]

    def set_active(self, active: bool) -> None:
        self._active = active
        if active and not self._started:
            self.start()
        elif active and self._stale:
            self._rank()

    def start(self, whole: bool = False) -> None:
        if dataset := self._studio.dataset:
            self._started, space = True, self._studio.space
            sample = SAMPLE if len(dataset.items) > LARGE and not whole else None

            def keep(found: Survey) -> None:
                self.survey, self.sample = found, sample
                self._rank()

            self.job.start(lambda: survey(space, sample), keep)

    def _start_over(self) -> None:
        self.job.cancel()
        self._ranking.cancel()
        self.survey = self.audit = self.sample = None
        self._suggestions, self._offsets, self._bars, self._known = [], {}, {}, {}
        self._started = False
        if self._active:
            self.start()
        self.changed.emit()

    def _rank(self) -> None:
        self._stale = not self._active
        if self._active and (found := self.survey):
            space = self._studio.space

            def rank() -> Steps[tuple[Audit, list[Finding]]]:
                return found.findings(space.dataset), (yield from suggest(space))

            self._ranking.start(rank, self._show)
            self.changed.emit()

    def _show(self, found: tuple[Audit, list[Finding]]) -> None:
        (self.audit, self._suggestions), self._known = found, {}
        # Mending the worst labels raises the default, which must not hide those still to review.
        for kind, ranked in self.audit.lists.items():
            self._bars[kind] = min(ranked.cutoff, self._bars.get(kind, ranked.cutoff))
        self.changed.emit()
