"""Messages, offers and progress, shown in place."""

import time
from collections.abc import Callable

from PySide6.QtCore import Qt, QTimer
from PySide6.QtWidgets import QFrame, QLabel, QProgressBar

from knn_studio.model.steps import Progress
from knn_studio.ui.jobs import Job
from knn_studio.ui.widgets.controls import button
from knn_studio.ui.widgets.icons import IconButton
from knn_studio.ui.widgets.layouts import row
from knn_studio.ui.widgets.text import label
from knn_studio.workflows.wording import duration, megabytes

MARGIN = (14, 5, 6, 5)
# Quick jobs end before their banner would appear, so the window does not jump.
PATIENCE_MILLISECONDS = 500


class Placeholder(QLabel):
    """Takes the place of what cannot be shown, and says what to do."""

    def __init__(self, text: str = "") -> None:
        super().__init__(text, textFormat=Qt.TextFormat.PlainText, wordWrap=True)
        self.setProperty("role", "muted")
        self.setAlignment(Qt.AlignmentFlag.AlignCenter)


class Banner(QFrame):
    """A message that can be dismissed, and may offer an action."""

    def __init__(self, role: str) -> None:
        super().__init__()
        self.setProperty("role", role)
        self.message = label(wrap=True)
        self.message.setMinimumWidth(100)
        self._act: Callable[[], object] = self.hide
        self.accept = button("", self._accept, "primary")
        self.accept.hide()
        close = IconButton("close", "Dismiss")
        close.clicked.connect(self.hide)
        self.setLayout(row((self.message, 1), self.accept, close, margin=MARGIN))
        self.hide()

    def report(self, message: str) -> None:
        self.offer(message, "", self.hide)

    def offer(self, message: str, verb: str, act: Callable[[], object]) -> None:
        self._act = act
        self.message.setText(message)
        self.accept.setText(verb.replace("&", "&&"))
        self.accept.setVisible(bool(verb))
        self.show()

    def _accept(self) -> None:
        self.hide()
        self._act()


class ProgressBanner(QFrame):
    """Appears while a job runs, with the time left and a way to cancel."""

    def __init__(self, job: Job) -> None:
        super().__init__()
        self.setProperty("role", "progress")
        self._patience = QTimer(self, singleShot=True, interval=PATIENCE_MILLISECONDS)
        self._patience.timeout.connect(self.show)
        self.message, self._bar = label(), QProgressBar(textVisible=False)
        self._left = label(role="muted")
        self.cancel = button("Cancel", job.cancel)
        self.setLayout(
            row(self.message, (self._bar, 1), self._left, self.cancel, gap=14, margin=MARGIN)
        )
        self._reset(False)
        job.progressed.connect(self._advance)
        job.busy_changed.connect(self._reset)

    def _reset(self, busy: bool) -> None:
        self._stage = (time.monotonic(), Progress(""))
        self._advance(Progress("Getting ready"))
        self.hide()
        if busy:
            self._patience.start()
        else:
            self._patience.stop()

    def _advance(self, now: Progress) -> None:
        if (now.task, now.total) != (self._stage[1].task, self._stage[1].total):
            self._stage = (time.monotonic(), now)
        elapsed, advance = time.monotonic() - self._stage[0], now.done - self._stage[1].done
        amount = megabytes if now.in_bytes else "{:,}".format
        share = f": {amount(now.done)} of {amount(now.total)}" if now.total else ""
        self.message.setText(now.task + share)
        known = now.total and advance > 0 and elapsed > 2
        self._left.setText(
            f"{duration((now.total - now.done) * elapsed / advance)} left" if known else ""
        )
        self._bar.setRange(0, 1000 if now.total else 0)
        self._bar.setValue(1000 * now.done // max(now.total, 1))
