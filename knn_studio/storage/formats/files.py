"""Datasets with one file for each image."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from knn_studio.model.steps import Steps
from knn_studio.model.votes import UNLABELED
from knn_studio.storage.cache import entry_folder
from knn_studio.storage.dataset import Dataset, Files, Split
from knn_studio.storage.decoding import decode_files
from knn_studio.storage.formats import layout
from knn_studio.storage.formats.class_names import IMAGENETTE


def read(
    path: Path, root: Path, names: Sequence[str], places: Sequence[layout.Place], size: int | None
) -> Steps[Dataset]:
    """The dataset at `path`, whose files are `root / name`. Unreadable ones are listed."""
    held, notes = layout.held_out(set(places))
    is_test = np.array([place.split in held for place in places], bool)
    order = np.argsort(is_test, kind="stable")
    entry = entry_folder("images", str(path), size)
    ordered = [names[file] for file in order.tolist()]
    stored, readable, skipped = yield from decode_files(entry, root, ordered, size)
    order = order[readable]
    names = [ordered[file] for file in readable]
    given = [places[file].label for file in order.tolist()]
    classes = sorted(filter(None, set(given)), key=_numbers_in_order)
    numbers = {None: UNLABELED} | {name: number for number, name in enumerate(classes)}
    if set(classes) == IMAGENETTE.keys():
        classes = [IMAGENETTE[name] for name in classes]
    return Dataset(
        path,
        classes,
        Split(stored.images, np.array([numbers[label] for label in given], np.int64), names),
        train_count=int(np.count_nonzero(~is_test[order])) or len(names),
        files=Files(root, names),
        resized=bool((stored.records["native"][:, :2] != stored.shape[:2]).any()),
        skipped=skipped,
        notes=notes,
        sizes=stored.records["native"][:, :2],
        stored_keys=stored.records["key"],
    )


def _numbers_in_order(name: str) -> str:
    return name.zfill(20) if name.isdecimal() else name
