"""The one table of menus and shortcuts."""

from functools import partial
from typing import TYPE_CHECKING

from PySide6.QtGui import QActionGroup, QKeySequence
from PySide6.QtWidgets import QMenu

from knn_studio.storage.resources import sample_path
from knn_studio.ui.shell.pages import PAGES
from knn_studio.ui.theme import THEMES
from knn_studio.ui.widgets.menu import Entry, fill_menu

if TYPE_CHECKING:
    from knn_studio.ui.shell.window import Window

Keys = QKeySequence.StandardKey


def build_menus(window: "Window") -> QMenu:
    """Fill the menu bar. Returns the menu of ways to open a dataset, for the top bar."""
    studio, querying = window.context.studio, window.context.querying
    opening = fill_menu(
        QMenu("Open", window),
        [
            ("Open a folder…", Keys.Open, window.choose_folder),
            ("Open a dataset file…", "Ctrl+Shift+O", window.choose_dataset_file),
            _recent_menu(window),
            ("Open the sample", "", lambda: studio.open(sample_path())),
        ],
    )
    views: list[Entry] = [
        (page.title, f"Ctrl+{number}", partial(window.show_view, page.title))
        for number, page in enumerate(PAGES, 1)
    ]
    table: dict[str, list[Entry]] = {
        "&File": [None, ("Quit", "Ctrl+Q", window.close)],
        "&Query": [
            ("Choose an image…", "Ctrl+I", window.choose_image),
            ("Paste an image", Keys.Paste, window.paste),
            ("Undo all edits", "Ctrl+R", querying.undo_edits),
            None,
            ("Back", Keys.Back, lambda: querying.step(-1)),
            ("Forward", Keys.Forward, lambda: querying.step(1)),
            None,
            ("Raise k", "]", lambda: window.view.step_k(1)),
            ("Lower k", "[", lambda: window.view.step_k(-1)),
            ("Raise k by 10", "}", lambda: window.view.step_k(10)),
            ("Lower k by 10", "{", lambda: window.view.step_k(-10)),
        ],
        "&View": [*views, None, _theme_menu(window)],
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
    entries: list[Entry] = [(name.title(), "", partial(window.set_theme, name)) for name in THEMES]
    menu = fill_menu(QMenu("Theme", window), entries)
    group = QActionGroup(menu)
    for name, action in zip(THEMES, menu.actions(), strict=True):
        action.setCheckable(True)
        action.setChecked(name == window.theme)
        group.addAction(action)
    return menu
