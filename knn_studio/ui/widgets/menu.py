"""Menus from tables. An entry is (text, shortcut, action), a submenu, or None for a line."""

from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import TypeVar

from PySide6.QtGui import QKeySequence
from PySide6.QtWidgets import QMenu, QPushButton

from knn_studio.ui.widgets.controls import button

T = TypeVar("T")
Entry = tuple[str, str | QKeySequence.StandardKey, Callable[[], object]] | QMenu | None


def fill_menu(menu: QMenu, entries: Sequence[Entry]) -> QMenu:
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


def choice_menu(
    menu: QMenu, options: Mapping[T, str], current: Callable[[], T], choose: Callable[[T], object]
) -> QMenu:
    """A menu with a tick at the current option."""
    fill_menu(menu, [(text, "", partial(choose, value)) for value, text in options.items()])

    def tick() -> None:
        for value, action in zip(options, menu.actions(), strict=True):
            action.setCheckable(True)
            action.setChecked(value == current())

    menu.aboutToShow.connect(tick)
    return menu


def menu_button(text: str, entries: Sequence[Entry], role: str = "") -> QPushButton:
    widget = button(f"{text}  ▾", role=role)
    widget.setAccessibleName(text)
    widget.setMenu(fill_menu(QMenu(widget), entries))
    widget.addActions(widget.menu().actions())  # So that their shortcuts work while it is closed.
    return widget
