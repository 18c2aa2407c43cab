"""Routes what the user opens, drops or pastes: datasets to the studio, and images to a view."""

from pathlib import Path
from typing import TYPE_CHECKING

from PySide6.QtCore import QMimeData, QObject
from PySide6.QtWidgets import QApplication, QFileDialog

from knn_studio.storage.downloads import fetch_image
from knn_studio.storage.images import SUFFIXES, Source
from knn_studio.storage.opening import is_dataset
from knn_studio.ui.explore.view import ExploreView
from knn_studio.ui.shell import drops

if TYPE_CHECKING:
    from knn_studio.ui.shell.window import Window


class Intake(QObject):
    def __init__(self, window: "Window") -> None:
        super().__init__(window)
        self._window, self._studio = window, window.context.studio
        self.fetching = window.context.job(self)

    def receive(self, source: Source) -> None:
        """Open a dataset, or hand an image to the current view."""
        self._window.error.hide()
        if isinstance(source, Path) and is_dataset(source):
            if not self._window.view.take_folder(source):
                self._studio.open(source)
        elif self._window.view.takes_images:
            self._window.view.take(source)
        else:
            self._window.show_view("Explore").take(source)

    def choose_folder(self) -> None:
        if folder := QFileDialog.getExistingDirectory(self._window, "Open a folder"):
            self._studio.open(Path(folder))

    def choose_dataset_file(self) -> None:
        title = "Open an archive, a list or a dataset file"
        if file := QFileDialog.getOpenFileName(self._window, title)[0]:
            self._studio.open(Path(file))

    def choose_image(self) -> None:
        kinds = f"Images ({' '.join(f'*{suffix}' for suffix in sorted(SUFFIXES))});;All files (*)"
        if files := QFileDialog.getOpenFileNames(self._window, "Choose images", filter=kinds)[0]:
            self._receive_all([Path(file) for file in files])

    def paste(self) -> None:
        self.take(QApplication.clipboard().mimeData())

    def take(self, mime: QMimeData | None) -> None:
        found = drops.contents(mime) if mime else []
        self.fetching.cancel()
        if not found:
            self._studio.failed.emit(
                "That holds no image. Drop or paste an image, its file or its address."
            )
        elif isinstance(found, str):
            self.fetching.start(lambda: fetch_image(found), self.receive)
        else:
            self._receive_all(found)

    def _receive_all(self, sources: list[Source]) -> None:
        if len(sources) > 1 and not any(isinstance(s, Path) and is_dataset(s) for s in sources):
            explore = self._window.show_view("Explore")
            assert isinstance(explore, ExploreView)
            explore.queue.fill(sources)
        self.receive(sources[0])
