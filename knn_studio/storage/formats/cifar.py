"""CIFAR-10's binary batches: each record is a label byte and three planes of 32x32."""

import re
from pathlib import Path

import numpy as np

from knn_studio.model.errors import InputError
from knn_studio.model.steps import Progress, Steps
from knn_studio.storage.dataset import Dataset, Skipped, Split, blank_images, numbered

BATCH = re.compile(r"(data_batch_\d+|test_batch)\.bin")
RECORD = np.dtype([("label", np.uint8), ("planes", np.uint8, (3, 32, 32))])
CLASSES = ("airplane", "automobile", "bird", "cat", "deer", "dog", "frog", "horse", "ship", "truck")


def read(path: Path, files: list[Path]) -> Steps[Dataset]:
    """Read the batch files, which come sorted by name. A damaged one is skipped."""
    images = blank_images(
        sum(file.stat().st_size // RECORD.itemsize for file in files), (32, 32, 3)
    )
    labels = np.empty(len(images), np.int64)
    skipped, total, train_count = [], 0, 0
    for number, file in enumerate(files):
        yield Progress("Reading batches", number, len(files))
        try:
            records = _records(file)
        except InputError as error:
            skipped.append(Skipped(file.name, str(error)))
            continue
        part = slice(total, total := total + len(records))
        images[part], labels[part] = records["planes"].transpose(0, 2, 3, 1), records["label"]
        if file.name.startswith("data"):
            train_count = total
    train_count = train_count or total
    items = Split(images[:total], labels[:total], numbered(train_count, total))
    return Dataset(path, _classes(files[0].parent), items, train_count, skipped=skipped)


def _records(file: Path) -> np.ndarray:
    size = file.stat().st_size
    if size == 0 or size % RECORD.itemsize:
        raise InputError(f"{size:,} bytes is not a whole number of CIFAR-10 images")
    records = np.fromfile(file, RECORD)
    if records["label"].max() >= len(CLASSES):
        raise InputError("it has labels above 9, so it is not a CIFAR-10 batch")
    return records


def _classes(folder: Path) -> list[str]:
    meta = folder / "batches.meta.txt"
    names = meta.read_text("utf-8-sig", "replace").splitlines() if meta.is_file() else []
    names = [name.strip() for name in names if name.strip()]
    return names + list(CLASSES[len(names) :])
