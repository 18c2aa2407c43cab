"""Take the pictures in `docs/pictures/` from the real window, on the bundled data alone.

xvfb-run -s "-screen 0 1600x1000x24" python scripts/make_pictures.py
"""

import os
import tempfile
from pathlib import Path

from PySide6.QtCore import QEventLoop, QTimer
from PySide6.QtWidgets import QApplication

from knn_studio.ui.app import start
from knn_studio.ui.jobs import Job
from knn_studio.ui.settings import Settings
from knn_studio.ui.shell.window import Window
from knn_studio.workflows.segment import bundled_pictures

TARGET = Path(__file__).parents[1] / "docs" / "pictures"


def settle(window: Window) -> None:
    quiet = 0
    while quiet < 5:
        QTimer.singleShot(30, (loop := QEventLoop()).quit)
        loop.exec()
        quiet = 0 if any(job.busy for job in window.findChildren(Job)) else quiet + 1


def take(window: Window, name: str) -> None:
    settle(window)
    window.view.status_changed.emit()  # The hint, in place of any news with a path in it.
    window.grab().save(str(TARGET / f"{name}.webp"), quality=88)


def tour(window: Window) -> None:
    explore, pictures = window.view, bundled_pictures()
    take(window, "explore")
    explore.browser.mode.buttons[1].click()
    explore.panel.editor.numbers.click()
    take(window, "map")

    window.show_view("Evaluate")
    settle(window)
    window.context.featuring.use("hog")
    take(window, "evaluate")

    audit = window.show_view("Audit")
    settle(window)
    audit.topic.buttons["labels"].click()
    audit.cutoff.box.setValue(50)
    take(window, "audit")

    segment = window.show_view("Segment")
    segment.take(pictures["Astronaut"])
    segment.state.set_k(6)
    take(window, "segment")

    cnn = window.show_view("CNN")
    cnn.take(pictures["Cat"])
    cnn.filters.shift.setValue(1)
    take(window, "filters")
    cnn.take(5_000)
    cnn.train.designer.start.click()
    cnn.tabs.buttons[2].click()
    take(window, "inside")

    patches = window.show_view("Patches")
    settle(window)
    patches.trainer.start.click()
    settle(window)
    patches.sliding.set_playing(False)
    patches.sliding.position.setValue(9)
    take(window, "patches")


def main() -> None:
    TARGET.mkdir(exist_ok=True)
    with tempfile.TemporaryDirectory() as scratch:
        os.environ["KNN_STUDIO_HOME"] = os.environ["KNN_STUDIO_CACHE"] = scratch
        app = QApplication([])
        window = start(app, None, Settings(app, Path(scratch, "settings.ini")))
        window.set_theme("dark")
        window.resize(1440, 900)
        tour(window)
        window.close()


if __name__ == "__main__":
    main()
