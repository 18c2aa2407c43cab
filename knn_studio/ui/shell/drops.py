"""What a drop or a paste holds."""

import os
from pathlib import Path

from PySide6.QtCore import QBuffer, QMimeData, QUrl
from PySide6.QtGui import QImage

from knn_studio.storage.images import Source

# Encoded data goes through the same decoder as a file. Qt's own would drop a profile or a turn.
ENCODED = ("image/png", "image/jpeg", "image/webp", "image/avif", "image/heic", "image/gif")


def offers_something(mime: QMimeData) -> bool:
    return mime.hasImage() or mime.hasUrls() or mime.hasText() or any(map(mime.hasFormat, ENCODED))


def contents(mime: QMimeData) -> list[Source] | str:
    """Local files, or else image data, or else an address to fetch. Empty if there is none."""
    lines = [line.strip().strip('"') for line in mime.text().splitlines()]
    urls = mime.urls() or [_url(line) for line in lines]
    files: list[Source] = [Path(url.toLocalFile()) for url in urls if url.isLocalFile()]
    if any(map(os.path.exists, files)):
        return files
    for kind in ENCODED:
        if content := mime.data(kind).data():
            return [bytes(content)]
    if mime.hasImage():
        buffer = QBuffer()
        QImage(mime.imageData()).save(buffer, "PNG", 100)  # type: ignore[call-overload]
        return [bytes(buffer.data().data())]
    for schemes in (("data",), ("http", "https")):
        for url in urls:
            if url.scheme() in schemes:
                return bytes(url.toEncoded().data()).decode()
    return files


def _url(text: str) -> QUrl:
    return QUrl.fromLocalFile(text) if Path(text).is_absolute() else QUrl(text)
