"""The one table of menus and shortcuts."""

from functools import partial
from typing import TYPE_CHECKING

from PySide6.QtGui import QKeySequence
from PySide6.QtWidgets import QMenu

from knn_studio.storage.cache import cache_size, clear_cache
from knn_studio.storage.downloads import DOWNLOADS
from knn_studio.storage.resources import sample_path
from knn_studio.ui.shell.pages import PAGES
from knn_studio.ui.state import SIZES
from knn_studio.ui.theme import THEMES
from knn_studio.ui.widgets.menu import Entry, choice_menu, fill_menu
from knn_studio.ui.widgets.review import export_entries, review_entries
from knn_studio.workflows.wording import megabytes

if TYPE_CHECKING:
    from knn_studio.ui.shell.window import Window

Keys = QKeySequence.StandardKey


def build_menus(window: "Window") -> QMenu:
    """Fill the menu bar. Returns the menu of ways to open a dataset, for the top bar."""
    studio, querying = window.context.studio, window.context.querying
    editing = window.context.editing
    opening = fill_menu(
        QMenu("Open", window),
        [
            ("Open a folder…", Keys.Open, window.intake.choose_folder),
            ("Open a dataset file…", "Ctrl+Shift+O", window.intake.choose_dataset_file),
            _recent_menu(window),
            ("Open the sample", "", lambda: studio.open(sample_path())),
            None,
            *(
                (f"Get {each.title} ({megabytes(each.size)})", "", partial(studio.download, name))
                for name, each in DOWNLOADS.items()
            ),
        ],
    )
    views: list[Entry] = [
        (page.title, f"Ctrl+{number}", partial(window.show_view, page.title))
        for number, page in enumerate(PAGES, 1)
    ]
    table: dict[str, list[Entry]] = {
        "&File": [
            None,
            _size_menu(window),
            _cache_menu(window),
            None,
            ("Quit", "Ctrl+Q", window.close),
        ],
        "&Edit": [
            ("Undo", Keys.Undo, editing.undo),
            ("Redo", Keys.Redo, editing.redo),
            None,
            *review_entries(window.context, window, lambda: window.view),
            None,
            *export_entries(window.context, window, window.exporting),
        ],
        "&Query": [
            ("Choose an image…", "Ctrl+I", window.intake.choose_image),
            ("Paste an image", Keys.Paste, window.intake.paste),
            ("Undo the changes to the query", "Ctrl+R", querying.undo_edits),
            None,
            ("Back", Keys.Back, lambda: querying.step(-1)),
            ("Forward", Keys.Forward, lambda: querying.step(1)),
            None,
            ("Raise k", "]", lambda: window.view.step_k(1)),
            ("Lower k", "[", lambda: window.view.step_k(-1)),
            ("Raise k by 10", "}", lambda: window.view.step_k(10)),
            ("Lower k by 10", "{", lambda: window.view.step_k(-10)),
        ],
        "&View": [*views, None, ("Explain this view", "F1", window.explain), _theme_menu(window)],
    }
    for title, entries in table.items():
        menu = window.menuBar().addMenu(title)
        if title == "&File":
            menu.addActions(opening.actions())
        fill_menu(menu, entries)
    return opening


def _recent_menu(window: "Window") -> QMenu:
    menu, studio = QMenu("Open recent", window), window.context.studio

    def refill() -> None:
        menu.clear()
        fill_menu(
            menu, [(str(path), "", partial(studio.open, path)) for path in studio.settings.recent]
        )
        menu.setEnabled(not menu.isEmpty())

    studio.dataset_changed.connect(refill)
    refill()
    return menu


def _theme_menu(window: "Window") -> QMenu:
    options = {name: name.title() for name in THEMES}
    return choice_menu(QMenu("Theme", window), options, lambda: window.theme, window.set_theme)


def _size_menu(window: "Window") -> QMenu:
    studio = window.context.studio

    def resize(size: int) -> None:
        if studio.dataset:
            studio.open(studio.dataset.path, size)

    options = {size: f"{size} × {size}" if size else "Automatic" for size in SIZES}
    return choice_menu(QMenu("Working size", window), options, lambda: studio.size, resize)


def _cache_menu(window: "Window") -> QMenu:
    menu = QMenu("Cache", window)
    measuring, clearing = window.context.job(menu), window.context.job(menu)

    def measure(_: object = None) -> None:
        measuring.start(cache_size, lambda size: action.setText(f"Clear {megabytes(size)}"))

    def cleared(_: object) -> None:
        window.context.told.emit("The cache is cleared. Your files and your work are untouched.")

    (action,) = fill_menu(
        menu, [("Clear", "", lambda: clearing.start(clear_cache, cleared))]
    ).actions()
    menu.aboutToShow.connect(measure)
    return menu
