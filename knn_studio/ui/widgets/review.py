"""The menu entries that edit a view's selection, and that export the edited dataset."""

from collections.abc import Callable
from pathlib import Path

from PySide6.QtWidgets import QFileDialog, QInputDialog, QWidget

from knn_studio.ui.context import Context, View
from knn_studio.ui.jobs import Job
from knn_studio.ui.widgets.menu import Entry
from knn_studio.ui.widgets.saving import save_as
from knn_studio.workflows.cleaning import LIST_NAME, safe_name, save_copy, save_list
from knn_studio.workflows.wording import counted


def ask_class(parent: QWidget, classes: list[str], count: int, suggested: int) -> str:
    """A class, old or new; empty if the user cancels."""
    prompt = f"Pick a class for {counted(count, 'image')}, or type a new one."
    name, agreed = QInputDialog.getItem(parent, "Relabel", prompt, classes, max(suggested, 0))
    return "" if not agreed else name if name in classes else name.strip()


def relabel(context: Context, parent: QWidget, view: View) -> None:
    if not (dataset := context.studio.dataset):
        return
    items = view.selection()
    name = (
        ask_class(parent, dataset.classes, len(items), view.suggestion(items[0])) if items else ""
    )
    if name or not items:
        context.editing.relabel(view.edited(), dict.fromkeys(items, name))


def accept(context: Context, view: View) -> None:
    """Give each selected image the class that the view suggests for it."""
    if dataset := context.studio.dataset:
        labels = {item: view.suggestion(item) for item in view.selection()}
        context.editing.relabel(
            view.edited(), {item: dataset.classes[n] for item, n in labels.items() if n >= 0}
        )


def review_entries(context: Context, parent: QWidget, view: Callable[[], View]) -> list[Entry]:
    editing = context.editing
    return [
        ("Keep", "K", lambda: editing.keep(view().edited(), view().selection())),
        ("Exclude", "X", lambda: editing.exclude(view().edited(), view().selection())),
        ("Relabel…", "L", lambda: relabel(context, parent, view())),
        ("Accept the suggested class", "A", lambda: accept(context, view())),
        (
            "Restore as it was read",
            "U",
            lambda: editing.restore(view().edited(), view().selection()),
        ),
    ]


def export_entries(context: Context, parent: QWidget, copying: Job) -> list[Entry]:
    def export_list() -> None:
        if dataset := context.studio.dataset:
            save_as(
                context, parent, f"{dataset.name}-edited.csv", lambda path: save_list(dataset, path)
            )

    def export_copy() -> None:
        if dataset := context.studio.dataset:
            name = str(dataset.path.with_name(f"{dataset.name}-cleaned"))
            plain = all(safe_name(each) == each for each in dataset.classes)
            caveat = "" if plain else f". Open its {LIST_NAME} for the exact class names."
            if chosen := QFileDialog.getSaveFileName(parent, "Name a new folder", name)[0]:
                copying.start(
                    lambda: save_copy(dataset, Path(chosen)),
                    lambda folder: context.told.emit(f"Saved {folder}{caveat}"),
                )

    return [("Export a CSV list…", "", export_list), ("Export a cleaned copy…", "", export_copy)]
