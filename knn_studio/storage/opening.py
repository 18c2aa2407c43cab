"""Finds out what kind of dataset a path holds, and opens it."""

import os
from dataclasses import replace
from pathlib import Path

from knn_studio.model.errors import InputError
from knn_studio.model.steps import Steps, finish
from knn_studio.storage.dataset import Dataset, blank_images
from knn_studio.storage.formats import cifar, folder, idx
from knn_studio.storage.images import as_image, fit

PACKED = {cifar.BATCH: cifar.read, idx.IMAGES: idx.read}


def open_dataset(path: str | os.PathLike[str], size: int | None = None) -> Dataset:
    """Open CIFAR-10 binary batches, IDX files or a folder of images."""
    return finish(load_dataset(Path(path), size))


def is_dataset(path: Path) -> bool:
    """Whether a path is meant as a dataset, and not as one image."""
    return path.is_dir() or any(pattern.fullmatch(path.name) for pattern in PACKED)


def load_dataset(path: Path, size: int | None = None) -> Steps[Dataset]:
    """`open_dataset` with progress."""
    path = Path(os.path.abspath(path.expanduser()))  # noqa: PTH100  A link keeps its own name.
    try:
        dataset = yield from _reader(path)
    except OSError as error:
        raise InputError(f"Cannot open {error.filename or path}: {error.strerror}.") from error
    if not dataset.items:
        causes = [f" {file.path}: {file.reason}." for file in dataset.skipped[:1]]
        raise InputError(f"No readable images in {path}." + "".join(causes))
    if size:
        shape = (size, size, dataset.shape[2])
        images = blank_images(len(dataset.items), shape)
        for item in range(len(images)):
            images[item] = fit(as_image(dataset.preview(item, 4 * size)), shape)
        return replace(dataset, items=replace(dataset.items, images=images))
    return dataset


def _reader(path: Path) -> Steps[Dataset]:
    path.stat()
    files = sorted(path.iterdir()) if path.is_dir() else [path]
    for pattern, read in PACKED.items():
        if matches := [file for file in files if pattern.fullmatch(file.name) and file.is_file()]:
            return read(path, matches)
    if not path.is_dir():
        raise InputError(
            f"{path} is not a dataset. Open a folder of images, CIFAR-10 batches or IDX files."
        )
    return folder.read(path)
