"""What every dataset format is read into."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
from xxhash import xxh3_64_intdigest

from knn_studio.model.errors import InputError
from knn_studio.model.pixels import flatten
from knn_studio.storage.images import ImageError, Picture, read_fitted, read_preview


@dataclass(frozen=True)
class Skipped:
    """A file that was left out: its path inside the dataset, and why."""

    path: str
    reason: str


@dataclass(frozen=True)
class Numbered(Sequence[str]):
    """Names for images that have none, made on demand: the split and the index within it."""

    train_count: int
    items: range

    def __len__(self) -> int:
        return len(self.items)

    def __getitem__(self, index: Any) -> Any:
        if isinstance(index, slice):
            return replace(self, items=self.items[index])
        item = self.items[index]
        return f"train/{item}" if item < self.train_count else f"test/{item - self.train_count}"


@dataclass(frozen=True)
class Files(Sequence[Path]):
    """The paths `root / name`, made on demand. `lease` keeps unpacked files in the cache."""

    root: Path
    names: Sequence[str]
    lease: object = None

    def __len__(self) -> int:
        return len(self.names)

    def __getitem__(self, index: Any) -> Any:
        if isinstance(index, slice):
            return replace(self, names=self.names[index])
        return self.root / self.names[index]

    def __reduce__(self) -> tuple[type, tuple[Path, Sequence[str]]]:
        return Files, (self.root, self.names)  # A lease stays with its process.


@dataclass(frozen=True, eq=False)
class Split:
    """(n, h, w, c) uint8 images at the working size, (n,) labels with -1 for none, and names."""

    images: np.ndarray
    labels: np.ndarray
    names: Sequence[str]

    def __len__(self) -> int:
        return len(self.labels)

    def __getitem__(self, part: slice) -> "Split":
        return Split(self.images[part], self.labels[part], self.names[part])

    @property
    def vectors(self) -> np.ndarray:
        """The (n, d) pixel vectors, sharing the memory of `images`."""
        return flatten(self.images)


@dataclass(frozen=True, eq=False)
class Dataset:
    """An item is a position in `items`, where the training images come before the test images.

    `files` has each item's file if the images were read from one file each, and `sizes` their
    own (n, 2) heights and widths. Otherwise, if they were `resized`, `originals` has them at their
    own size. Items that the user has `excluded` keep their places, so that indices stay the same,
    but have no label.
    """

    path: Path
    classes: list[str]
    items: Split
    train_count: int
    files: Sequence[Path] = ()
    resized: bool = False
    skipped: Sequence[Skipped] = ()
    notes: Sequence[str] = ()
    originals: np.ndarray | None = None
    sizes: np.ndarray | None = None
    stored_keys: np.ndarray | None = None
    excluded: np.ndarray | None = None
    reviewed: frozenset[int] = frozenset()

    @cached_property
    def train(self) -> Split:
        return self.items[: self.train_count]

    @cached_property
    def test(self) -> Split | None:
        return self.items[self.train_count :] or None

    @cached_property
    def keys(self) -> np.ndarray:
        """(n,) uint64 hashes of each item's file, or of its own pixels if it has no file.

        They depend neither on the working size nor on where the dataset is. Copies share one.
        """
        if self.stored_keys is not None:
            return np.array(self.stored_keys)
        return np.array([xxh3_64_intdigest(row.tobytes()) for row in self.items.vectors], np.uint64)

    @cached_property
    def included(self) -> np.ndarray:
        """The (n,) mask of the items that the user has not excluded."""
        return np.ones(len(self.items), bool) if self.excluded is None else ~self.excluded

    def place(self, item: int) -> tuple[str, int]:
        """An item's split, and its index within that."""
        return ("train", item) if item < self.train_count else ("test", item - self.train_count)

    @property
    def name(self) -> str:
        return self.path.name or str(self.path)

    @property
    def shape(self) -> tuple[int, ...]:
        """The (h, w, c) of one image at the working size."""
        return self.items.images.shape[1:]

    @property
    def has_photos(self) -> bool:
        """Whether the images have files that differ in size from the working pixels."""
        return self.resized and bool(self.files)

    @property
    def held(self) -> np.ndarray:
        """The best (n, h, w, c) pixels that are at hand without reading a file."""
        return self.items.images if self.originals is None else self.originals

    @property
    def best(self) -> Sequence[Path] | np.ndarray:
        """Each item in all its detail, for a model that does its own resizing."""
        return self.files if self.has_photos else self.held

    def like_best(self, picture: Picture) -> Picture:
        """An outside image with no more detail than `best` has, so that a copy stays a copy."""
        return picture if self.has_photos else read_fitted(picture, self.held.shape[1:])

    def original(self, item: int) -> Path | np.ndarray:
        """An item as it came: its file, or else its pixels at their own size."""
        return self.files[item] if self.files else self.held[item]

    def class_name(self, label: int) -> str:
        return self.classes[label] if label >= 0 else "unlabeled"

    def preview(self, item: int, side: int) -> np.ndarray:
        """The best (h, w, c) picture of an item: from its file, while that is there to read."""
        if self.has_photos:
            with suppress(ImageError):
                return read_preview(self.files[item], side)
        return self.held[item]

    def vector(self, image: Picture) -> np.ndarray:
        """The (d,) pixel vector of an outside image, read just as the dataset's own files were."""
        return flatten(read_fitted(image, self.shape))

    def find(self, file: Path) -> int | None:
        """The item that was read from this very file, if there is one."""
        text, item, searched = self._file_names, 0, 0
        while (end := text.find(f"{file.name}\0", searched)) >= 0:
            item += text.count("\0", searched, end)
            if self.files[item].resolve() == file.resolve():
                return item
            item, searched = item + 1, end + len(file.name) + 1
        return None

    @cached_property
    def _file_names(self) -> str:
        """One text is searched a hundred times faster than a list."""
        return "\0".join([*self.items.names, ""]) if self.files else ""


def amended(dataset: Dataset, skipped: Sequence[Skipped], notes: Sequence[str] = ()) -> Dataset:
    """The dataset with more skipped files and notes, ahead of its own."""
    return replace(dataset, skipped=[*skipped, *dataset.skipped], notes=[*notes, *dataset.notes])


def nothing_readable(path: Path, skipped: Sequence[Skipped]) -> InputError:
    causes = [f" {file.path}: {file.reason}." for file in skipped[:1]]
    return InputError(f"No readable images in {path}." + "".join(causes))
