"""Train a classifier on sliding windows, and judge it by image."""

import time
from collections.abc import Callable
from dataclasses import replace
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
    rows_at,
)
from knn_studio.model.patches.trained import BLOCK_VALUES, Scores, by_planes
from knn_studio.model.pixels import flatten
from knn_studio.model.sampling import hold_out, quotas
from knn_studio.model.steps import Progress, Steps, finish
from knn_studio.model.votes import UNLABELED, running_winners
from knn_studio.storage.dataset import Dataset
from knn_studio.workflows.patches import TrainedPatches, default_recipe, scaled_picture

HELD_OUT, MOST_HELD_OUT = 0.2, 5000
LEAST_JUDGED = 30
STEP_SECONDS = 0.2
DECODE_SECONDS = 0.008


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
    reads_files = recipe.scale and dataset.has_photos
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
        keys = dataset.keys[: dataset.train_count]
        taught, judged = hold_out(dataset.train.labels, keys, HELD_OUT, MOST_HELD_OUT, recipe.seed)
    if not len(judged):
        raise InputError(
            "No image is left to validate on. Add a second, different image to a class."
        )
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
    shares = quotas(labels, recipe.most_rows(channels), recipe.seed)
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
