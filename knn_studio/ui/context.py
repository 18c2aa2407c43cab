"""What the window hands to every view."""

from collections.abc import Callable
from pathlib import Path

from PySide6.QtCore import QObject, QPoint, Signal
from PySide6.QtWidgets import QWidget

from knn_studio.model.votes import UNLABELED
from knn_studio.storage.images import Source
from knn_studio.ui.editing import Editable, Editing
from knn_studio.ui.featuring import Featuring
from knn_studio.ui.jobs import Job
from knn_studio.ui.querying import Querying
from knn_studio.ui.settings import Settings
from knn_studio.ui.state import Studio
from knn_studio.ui.thumbnails import Thumbnails
from knn_studio.ui.widgets.grid import Grid
from knn_studio.ui.widgets.tiles import Tile


class Context(QObject):
    menu_wanted = Signal(object, QPoint)  # Offer to send this image to a view.
    view_wanted = Signal(str, object)  # Show the view with this title, on this image if any.
    image_wanted = Signal()  # Ask the user for an image file.
    told = Signal(object)  # Good news for the status bar.

    def __init__(self, parent: QObject, settings: Settings) -> None:
        super().__init__(parent)
        self.studio = Studio(self, settings)
        self.featuring = Featuring(self, self.studio)
        self.studio.dataset_changed.connect(self.featuring.resume)
        self.comparing = Featuring(self, self.studio)  # Apart, so that neither cancels the other.
        self.querying = Querying(self, self.studio)
        self.editing = Editing(self, self.studio)
        self.thumbnails = Thumbnails(self, self.studio)

    def job(self, owner: QObject) -> Job:
        """A job whose failures the window shows."""
        job = Job(owner)
        job.failed.connect(self.studio.failed)
        return job

    def grid(self, name: str, tile_at: Callable[[int], Tile], captions: bool = False) -> Grid:
        """A grid of the dataset's images, any of which can be sent to another view."""
        grid = Grid(self.thumbnails, tile_at, captions)
        grid.setAccessibleName(name)
        grid.menu_wanted.connect(self.menu_wanted)
        return grid


class View(QWidget):
    """A page of the window, with its line in the status bar."""

    hint: str
    takes_images = True
    first_focus: QWidget | None = None
    controls: QWidget | None = None  # Shown in the top bar in place of the neighbor settings.
    status_changed = Signal()

    def __init__(self, context: Context) -> None:
        super().__init__()
        self.context = context
        self.status = ""

    def set_status(self, status: str) -> None:
        self.status = status
        self.status_changed.emit()

    def selection(self) -> list[int]:
        """The items that Keep, Exclude and Relabel act on."""
        return []

    def edited(self) -> Editable:
        """Whose items the selection has."""
        return self.context.studio

    def take_folder(self, path: Path) -> bool:
        """Work on a dropped dataset in place of opening it, and say whether this view does."""
        return False

    def suggestion(self, item: int) -> int:
        """The class that the view suggests for an item, if any."""
        return UNLABELED

    def step_k(self, step: int) -> None:
        self.context.studio.set_k(self.context.studio.k + step)

    def take(self, source: int | Source) -> None:
        """Work on an item of the dataset, or an image from outside it."""
        raise NotImplementedError
