"""Train a convolutional network on a dataset, keep it, and predict with it."""

import os
from collections.abc import Callable, Iterable, Sequence
from copy import deepcopy
from dataclasses import dataclass, replace
from functools import cached_property, partial
from math import ceil, inf
from pathlib import Path
from time import perf_counter
from typing import TYPE_CHECKING

import numpy as np

from knn_studio.model.cnn.architecture import Architecture
from knn_studio.model.cnn.recipe import Recipe
from knn_studio.model.errors import InputError
from knn_studio.model.parallel import worker_count
from knn_studio.model.sampling import hold_out
from knn_studio.model.steps import Progress, Steps, finish
from knn_studio.model.votes import UNLABELED
from knn_studio.storage.dataset import Dataset
from knn_studio.storage.images import Picture, read_fitted, several
from knn_studio.storage.networks import SavedNetwork, read_network, write_network

if TYPE_CHECKING:
    from knn_studio.model.cnn.learner import Learner
    from knn_studio.model.cnn.network import Network

Curve = tuple[np.ndarray, np.ndarray]

HELD_OUT, MOST_HELD_OUT = 0.15, 2000
_REPORT_SECONDS = 0.1
# Forward multiplications that one core gets through in training, with all that goes with them.
_COST_A_SECOND = 1.5e10
# Points on the validation curve, and the held-out images behind each but the last.
_CHECKS, _CHECK_IMAGES = 16, 500


@dataclass(frozen=True, eq=False)
class TrainedCNN(SavedNetwork):
    """A classifier. Images are files, their bytes, or uint8 arrays of any size, gray or RGB."""

    @cached_property
    def network(self) -> "Network":
        from knn_studio.model.cnn.network import Network  # Loads Numba.

        return Network(self.architecture, self.tensors, self.mirror)

    def pixels(self, image: Picture) -> np.ndarray:
        """An image as the network takes it: (h, w, c) uint8 at `shape`."""
        return read_fitted(image, self.shape)

    def predict_proba(self, images: Iterable[Picture]) -> np.ndarray:
        """The (n, classes) probabilities of n images."""
        return self.network.probabilities(np.array(list(map(self.pixels, several(images)))))

    def predict(self, images: Iterable[Picture]) -> np.ndarray:
        """The (n,) labels, as indices into `classes`."""
        return self.predict_proba(images).argmax(1)

    def unseen(self, dataset: Dataset) -> np.ndarray | None:
        """The mask of a dataset's training images that were not trained on; None if none was."""
        seen = np.isin(dataset.keys[: dataset.train_count], self.trained_keys)
        return ~seen if seen.any() else None

    def save(self, path: str | os.PathLike[str]) -> None:
        write_network(Path(path), self)


def load_cnn(path: str | os.PathLike[str]) -> TrainedCNN:
    """Open a network that `TrainedCNN.save` wrote."""
    return TrainedCNN(**vars(read_network(Path(path))))


@dataclass(frozen=True, eq=False)
class Snapshot:
    """Training so far. A curve is epoch positions and values; `filters` is (n, 3, 3, c)."""

    losses: Curve
    validation: Curve
    filters: np.ndarray


class Training:
    """One network's training, which can pause. Use it from one thread at a time."""

    def __init__(self, dataset: Dataset, recipe: Recipe) -> None:
        labels = dataset.train.labels
        if len(np.unique(labels[labels != UNLABELED])) < 2:
            raise InputError("Training needs labeled images of two classes or more: a folder each.")
        self.dataset, self.epochs = dataset, recipe.epochs_for(int((labels != UNLABELED).sum()))
        self.recipe = replace(recipe, epochs=self.epochs)
        self.architecture = Architecture(
            dataset.shape, recipe.widths, recipe.dense, len(dataset.classes)
        )
        self._trained, self._held = hold_out(
            labels, dataset.keys[: len(labels)], HELD_OUT, MOST_HELD_OUT, recipe.seed
        )
        if not len(self._held):
            raise InputError("Training needs a class with two different images, to hold one out.")
        self._losses: list[float] = []
        self._accuracies: dict[int, float] = {}  # By the number of batches done.
        self._seconds = 0.0

    @cached_property
    def _learner(self) -> "Learner":
        from knn_studio.model.cnn.learner import Learner  # Loads Numba.

        train, seed = self.dataset.train, self.recipe.seed
        return Learner(
            self.architecture, train.images, train.labels, self._trained, self.epochs, seed
        )

    def run(self) -> Steps[None]:
        """Train on from where it is. Closing this pauses, and a pause never changes the result."""
        yield Progress("Preparing the network")
        start = perf_counter()
        for progress in self._run():
            self._seconds += perf_counter() - start
            yield progress
            start = perf_counter()

    def finish(self) -> Steps[TrainedCNN]:
        """The network as it is now, measured on the held-out images and on the test images."""
        network, held = self._learner.network, self._held
        tested = np.flatnonzero(self.dataset.items.labels != UNLABELED)
        tested = tested[tested >= self.dataset.train_count]
        validation, test = self._accuracies.get(self._learner.total), None
        if validation is None:
            validation = yield from self._accuracy(
                held, partial(Progress, "Validating", total=len(held))
            )
        if len(tested):
            test = yield from self._accuracy(
                tested, partial(Progress, "Testing", total=len(tested))
            )
        return TrainedCNN(
            self.dataset.shape,
            list(self.dataset.classes),
            self.recipe,
            network.mirror,
            deepcopy(network.tensors),
            np.unique(self.dataset.keys[self._trained]),
            validation,
            test,
            self._seconds,
        )

    def complete(self) -> Steps[TrainedCNN]:
        """`run` to the end, then `finish`."""
        yield from self.run()
        return (yield from self.finish())

    def _run(self) -> Steps[None]:
        learner, reported = self._learner, -inf
        checks = {ceil(learner.total * n / _CHECKS) for n in range(1, _CHECKS + 1)}
        while learner.total not in self._accuracies:
            if learner.done in checks and learner.done not in self._accuracies:
                # The last point is measured in full, so the curve ends at the model's figure.
                quick = learner.done < learner.total
                items = self._held[: _CHECK_IMAGES if quick else None]
                self._accuracies[learner.done] = yield from self._accuracy(
                    items, lambda _: self._progress(), quick
                )
            else:
                self._losses.append(learner.step())
            if perf_counter() - reported > _REPORT_SECONDS:
                yield self._progress()
                reported = perf_counter()
        yield self._progress()

    def _accuracy(
        self, items: np.ndarray, progress: Callable[[int], Progress], quick: bool = False
    ) -> Steps[float]:
        network, known, right = self._learner.network, self.dataset.items, 0
        for wave in network.waves(len(items)):
            if wave.start:
                yield progress(wave.start)
            found = network.probabilities(known.images[items[wave]], quick)
            right += int((found.argmax(1) == known.labels[items[wave]]).sum())
        return right / len(items)

    def _progress(self) -> Progress:
        learner = self._learner
        per_batch = self.epochs / learner.total
        snapshot = Snapshot(
            (np.arange(1, learner.done + 1) * per_batch, np.array(self._losses)),
            (np.array([*self._accuracies]) * per_batch, np.array([*self._accuracies.values()])),
            learner.network.filters,
        )
        return Progress("Training", learner.done, learner.total, snapshot)


def train_cnn(
    dataset: Dataset,
    *,
    widths: Sequence[int] = Recipe.widths,
    dense: Sequence[int] = Recipe.dense,
    epochs: int | None = None,
    seed: int = 0,
) -> TrainedCNN:
    """Train on a dataset's labeled training images, less those held out for validation.

    `widths` has the filters in each block of convolution and pooling, and `dense` the units in each
    hidden layer after them. By default, smaller datasets get more epochs.
    """
    return finish(Training(dataset, Recipe(tuple(widths), tuple(dense), epochs, seed)).complete())


def estimate_seconds(dataset: Dataset, recipe: Recipe) -> float:
    """Roughly how long training takes on a laptop with this many cores, or why it cannot start."""
    training = Training(dataset, recipe)
    visits = training.epochs * int((dataset.train.labels != UNLABELED).sum())
    cores = min(worker_count(), 4)  # A batch has no more shards.
    return 1 + visits * training.architecture.cost / _COST_A_SECOND / cores
