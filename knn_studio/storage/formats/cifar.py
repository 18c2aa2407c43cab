"""CIFAR-10 and CIFAR-100, as binary or pickled batches of 32x32 images in three planes."""

import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

import numpy as np

from knn_studio.model.errors import InputError
from knn_studio.storage.dataset import Skipped
from knn_studio.storage.formats.class_names import CIFAR_10
from knn_studio.storage.formats.packed import Block, Findings, check_shape
from knn_studio.storage.formats.plain_pickle import as_text, load_table

BATCH = re.compile(r"(data_batch_\d+|test_batch)(\.bin)?")
# CIFAR-100's names are too common to go by alone.
HUNDRED = re.compile(r"(train|test)(\.bin)?")
NAME_FILES = ("batches.meta.txt", "fine_label_names.txt", "batches.meta", "meta")
SUFFIXES = (".bin", ".pkl", ".pickle")
PIXELS = 3 * 32 * 32


def is_batch(file: Path) -> bool:
    if not HUNDRED.fullmatch(file.name):
        return bool(BATCH.fullmatch(file.name))
    with suppress(OSError):
        if file.suffix:
            size = file.stat().st_size
            return size > 0 and size % (PIXELS + 2) == 0
        with file.open("rb") as stream:
            return stream.read(1) == b"\x80"
    return False


def with_companions(batches: list[Path]) -> list[Path]:
    """The batches, and the files that name their classes."""
    return batches + [file for name in NAME_FILES if (file := batches[0].parent / name).is_file()]


def read(files: list[Path], findings: Findings) -> Iterator[Block]:
    """A damaged batch is skipped. A batch that is there in both forms counts once."""
    batches = {file.stem: file for file in sorted(files) if file.name not in NAME_FILES}
    class_count = 10
    for stem in sorted(batches, key=lambda stem: (stem.startswith("test"), len(stem), stem)):
        file = batches[stem]
        check_shape(file, (), file.stat().st_size)
        try:
            rows, labels, class_count = (_binary if file.suffix == ".bin" else _pickled)(file)
        except InputError as error:
            findings.skipped.append(Skipped(file.name, str(error)))
            continue
        images = rows.reshape(-1, 3, 32, 32).transpose(0, 2, 3, 1)
        yield Block(images, labels, stem.startswith("test"))
    names = _names([file for file in files if file.name in NAME_FILES], findings)
    findings.classes = names + list(CIFAR_10[len(names) :] if class_count == 10 else ())


def _binary(file: Path) -> tuple[np.ndarray, np.ndarray, int]:
    """A record is one label byte, or a coarse and a fine one, and then the pixels."""
    size = file.stat().st_size
    forms = [1] if BATCH.fullmatch(file.name) else [2] if HUNDRED.fullmatch(file.name) else [1, 2]
    start = next((start for start in forms if size and size % (start + PIXELS) == 0), None)
    if start is None:
        raise InputError(f"{size:,} bytes is not a whole number of CIFAR images")
    records = np.fromfile(file, np.uint8).reshape(-1, start + PIXELS)
    labels, class_count = records[:, start - 1], 10**start
    if labels.max() >= class_count:
        raise InputError(f"it has labels above {class_count - 1}, so it is not a CIFAR batch")
    return records[:, start:], labels, class_count


def _pickled(file: Path) -> tuple[np.ndarray, np.ndarray, int]:
    batch = load_table(file.read_bytes())
    rows, labels = batch.get("data"), batch.get("fine_labels", batch.get("labels"))
    if not isinstance(rows, np.ndarray) or rows.dtype != np.uint8 or rows.shape[1:] != (PIXELS,):
        raise InputError("the pickle holds no CIFAR images")
    if isinstance(labels, np.ndarray):
        labels = list(labels.ravel())
    if not (
        isinstance(labels, list)
        and 0 < len(rows) == len(labels)
        and all(isinstance(label, int | np.integer) and abs(int(label)) < 2**31 for label in labels)
    ):
        raise InputError("the pickle does not hold one label for each image")
    return rows, np.array(labels), 100 if "fine_labels" in batch or max(labels) > 9 else 10


def _names(files: list[Path], findings: Findings) -> list[str]:
    for file in files:
        try:
            if file.suffix == ".txt":
                names = file.read_text("utf-8-sig", "replace").splitlines()
            else:
                meta = load_table(file.read_bytes())
                given = meta.get("fine_label_names", meta.get("label_names"))
                names = [as_text(name) for name in given] if isinstance(given, list) else []
            return [name.strip() for name in names if name.strip()]
        except InputError as error:
            findings.skipped.append(Skipped(file.name, str(error)))
    return []
