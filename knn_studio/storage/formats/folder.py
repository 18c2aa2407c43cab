"""A folder of image files."""

import os
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
from PIL import Image

from knn_studio.model.steps import Progress, Steps
from knn_studio.model.votes import UNLABELED
from knn_studio.storage.dataset import Dataset, Skipped, Split, blank_images
from knn_studio.storage.formats import layout
from knn_studio.storage.images import SUFFIXES, ImageError, as_array, as_image, decode_for, fit

WORKING_SIDE = 32
# Images that all have one size keep it, if no side is longer than this.
SMALL_SIDE = 64
BATCH = 32


def read(root: Path) -> Steps[Dataset]:
    """Read every image under `root`. Files that cannot be read are skipped and listed."""
    skipped: list[Skipped] = []
    found: list[str] = []
    for name in _walk(root, "", frozenset(), skipped):
        found.append(name)
        if len(found) % 1000 == 0:
            yield Progress(f"Found {len(found):,} images")
    pixels: dict[str, np.ndarray] = {}
    sizes = set()
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        for start in range(0, len(found), BATCH):
            yield Progress("Reading images", start, len(found))
            batch = found[start : start + BATCH]
            for name, result in zip(
                batch, pool.map(_small, (root / n for n in batch)), strict=True
            ):
                if isinstance(result, ImageError):
                    skipped.append(Skipped(name, result.reason))
                else:
                    pixels[name] = result[0]
                    sizes.add(result[1])
    resized = len(sizes) != 1 or max(*sizes.pop()) > SMALL_SIDE
    return _assemble(root, pixels, resized, skipped)


def _walk(
    folder: Path, prefix: str, ancestors: frozenset[Path], skipped: list[Skipped]
) -> Iterator[str]:
    """The names of the image files below a folder, in order. Links are followed, but not back."""
    if (real := folder.resolve()) in ancestors:
        return
    try:
        entries = sorted(os.scandir(folder), key=lambda entry: entry.name)
    except OSError as error:
        skipped.append(Skipped(prefix or ".", str(error.strerror)))
        return
    for entry in entries:
        name = prefix + entry.name
        if entry.name.startswith(".") or entry.name == "__MACOSX":
            continue
        if entry.is_symlink() and not os.path.exists(entry):  # noqa: PTH110
            skipped.append(Skipped(name, "a link that leads nowhere"))
        elif entry.is_dir():
            yield from _walk(Path(entry), name + "/", ancestors | {real}, skipped)
        elif Path(entry).suffix.lower() in SUFFIXES:
            yield name


def _small(file: Path) -> tuple[np.ndarray, tuple[int, int]] | ImageError:
    """An image and its size. It is shrunk at once unless the dataset might keep that size."""
    try:
        image = decode_for(file, WORKING_SIDE)
    except ImageError as error:
        return error
    if max(image.size) <= SMALL_SIDE:
        return as_array(image), image.size
    return fit(image, (WORKING_SIDE, WORKING_SIDE, Image.getmodebands(image.mode))), image.size


def _assemble(
    root: Path, pixels: dict[str, np.ndarray], resized: bool, skipped: list[Skipped]
) -> Dataset:
    places = dict(zip(pixels, layout.places(list(pixels)), strict=True))
    test_folders, notes = layout.held_out(list(places.values()))
    names = sorted(pixels, key=lambda name: places[name].folder in test_folders)
    classes = sorted({place.label for place in places.values() if place.label})
    numbers = {None: UNLABELED} | {name: number for number, name in enumerate(classes)}
    size = (WORKING_SIDE, WORKING_SIDE) if resized else pixels[names[0]].shape[:2]
    shape = (*size, max((image.shape[2] for image in pixels.values()), default=3))
    images = blank_images(len(names), shape)
    for item, name in enumerate(names):
        image = pixels.pop(name)
        images[item] = image if image.shape == shape else fit(as_image(image), shape)
    labels = np.array([numbers[places[name].label] for name in names], np.int64)
    train_count = sum(place.folder not in test_folders for place in places.values())
    files = [root / name for name in names]
    return Dataset(
        root, classes, Split(images, labels, names), train_count, files, resized, skipped, notes
    )
