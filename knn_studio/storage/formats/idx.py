"""MNIST-style IDX files, plain or gzipped: a file of images and one of labels for each split."""

import gzip
import re
import zlib
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from knn_studio.model.errors import InputError
from knn_studio.model.votes import UNLABELED
from knn_studio.storage.formats.class_names import FASHION_MNIST
from knn_studio.storage.formats.packed import Block, Findings, check_shape, stream_rows

IMAGES = re.compile(r"(.*)images[-.]idx3-ubyte(\.gz)?")
LABELS = re.compile(r"(.*)labels[-.]idx1-ubyte(\.gz)?")


def images_for(file: Path) -> Path | None:
    """The file of images that a file of labels belongs to."""
    match = LABELS.fullmatch(file.name)
    return _beside(file, f"{match[1]}images", "idx3") if match else None


def with_companions(images: list[Path]) -> list[Path]:
    """The files of images, and those of their labels."""
    return images + list(filter(None, map(_labels_for, images)))


def read(files: list[Path], findings: Findings) -> Iterator[Block]:
    """A file and its gzipped twin count once."""
    by_prefix = {_prefix(file): file for file in reversed(files) if IMAGES.fullmatch(file.name)}
    if len({re.sub("train|test|t10k|valid|val|[-_]", "", prefix) for prefix in by_prefix}) > 1:
        raise InputError(f"{files[0].parent} holds several IDX datasets. Open one of the files.")
    largest = 0
    for prefix in sorted(by_prefix, key=lambda prefix: (_is_test(prefix), prefix)):
        file = by_prefix[prefix]
        (count, *_), parts = _array(file, 3)
        labels, done = _labels(file, count), 0
        largest = max(largest, labels.max())
        for images in parts:
            # EMNIST stores its images column by column.
            images = images.swapaxes(1, 2) if prefix.startswith("emnist") else images
            share = labels[done : (done := done + len(images))]
            yield Block(images[..., None], share, _is_test(prefix))
    # IDX has no names. Fashion-MNIST is known by its folder, which may have a `raw` inside.
    folder = files[0].parent
    if "fashion" in (folder.parent if folder.name == "raw" else folder).name.lower():
        findings.classes = list(FASHION_MNIST) if largest < len(FASHION_MNIST) else []


def _prefix(file: Path) -> str:
    return file.name.rpartition("images")[0]


def _is_test(prefix: str) -> bool:
    return "t10k" in prefix or "test" in prefix


def _beside(file: Path, start: str, kind: str) -> Path | None:
    names = (f"{start}{dash}{kind}-ubyte{end}" for dash in "-." for end in ("", ".gz"))
    return next((other for name in names if (other := file.parent / name).is_file()), None)


def _labels_for(images: Path) -> Path | None:
    return _beside(images, f"{_prefix(images)}labels", "idx1")


def _labels(images: Path, count: int) -> np.ndarray:
    if (file := _labels_for(images)) is None:
        return np.full(count, UNLABELED)
    (own_count,), parts = _array(file, 1)
    if own_count != count:
        raise InputError(f"{file} has {own_count:,} labels for {count:,} images.")
    return np.concatenate(list(parts))


def _array(file: Path, dimensions: int) -> tuple[list[int], Iterator[np.ndarray]]:
    """The shape of a file's array, and its rows, some at a time."""
    parts = _parts(file, dimensions)
    return next(parts).tolist(), parts


def _parts(file: Path, dimensions: int) -> Iterator[np.ndarray]:
    try:
        with gzip.open(file) if file.suffix == ".gz" else file.open("rb") as stream:
            header = stream.read(4 + 4 * dimensions)
            if header[:4] != bytes([0, 0, 8, dimensions]) or len(header) < 4 + 4 * dimensions:
                raise InputError(f"{file} is not an IDX file of bytes in {dimensions} dimensions.")
            shape = np.frombuffer(header, ">u4", offset=4)
            check_shape(file, shape.tolist())
            if 0 in shape:
                raise EOFError("it is empty")
            yield shape
            yield from stream_rows(stream, shape.tolist(), np.dtype(np.uint8))  # type: ignore[arg-type]
    except (EOFError, zlib.error, gzip.BadGzipFile) as error:
        raise InputError(f"{file} is damaged: {error}.") from error
