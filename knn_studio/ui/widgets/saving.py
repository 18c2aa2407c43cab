"""Asks where to save, and writes off the UI thread."""

from collections.abc import Callable
from pathlib import Path

from PySide6.QtWidgets import QFileDialog, QWidget

from knn_studio.ui.context import Context


def choose_target(parent: QWidget, name: str) -> Path | None:
    """A file to write, of the same kind as the suggested name."""
    suffix = Path(name).suffix
    kind = f"{suffix[1:].upper()} files (*{suffix})"
    chosen = QFileDialog.getSaveFileName(parent, "Save as", name, kind)[0]
    return Path(chosen) if chosen else None


def save_as(context: Context, parent: QWidget, name: str, write: Callable[[Path], object]) -> None:
    """Each save has a job of its own, so that one never cancels another."""
    if path := choose_target(parent, name):
        job = context.job(parent)
        job.finish(lambda: write(path), lambda _: context.told.emit(f"Saved {path}"))
