"""A dataset with the user's edits, written out as a list or as a copy."""

import os
import re
import shutil
import unicodedata
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from knn_studio.model.errors import InputError
from knn_studio.model.steps import Progress, Steps
from knn_studio.model.votes import UNLABELED
from knn_studio.storage.cache import cache_folder
from knn_studio.storage.dataset import Dataset
from knn_studio.storage.images import to_png
from knn_studio.storage.writing import RESERVED, write_csv

HEADER = ("path", "label", "split")
LIST_NAME = "labels.csv"


def can_list(dataset: Dataset) -> bool:
    """Whether the images are the user's own files, to which a list can point."""
    return bool(dataset.files) and not dataset.files[0].is_relative_to(cache_folder())


def save_list(dataset: Dataset, path: Path) -> None:
    """A CSV list of the included images with their labels and splits, which opens as a dataset."""
    if not can_list(dataset):
        raise InputError("These images have no files of their own to list. Export a cleaned copy.")
    if path.exists() and path.samefile(dataset.path):
        raise InputError(
            f"{path} is the open dataset, which is never changed. Choose another name."
        )
    folder = Path(os.path.abspath(path.parent))  # noqa: PTH100  As the dataset's own path is made.

    def place(file: Path) -> str:
        return (file.relative_to(folder) if file.is_relative_to(folder) else file).as_posix()

    write_csv(
        path, HEADER, (_row(dataset, item, place(dataset.files[item])) for item in _kept(dataset))
    )


def save_copy(dataset: Dataset, folder: Path) -> Steps[Path]:
    """The included images in a new folder, as `split/class/name`, with a list of their labels.

    The folder appears only once it is whole.
    """
    if os.path.lexists(folder):
        raise InputError(f"{folder} exists already. Name a new folder.")
    if folder.resolve().is_relative_to(dataset.path.resolve()):
        raise InputError(f"{folder} is inside the dataset, which is never changed.")
    items, rows, taken = _kept(dataset), [], set[str]()
    homes = [_unique(safe_name(name), "", taken) for name in dataset.classes]
    with TemporaryDirectory(prefix=".", dir=folder.parent) as scratch:
        draft = Path(scratch, "copy")
        draft.mkdir()
        for done, item in enumerate(items):
            yield Progress("Copying images", done, len(items))
            (split, index), label = dataset.place(item), dataset.items.labels[item]
            file = dataset.files[item] if dataset.files else Path(f"{index:05}.png")
            home = f"{split}/" if label == UNLABELED else f"{split}/{homes[label]}/"
            name = _unique(home + safe_name(file.stem), re.sub(r"[^.\w]", "_", file.suffix), taken)
            (draft / home).mkdir(parents=True, exist_ok=True)
            if dataset.files:
                shutil.copyfile(file, draft / name)
            else:
                (draft / name).write_bytes(to_png(dataset.preview(item, 0)))
            rows.append(_row(dataset, item, name))
        write_csv(draft / LIST_NAME, HEADER, rows)
        draft.rename(folder)
    return folder


def safe_name(text: str) -> str:
    """Text as one visible file name that every system accepts."""
    name = re.sub(r'[\x00-\x1f<>:"/\\|?*\ud800-\udfff]', "_", text)
    name = re.sub(r"^[. ]|[. ]$", "_", name.encode()[:200].decode(errors="ignore"))
    return f"_{name}" if not name or name == "__MACOSX" or RESERVED.fullmatch(name) else name


def _unique(stem: str, suffix: str, taken: set[str]) -> str:
    """Some file systems take names that differ in case or in their accents' form as the same."""
    name, number = stem + suffix, len(taken)
    while (folded := unicodedata.normalize("NFC", name).casefold()) in taken:
        name, number = f"{stem}-{number}{suffix}", number + 1
    taken.add(folded)
    return name


def _kept(dataset: Dataset) -> list[int]:
    return np.flatnonzero(dataset.included).tolist()


def _row(dataset: Dataset, item: int, path: str) -> tuple[str, str, str]:
    label = dataset.items.labels[item]
    return path, "" if label == UNLABELED else dataset.classes[label], dataset.place(item)[0]
