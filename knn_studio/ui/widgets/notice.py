"""Messages and progress, shown in place."""

from PySide6.QtWidgets import QFrame, QProgressBar

from knn_studio.model.steps import Progress
from knn_studio.ui.jobs import Job
from knn_studio.ui.widgets.controls import button
from knn_studio.ui.widgets.icons import IconButton
from knn_studio.ui.widgets.layouts import row
from knn_studio.ui.widgets.text import label


class ErrorBanner(QFrame):
    def __init__(self) -> None:
        super().__init__()
        self.setProperty("role", "error")
        self.message = label(wrap=True)
        self.message.setMinimumWidth(100)
        close = IconButton("close", "Dismiss")
        close.clicked.connect(self.hide)
        self.setLayout(row((self.message, 1), close, margin=(14, 5, 6, 5)))
        self.hide()

    def report(self, message: str) -> None:
        self.message.setText(message)
        self.show()


class ProgressBanner(QFrame):
    """Appears when a job reports progress, with a way to cancel it."""

    def __init__(self, job: Job) -> None:
        super().__init__()
        self.setProperty("role", "notice")
        self.message, self._bar = label(), QProgressBar(textVisible=False)
        self.cancel = button("Cancel", job.cancel)
        self.setLayout(row(self.message, (self._bar, 1), self.cancel, gap=14, margin=(14, 5, 6, 5)))
        self.hide()
        job.progressed.connect(self._advance)
        job.busy_changed.connect(self.hide)

    def _advance(self, now: Progress) -> None:
        self.message.setText(now.task + (f": {now.done:,} of {now.total:,}" if now.total else ""))
        self._bar.setRange(0, 1000 if now.total else 0)
        self._bar.setValue(1000 * now.done // max(now.total, 1))
        self.show()
