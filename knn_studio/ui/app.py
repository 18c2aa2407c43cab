"""Starts Qt and the window."""

import gc
import signal
import sys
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


def show(dataset: Path | None) -> int:
    """Show the window until it is closed, and return the exit code."""
    share_one_heap()
    app = QApplication(["knn-studio"])
    window = start(app, dataset)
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
    _preload_views(window)
    return window


def _preload_views(window: Window) -> None:
    """Import the other views and their libraries off the UI thread, after the first answer."""
    job, delay = Job(window), QTimer(window, singleShot=True, interval=400)
    delay.timeout.connect(lambda: job.start(lambda: [page.load() for page in PAGES], done))

    def wait_for_answer() -> None:
        if window.context.querying.answer:
            delay.start()

    def done(_: object) -> None:
        window.context.querying.answer_changed.disconnect(wait_for_answer)
        delay.stop()
        gc.freeze()  # What the imports made is here to stay: later collections can skip it.

    window.context.querying.answer_changed.connect(wait_for_answer)
