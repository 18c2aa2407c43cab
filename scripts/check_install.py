"""Open the installed app on its sample and wait for an answer. Run it outside the checkout."""

import os
import sys
import tempfile
from pathlib import Path

from PySide6.QtWidgets import QApplication

import knn_studio
from knn_studio.ui.app import start
from knn_studio.ui.settings import Settings
from knn_studio.ui.shell.pages import PAGES


def main(scratch: str) -> None:
    if Path(knn_studio.__file__).parents[1] == Path(__file__).resolve().parents[1]:
        sys.exit("This is the checkout, not an installed copy.")
    os.environ["KNN_STUDIO_HOME"] = os.environ["KNN_STUDIO_CACHE"] = scratch
    app = QApplication([])
    window = start(app, None, Settings(app, Path(scratch, "settings.ini")))
    querying = window.context.querying
    querying.answer_changed.connect(lambda: querying.answer and app.exit())
    window.context.studio.failed.connect(lambda _: app.exit())
    app.exec()
    word = window.view.panel.verdict.headline.word
    views = [page.load() for page in PAGES]
    window.close()
    if not querying.answer:
        sys.exit(window.error.message.text())
    print(f"{len(views)} views load, and the sample's first query is answered: {word}")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
        main(folder)
