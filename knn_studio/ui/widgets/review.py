"""The menu entries that edit a view's selection, and that export the edited dataset."""

from collections.abc import Callable
from pathlib import Path

from PySide6.QtWidgets import QFileDialog, QInputDialog, QWidget

from knn_studio.ui.context import Context, View
from knn_studio.ui.jobs import Job
from knn_studio.ui.widgets.menu import Entry
from knn_studio.ui.widgets.saving import save_as
from knn_studio.ui.widgets.text import counted
from knn_studio.workflows.cleaning import save_copy, save_list


def relabel(context: Context, parent: QWidget, view: View) -> None:
    """Ask for a class, old or new, for the selection."""
    dataset, items = context.studio.dataset, view.selection()
    if dataset and items:
        prompt = f"Pick a class for {counted(len(items), 'image')}, or type a new one."
        first = max(view.suggestion(items[0]), 0)
        name, agreed = QInputDialog.getItem(parent, "Relabel", prompt, dataset.classes, first)
        if agreed and name.strip():
            context.editing.relabel(
                dict.fromkeys(items, name if name in dataset.classes else name.strip())
            )


def accept(context: Context, view: View) -> None:
    """Give each selected image the class that the view suggests for it."""
    if dataset := context.studio.dataset:
        labels = {item: view.suggestion(item) for item in view.selection()}
        context.editing.relabel({item: dataset.classes[n] for item, n in labels.items() if n >= 0})


def review_entries(context: Context, parent: QWidget, view: Callable[[], View]) -> list[Entry]:
    editing = context.editing
    return [
        ("Keep", "K", lambda: editing.keep(view().selection())),
        ("Exclude", "X", lambda: editing.exclude(view().selection())),
        ("Relabel…", "L", lambda: relabel(context, parent, view())),
        ("Accept the suggested class", "A", lambda: accept(context, view())),
        ("Restore as it was read", "U", lambda: editing.restore(view().selection())),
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
            if chosen := QFileDialog.getSaveFileName(parent, "Name a new folder", name)[0]:
                copying.start(
                    lambda: save_copy(dataset, Path(chosen)),
                    lambda folder: context.told.emit(f"Saved {folder}"),
                )

    return [("Export a CSV list…", "", export_list), ("Export a cleaned copy…", "", export_copy)]
