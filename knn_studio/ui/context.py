"""What the window hands to every view."""

from collections.abc import Callable

from PySide6.QtCore import QObject, QPoint, Signal
from PySide6.QtWidgets import QWidget

from knn_studio.storage.images import Source
from knn_studio.ui.querying import Querying
from knn_studio.ui.settings import Settings
from knn_studio.ui.state import Studio
from knn_studio.ui.thumbnails import Thumbnails
from knn_studio.ui.widgets.grid import Grid, Tile


class Context(QObject):
    menu_wanted = Signal(int, QPoint)  # Offer to send this item to a view.
    image_wanted = Signal()  # Ask the user for an image file.

    def __init__(self, parent: QObject, settings: Settings) -> None:
        super().__init__(parent)
        self.studio = Studio(self, settings)
        self.querying = Querying(self, self.studio)
        self.thumbnails = Thumbnails(self, self.studio)

    def grid(self, name: str, tile_at: Callable[[int], Tile], captions: bool = False) -> Grid:
        """A grid of the dataset's images, any of which can be sent to another view."""
        grid = Grid(self.thumbnails, tile_at, captions)
        grid.setAccessibleName(name)
        grid.menu_wanted.connect(self.menu_wanted)
        return grid


class View(QWidget):
    """A page of the window, with its place in the rail and its line in the status bar."""

    title: str
    glyph: str
    hint: str
    invitation: str  # In the menu of a thumbnail.
    uses_neighbors = True
    status_changed = Signal(str)

    def __init__(self, context: Context) -> None:
        super().__init__()
        self.context = context
        self.status = ""

    def set_status(self, status: str) -> None:
        self.status = status
        self.status_changed.emit(status)

    def take(self, source: int | Source) -> None:
        """Work on an item of the dataset, or an image from outside it."""
        raise NotImplementedError
