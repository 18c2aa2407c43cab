"""Asks where to save, and writes off the UI thread."""

from collections.abc import Callable, Iterable, Sequence
from pathlib import Path

from PySide6.QtCore import QBuffer, QObject, QPoint
from PySide6.QtGui import QImage
from PySide6.QtSvg import QSvgGenerator
from PySide6.QtWidgets import QFileDialog, QWidget

from knn_studio.storage.cache import data_folder
from knn_studio.storage.writing import atomic, write_csv
from knn_studio.ui.context import Context
from knn_studio.ui.theme import colors
from knn_studio.ui.widgets.painting import painting

MARGIN = 12


def choose_target(parent: QWidget, name: str) -> Path | None:
    """A file to write, of the same kind as the suggested name."""
    suffix = Path(name).suffix
    kind = f"{suffix[1:].upper()} files (*{suffix})"
    chosen = QFileDialog.getSaveFileName(parent, "Save as", name, kind)[0]
    if chosen and not Path(chosen).suffix:
        chosen += suffix
        if Path(chosen).exists():  # The dialog has not asked about replacing this one.
            chosen = QFileDialog.getSaveFileName(parent, "Save as", chosen, kind)[0]
    return Path(chosen) if chosen else None


def save_as(context: Context, parent: QWidget, name: str, write: Callable[[Path], object]) -> None:
    if path := choose_target(parent, name):
        _write(context, parent, path, write, "Saved")


def _write(
    context: Context, parent: QObject, path: Path, write: Callable[[Path], object], news: str
) -> None:
    """Each save has a job of its own, so that one never cancels another."""
    job = context.job(parent)
    job.finish(lambda: write(path), lambda _: context.told.emit(f"{news} {path}"))
    job.busy_changed.connect(job.close)  # Its thread may still be inside the signal that it sent.
    job.busy_changed.connect(job.deleteLater)


def save_table(
    context: Context,
    parent: QWidget,
    name: str,
    header: Sequence[str],
    rows: Iterable[Sequence[object]],
) -> None:
    save_as(context, parent, f"{name}.csv", lambda path: write_csv(path, header, rows))


def save_picture(context: Context, widget: QWidget, name: str) -> None:
    """A widget as it looks now, as SVG or as a PNG at twice the size, by the end of `name`."""
    buffer, page = QBuffer(), widget.rect().adjusted(0, 0, 2 * MARGIN, 2 * MARGIN)
    surface: QSvgGenerator | QImage
    if name.endswith(".svg"):
        surface = QSvgGenerator()
        surface.setOutputDevice(buffer)
        surface.setSize(page.size())
        surface.setViewBox(page)
    else:
        surface = QImage(page.size() * 2, QImage.Format.Format_RGB32)
        surface.setDevicePixelRatio(2)
    with painting(surface) as painter:
        painter.fillRect(page, colors().panel)  # Not by a brush, which would fill every curve.
        widget.render(painter, QPoint(MARGIN, MARGIN), renderFlags=QWidget.RenderFlag.DrawChildren)
    if isinstance(surface, QImage):
        surface.save(buffer, "PNG")  # type: ignore[call-overload]
    content = bytes(buffer.data().data())

    def write(path: Path) -> None:
        with atomic(path) as temporary:
            temporary.write_bytes(content)

    save_as(context, widget, name, write)


def kept_model(suffix: str) -> Path:
    """Where the last model of a kind is kept, so that closing the window does not lose it."""
    return data_folder() / "models" / f"last{suffix}"


def keep_model(
    context: Context, parent: QObject, suffix: str, write: Callable[[Path], object]
) -> None:
    def keep(path: Path) -> None:
        path.parent.mkdir(parents=True, exist_ok=True)
        write(path)

    _write(
        context, parent, kept_model(suffix), keep, "Until the next training, your model is kept as"
    )


def choose_model(parent: QWidget, suffix: str) -> Path | None:
    chosen = QFileDialog.getOpenFileName(
        parent, "Load a model", str(kept_model(suffix)), f"*{suffix};;*"
    )[0]
    return Path(chosen) if chosen else None
