"""A classifier of sliding windows, and the pictures and windows that suit a dataset."""

import os
import zipfile
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from knn_studio.model.patches.ballot import Ballot
from knn_studio.model.patches.recipe import (
    MAX_ASPECT,
    Recipe,
    Window,
    check_scale,
)
from knn_studio.model.patches.trained import PatchModel
from knn_studio.storage.dataset import Dataset
from knn_studio.storage.images import Picture, several
from knn_studio.storage.scaling import read_scaled
from knn_studio.storage.working_size import SMALL_SIDE

SUFFIX = ".patches"
PHOTO_SCALE = 128


@dataclass(frozen=True, eq=False)
class TrainedPatches(PatchModel):
    """A patch classifier that takes files, bytes or arrays of any size."""

    def picture(self, source: Picture) -> np.ndarray:
        """The (h, w, c) image that the windows slide over, made as the training images were."""
        return read_scaled(source, self.shape, self.recipe.scale)

    def predict(self, images: Iterable[Picture], full: bool = False) -> np.ndarray:
        """(m,) positions in `classes`. Without `full`, voting stops once a winner is safe."""
        return np.array([ballot.winner for ballot in self.ballots(images, full)], np.int64)

    def predict_proba(self, images: Iterable[Picture], full: bool = False) -> np.ndarray:
        """(m, classes) shares of the votes that were cast."""
        shares = [ballot.shares for ballot in self.ballots(images, full)]
        return np.reshape(shares, (-1, len(self.classes)))

    def save(self, path: str | os.PathLike[str]) -> None:
        from knn_studio.storage import patch_file

        patch_file.write(self, Path(path))

    def ballots(self, images: Iterable[Picture], full: bool = False) -> Iterable[Ballot]:
        """The vote on each image, held as it is asked for."""
        return (self.vote(self.picture(image), full) for image in several(images))


def is_patch_model(path: Path) -> bool:
    """Whether a file is meant as a patch model: by its suffix, or by being a zip."""
    return path.suffix == SUFFIX or (path.is_file() and zipfile.is_zipfile(path))


def load_patches(path: str | os.PathLike[str]) -> TrainedPatches:
    """Open a model that `TrainedPatches.save` wrote."""
    from knn_studio.storage import patch_file

    return TrainedPatches(**vars(patch_file.read(Path(path))))


def default_recipe(dataset: Dataset, scale: int | None = None) -> Recipe:
    """A few large windows for small images, and many small ones for photos.

    Without a `scale`, up to three small files are read, so that small images are not enlarged.
    """
    check_scale(scale)
    if scale is None and dataset.has_photos:
        scale = max(_useful_scale(dataset, len(dataset.items) * n // 3) for n in range(3))
    height, width = (scale, scale) if scale else dataset.shape[:2]
    if (side := min(height, width)) > SMALL_SIDE:
        size, stride = min(side // 4, 64), round(side / 64)
        return Recipe(Window(size, size, stride, stride), scale=scale)
    strides = max(1, round(width / 16)), max(1, round(height / 16))
    return Recipe(Window(width - width // 4, height - height // 4, *strides), scale=scale)


def _useful_scale(dataset: Dataset, item: int) -> int:
    """An item's shorter side, up to the scale for photos. A large file is taken for a photo."""
    with suppress(OSError):
        if dataset.files[item].stat().st_size < 3 * PHOTO_SCALE**2:
            return min(PHOTO_SCALE, *dataset.preview(item, PHOTO_SCALE * MAX_ASPECT).shape[:2])
    return PHOTO_SCALE


def scaled_picture(
    dataset: Dataset, source: int | np.integer | Picture, scale: int | None
) -> np.ndarray:
    """The (h, w, c) image that the windows slide over, for an item or an outside image."""
    if not isinstance(source, int | np.integer):
        return read_scaled(source, dataset.shape, scale)
    if scale is None:
        return dataset.items.images[source]
    return read_scaled(dataset.best[int(source)], dataset.shape, scale)
