"""The one table of menus and shortcuts."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import TYPE_CHECKING

from PySide6.QtGui import QActionGroup, QKeySequence
from PySide6.QtWidgets import QMenu

from knn_studio.storage.resources import sample_path
from knn_studio.ui.theme import THEMES

if TYPE_CHECKING:
    from knn_studio.ui.shell.window import Window

Keys = QKeySequence.StandardKey
Entry = tuple[str, str | QKeySequence.StandardKey, Callable[[], object]] | QMenu | None


def build_menus(window: "Window") -> QMenu:
    """Fill the menu bar. Returns the menu of ways to open a dataset, for the top bar."""
    studio, querying = window.context.studio, window.context.querying
    opening = _fill(
        QMenu("Open", window),
        [
            ("Open a folder…", Keys.Open, window.choose_folder),
            ("Open a dataset file…", "Ctrl+Shift+O", window.choose_dataset_file),
            _recent_menu(window),
            ("Open the sample", "", lambda: studio.open(sample_path())),
        ],
    )
    views: list[Entry] = [
        (view.title, f"Ctrl+{number}", partial(window.show_view, view))
        for number, view in enumerate(window.VIEWS, 1)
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
            ("One more neighbor", "]", lambda: studio.set_k(studio.k + 1)),
            ("One fewer", "[", lambda: studio.set_k(studio.k - 1)),
            ("Ten more", "}", lambda: studio.set_k(studio.k + 10)),
            ("Ten fewer", "{", lambda: studio.set_k(studio.k - 10)),
        ],
        "&View": [*views, None, _theme_menu(window)],
    }
    for title, entries in table.items():
        menu = window.menuBar().addMenu(title)
        if title == "&File":
            menu.addActions(opening.actions())
        _fill(menu, entries)
    return opening


def _fill(menu: QMenu, entries: Sequence[Entry]) -> QMenu:
    for entry in entries:
        if entry is None:
            menu.addSeparator()
        elif isinstance(entry, QMenu):
            menu.addMenu(entry)
        else:
            text, keys, act = entry
            action = menu.addAction(text.replace("&", "&&"))
            action.setShortcuts([QKeySequence(keys)] if isinstance(keys, str) else keys)
            action.triggered.connect(lambda _=False, act=act: act())
    return menu


def _recent_menu(window: "Window") -> QMenu:
    menu, studio = QMenu("Open recent", window), window.context.studio

    def refill() -> None:
        menu.clear()
        _fill(
            menu, [(str(path), "", partial(studio.open, path)) for path in studio.settings.recent]
        )
        menu.setEnabled(not menu.isEmpty())

    studio.dataset_changed.connect(refill)
    refill()
    return menu


def _theme_menu(window: "Window") -> QMenu:
    entries: list[Entry] = [(name.title(), "", partial(window.set_theme, name)) for name in THEMES]
    menu = _fill(QMenu("Theme", window), entries)
    group = QActionGroup(menu)
    for name, action in zip(THEMES, menu.actions(), strict=True):
        action.setCheckable(True)
        action.setChecked(name == window.theme)
        group.addAction(action)
    return menu
