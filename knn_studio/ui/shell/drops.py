"""What a drop or a paste holds."""

from pathlib import Path

from PySide6.QtCore import QBuffer, QMimeData
from PySide6.QtGui import QImage

from knn_studio.storage.images import Source


def offers_something(mime: QMimeData) -> bool:
    return mime.hasImage() or any(url.isLocalFile() for url in mime.urls())


def sources(mime: QMimeData) -> list[Source]:
    """Local files if there are any, or else the image data."""
    if files := [Path(url.toLocalFile()) for url in mime.urls() if url.isLocalFile()]:
        return list(files)
    if mime.hasImage():
        buffer = QBuffer()
        QImage(mime.imageData()).save(buffer, "PNG", 100)  # type: ignore[call-overload]
        return [bytes(buffer.data().data())]
    return []
