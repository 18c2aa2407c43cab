"""The test accuracy with and without the leaks that pass the cut-off."""

from PySide6.QtGui import QShowEvent

from knn_studio.ui.audit.state import Auditing
from knn_studio.ui.context import Context
from knn_studio.ui.widgets.text import Elided, percent


class LeakCost(Elided):
    def __init__(self, context: Context, state: Auditing) -> None:
        super().__init__(role="heading")
        self._studio, self._state, self._job = context.studio, state, context.job(self)
        self._asked: object = None
        state.changed.connect(self._measure)
        self._studio.vote_changed.connect(self._measure)

    def _measure(self) -> None:
        audit, count = self._state.audit, self._state.cutoff("leaks")
        k, weighting = self._studio.k, self._studio.weighting
        if not (audit and self.isVisible()) or self._asked == (audit, count, k, weighting):
            return
        self._asked = (audit, count, k, weighting)

        def show(found: tuple[float, float] | None) -> None:
            text = "Accuracy needs labels in both splits."
            if found:
                whole, rest = (percent(share, 2) for share in found)
                text = f"Accuracy at k = {k}: {whole}, or {rest} without these"
            self.setText(text)

        self.setText("Measuring the accuracy…")
        self._job.start(lambda: audit.accuracy_without(count, k, weighting), show)

    def showEvent(self, event: QShowEvent) -> None:
        self._measure()
