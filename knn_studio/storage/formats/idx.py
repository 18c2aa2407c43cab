"""MNIST-style IDX files, plain or gzipped: a file of images and one of labels for each split."""

import gzip
import math
import re
import zlib
from pathlib import Path

import numpy as np

from knn_studio.model.errors import InputError
from knn_studio.model.steps import Progress, Steps
from knn_studio.model.votes import UNLABELED
from knn_studio.storage.dataset import Dataset, Split, numbered

IMAGES = re.compile(r"(.*)images[-.]idx3-ubyte(\.gz)?")
FASHION_CLASSES = (
    *("T-shirt/top", "Trouser", "Pullover", "Dress", "Coat"),
    *("Sandal", "Shirt", "Sneaker", "Bag", "Ankle boot"),
)


def read(path: Path, files: list[Path]) -> Steps[Dataset]:
    """Read the image files with their labels. A file and its gzipped twin count once."""
    by_prefix = {file.name.rpartition("images")[0]: file for file in reversed(files)}
    prefixes = sorted(by_prefix, key=lambda prefix: (_is_test(prefix), prefix))
    images, labels, train_count = [], [], 0
    for number, prefix in enumerate(prefixes):
        yield Progress("Reading images", number, len(prefixes))
        images.append(_array(by_prefix[prefix], 3))
        labels.append(_labels(by_prefix[prefix].parent, prefix, len(images[-1])))
        train_count += 0 if _is_test(prefix) else len(images[-1])
    if len({part.shape[1:] for part in images}) > 1:
        raise InputError(f"The IDX files in {path} hold images of different sizes.")
    values = np.concatenate(labels)
    present = np.unique(values[values != UNLABELED])
    classes = [_class_name(files[0].parent, value) for value in present.tolist()]
    indices = np.where(values == UNLABELED, UNLABELED, np.searchsorted(present, values))
    train_count = train_count or len(values)
    items = Split(np.concatenate(images)[..., None], indices, numbered(train_count, len(values)))
    return Dataset(path, classes, items, train_count)


def _is_test(prefix: str) -> bool:
    return "t10k" in prefix or "test" in prefix


def _class_name(folder: Path, value: int) -> str:
    """IDX has no names. Fashion-MNIST is known by its folder, which may have a `raw` inside."""
    fashion = "fashion" in (folder.parent if folder.name == "raw" else folder).name.lower()
    return FASHION_CLASSES[value] if fashion and value < len(FASHION_CLASSES) else str(value)


def _labels(folder: Path, prefix: str, count: int) -> np.ndarray:
    names = (f"{prefix}labels{dash}idx1-ubyte{end}" for dash in "-." for end in ("", ".gz"))
    file = next((folder / name for name in names if (folder / name).is_file()), None)
    if file is None:
        return np.full(count, UNLABELED)
    labels = _array(file, 1)
    if len(labels) != count:
        raise InputError(f"{file} has {len(labels):,} labels for {count:,} images.")
    return labels.astype(np.int64)


def _array(file: Path, dimensions: int) -> np.ndarray:
    try:
        with gzip.open(file) if file.suffix == ".gz" else file.open("rb") as stream:
            header = stream.read(4 + 4 * dimensions)
            if header[:4] != bytes([0, 0, 8, dimensions]) or len(header) < 4 + 4 * dimensions:
                raise InputError(f"{file} is not an IDX file of bytes in {dimensions} dimensions.")
            content = stream.read()
    except (EOFError, zlib.error, gzip.BadGzipFile) as error:
        raise InputError(f"{file} is damaged: {error}.") from error
    shape = np.frombuffer(header, ">u4", offset=4).tolist()
    if 0 in shape or len(content) != math.prod(shape):
        raise InputError(f"{file} is damaged: {len(content):,} bytes for a shape of {shape}.")
    return np.frombuffer(content, np.uint8).reshape(shape)
