"""Train a classifier on sliding windows, judge it by image, and let it vote on pictures."""

import os
import time
import zipfile
from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from knn_studio.model.errors import InputError
from knn_studio.model.parallel import blocks, map_blocks, worker_count
from knn_studio.model.patches import effort
from knn_studio.model.patches.ballot import Ballot
from knn_studio.model.patches.recipe import (
    DEFAULT_MEMORY,
    MAX_ASPECT,
    Recipe,
    Window,
    check_scale,
    rows_at,
)
from knn_studio.model.patches.sampling import hold_out, quotas
from knn_studio.model.patches.trained import BLOCK_VALUES, PatchModel, Scores, by_planes
from knn_studio.model.pixels import flatten
from knn_studio.model.steps import Progress, Steps, finish
from knn_studio.model.votes import UNLABELED, running_winners
from knn_studio.storage.dataset import Dataset
from knn_studio.storage.scaling import Picture, read_scaled
from knn_studio.storage.working_size import SMALL_SIDE

SUFFIX = ".patches"
PHOTO_SCALE = 128
LEAST_JUDGED = 30
STEP_SECONDS = 0.2
DECODE_SECONDS = 0.008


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
        is_one_array = isinstance(images, np.ndarray) and images.shape[2:] in ((), (1,), (3,))
        if is_one_array or isinstance(images, str | bytes | os.PathLike):
            raise InputError("Give a list of images, or an (m, h, w, c) array.")
        return (self.vote(self.picture(image), full) for image in images)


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
    if scale is None and dataset.resized and dataset.files:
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


def scaled_picture(dataset: Dataset, source: int | Picture, scale: int | None) -> np.ndarray:
    """The (h, w, c) image that the windows slide over, for an item or an outside image."""
    if not isinstance(source, int | np.integer):
        return read_scaled(source, dataset.shape, scale)
    if scale is None:
        return dataset.items.images[source]
    if dataset.resized and dataset.files:
        return read_scaled(dataset.files[source], dataset.shape, scale)
    images = dataset.items.images if dataset.originals is None else dataset.originals
    return read_scaled(images[source], dataset.shape, scale)


def estimate_seconds(dataset: Dataset, recipe: Recipe) -> float:
    """About how long `fit_patches` takes. A recipe that cannot work raises InputError."""
    taught, judged = _split(dataset, recipe)
    channels, windows = dataset.shape[2], _typical_windows(dataset, recipe)
    rows = min(recipe.most_rows(channels), len(taught) * windows)
    work = effort.seconds(
        recipe.kind,
        rows,
        recipe.window.values(channels),
        len(dataset.classes),
        len(judged) * windows,
    )
    reads_files = recipe.scale and dataset.resized and dataset.files
    each = DECODE_SECONDS / worker_count() if reads_files else 2e-4
    return 1 + work + (min(len(taught), rows) + len(judged)) * each


def fit_patches(dataset: Dataset, recipe: Recipe) -> Steps[TrainedPatches]:
    """Train, then judge on the labeled test images, or else on training images held out."""
    start = time.perf_counter()
    taught, judged = _split(dataset, recipe)
    yield Progress("Collecting windows")
    from knn_studio.model.patches.learning import learn

    table, labels = yield from _collect(dataset, recipe, taught)
    voter = yield from learn(recipe, table, labels, dataset.shape[2])
    model = TrainedPatches(
        list(dataset.classes), recipe, dataset.shape, voter, len(table), 0, Scores(0, 0, 0, 0)
    )
    by_window, by_image = yield from _judge(model, dataset, judged)
    knn = yield from _whole_image_knn(dataset, taught, judged)
    scores = Scores(by_window, by_image, knn, len(judged))
    return replace(model, scores=scores, seconds=time.perf_counter() - start)


def train_patches(
    dataset: Dataset,
    window: Window | tuple[int, int, int, int] | None = None,
    classifier: Any = "forest",
    *,
    scale: int | None = None,
    memory: int = DEFAULT_MEMORY,
    seed: int = 0,
) -> TrainedPatches:
    """Train a patch classifier. `window` is (width, height, stride_x, stride_y).

    `classifier` is "forest", "xgboost", "knn" or a scikit-learn classifier, of which a copy is
    fitted. `memory` is in bytes. What is left out comes from `default_recipe`.
    """
    if not (window is None or isinstance(window, Window)):
        if np.shape(window) != (4,):
            raise InputError("A window is (width, height, stride_x, stride_y).")
        window = Window(*window)
    usual = default_recipe(dataset, scale)
    recipe = Recipe(window or usual.window, classifier, usual.scale, memory, seed)
    return finish(fit_patches(dataset, recipe))


def _split(dataset: Dataset, recipe: Recipe) -> tuple[np.ndarray, np.ndarray]:
    """The items to learn from, and the items to judge by."""
    recipe.check(dataset.shape)
    labels, random = dataset.items.labels, np.random.default_rng(recipe.seed)
    labeled = np.flatnonzero(labels != UNLABELED)
    taught, judged = labeled[labeled < dataset.train_count], labeled[labeled >= dataset.train_count]
    if (classes := len(np.unique(labels[taught]))) < 2:
        raise InputError("Training needs labeled images of two classes or more: a folder for each.")
    if (rows := recipe.most_rows(dataset.shape[2])) < classes:
        raise InputError(f"The memory budget holds {rows} windows, too few for {classes} classes.")
    if not len(judged):
        held = hold_out(labels[taught], random)
        taught, judged = taught[~held], taught[held]
    if not len(judged):
        raise InputError("No image is left to validate on. Add a second image to a class.")
    most = effort.JUDGED_WINDOWS[recipe.kind] // _typical_windows(dataset, recipe)
    return taught, np.sort(random.permutation(judged)[: max(most, LEAST_JUDGED)])


def _typical_windows(dataset: Dataset, recipe: Recipe) -> int:
    """The windows in one picture, taking photos to be 4:3."""
    shape = dataset.shape
    if recipe.scale:
        shape = recipe.scale, recipe.scale * 4 // 3 if dataset.resized else recipe.scale
    rows, columns = recipe.window.positions(shape)
    return rows * columns


def _collect(
    dataset: Dataset, recipe: Recipe, items: np.ndarray
) -> Steps[tuple[np.ndarray, np.ndarray]]:
    """Prepared rows from random places, equally many from each image, and their classes."""
    from knn_studio.model.patches.learning import prepare

    channels, labels = dataset.shape[2], dataset.items.labels[items].astype(np.int64)
    values = recipe.window.values(channels)
    shares = quotas(labels, recipe.most_rows(channels), np.random.default_rng(recipe.seed))
    items, labels, shares = items[shares > 0], labels[shares > 0], shares[shares > 0]
    longest = (recipe.scale * MAX_ASPECT,) * 2 if recipe.scale else dataset.shape
    shares = shares.clip(max=np.prod(recipe.window.positions(longest)))
    starts, counts = shares.cumsum() - shares, np.zeros_like(shares)
    sample = prepare(recipe, np.zeros((1, values), np.uint8), channels)
    try:
        table = np.empty((shares.sum(), sample.shape[1]), sample.dtype)
    except MemoryError as error:
        raise InputError("Not enough memory for so many windows. Lower the budget.") from error

    def fill(image: int) -> None:
        windows = recipe.window.over(by_planes(scaled_picture(dataset, items[image], recipe.scale)))
        total = windows.shape[0] * windows.shape[1]
        places = np.random.default_rng([recipe.seed, image]).permutation(total)[: shares[image]]
        counts[image], own = len(places), table[starts[image] :][: len(places)]
        for part in blocks(len(places), BLOCK_VALUES // values):
            own[part] = prepare(recipe, rows_at(windows, places[part]), channels)

    yield from _each("Collecting windows", fill, len(items), threads=recipe.scale is not None)
    # Close the gaps left by pictures with fewer windows than their share, without a second table.
    for start, end, count in zip(starts, counts.cumsum(), counts, strict=True):
        table[end - count : end] = table[start : start + count]
    return table[: counts.sum()], labels.repeat(counts)


def _judge(
    model: TrainedPatches, dataset: Dataset, items: np.ndarray
) -> Steps[tuple[float, float]]:
    """The accuracy per window, and per image by the full vote."""
    tallies = np.zeros((len(items), 3), np.int64)

    def picture(image: int) -> np.ndarray:
        return scaled_picture(dataset, items[image], model.recipe.scale)

    def note(image: int, ballot: Ballot) -> None:
        label = dataset.items.labels[items[image]]
        tallies[image] = ballot.counts[label], len(ballot.order), ballot.winner == label

    def vote(image: int) -> None:
        note(image, model.vote(picture(image), full=True))

    if model.recipe.kind in ("forest", "xgboost"):
        yield from _each("Validating", vote, len(items), threads=True)
    else:  # The search has threads of its own, and a user's classifier may not be safe to share.
        for image in range(len(items)):
            progress = Progress("Validating", image, len(items))
            note(image, (yield from model.vote_in_steps(picture(image), progress)))
    right, windows, won = tallies.sum(axis=0).tolist()
    return right / windows, won / len(items)


def _whole_image_knn(dataset: Dataset, taught: np.ndarray, judged: np.ndarray) -> Steps[float]:
    task = "Comparing with k-NN"
    yield Progress(task, 0, len(judged))
    from knn_studio.model.search import NeighborIndex

    index, labels = NeighborIndex(dataset.train.vectors), dataset.items.labels
    among, k = np.isin(np.arange(len(index)), taught), min(effort.NEIGHBORS, len(taught))
    right = 0
    for part in blocks(len(judged), 256):
        yield Progress(task, part.start, len(judged))
        distances, rows = index.search(flatten(dataset.items.images[judged[part]]), k, among=among)
        winners, _ = running_winners(labels[rows], distances, "equal")
        right += int((winners[:, -1] == labels[judged[part]]).sum())
    return right / len(judged)


def _each(task: str, work: Callable[[int], None], count: int, threads: bool) -> Steps[None]:
    """Call `work` on each of `range(count)`, with progress several times a second."""
    waiting, done = iter(range(count)), 0

    def run(_: slice) -> int:
        due, finished = time.monotonic() + STEP_SECONDS, 0
        while time.monotonic() < due and (number := next(waiting, None)) is not None:
            work(number)
            finished += 1
        return finished

    while done < count:
        yield Progress(task, done, count)
        done += sum(map_blocks(run, worker_count() if threads else 1, 1))
