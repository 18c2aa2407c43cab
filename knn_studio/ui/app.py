"""Starts Qt and the window."""

import gc
import signal
import sys
from collections.abc import Callable
from pathlib import Path

from PySide6.QtCore import QTimer
from PySide6.QtGui import QIcon
from PySide6.QtWidgets import QApplication

from knn_studio.storage.resources import resource, sample_path
from knn_studio.ui.jobs import Job
from knn_studio.ui.memory import collect_on_ui_thread, share_one_heap
from knn_studio.ui.settings import Settings
from knn_studio.ui.shell.pages import PAGES
from knn_studio.ui.shell.window import Window
from knn_studio.workflows.compiling import compile_ahead


def show(dataset: Path | None) -> int:
    """Show the window until it is closed, and return the exit code."""
    share_one_heap()
    app = QApplication(["knn-studio"])
    window = start(app, dataset)
    _after_first_answer(window, compile_ahead, lambda: None)
    signal.signal(signal.SIGINT, lambda *_: window.close())
    return app.exec()


def start(app: QApplication, dataset: Path | None, settings: Settings | None = None) -> Window:
    app.setStyle("Fusion")
    app.setWindowIcon(QIcon(str(resource("icon.svg"))))
    # A worker that runs Python, as while it imports a library, hands over to the UI this soon.
    sys.setswitchinterval(0.001)
    collect_on_ui_thread(app)
    window = Window(settings or Settings(app))
    window.context.studio.open(dataset or sample_path())
    window.show()
    # What the imports made is here to stay: later collections can skip it.
    _after_first_answer(window, lambda: [page.load() for page in PAGES], gc.freeze)
    return window


def _after_first_answer(
    window: Window, work: Callable[[], object], then: Callable[[], object]
) -> None:
    """Prepare for later views off the UI thread, once the user has something to look at."""
    job, delay = Job(window), QTimer(window, singleShot=True, interval=400)
    querying = window.context.querying

    def wait_for_answer() -> None:
        if querying.answer:
            querying.answer_changed.disconnect(wait_for_answer)
            delay.start()

    delay.timeout.connect(lambda: job.start(work, lambda _: then()))
    querying.answer_changed.connect(wait_for_answer)
