"""Gradient descent, one batch at a time."""

from functools import reduce
from math import ceil, log2, prod

import numpy as np

from knn_studio.model.cnn.architecture import Architecture
from knn_studio.model.cnn.examples import mirror_is_alike, varied
from knn_studio.model.cnn.layers import Tensors, cross_entropy
from knn_studio.model.cnn.network import Network
from knn_studio.model.cnn.optimizers import Adam, Muon
from knn_studio.model.errors import InputError
from knn_studio.model.parallel import map_blocks, single_threaded_blas

WEIGHT_RATE, SHIFT_RATE, OUTPUT_RATE = 0.11, 0.02, 0.005
SMOOTHING = 0.1
MAX_BATCH = 256
# A batch is cut into shards, each normalized by itself, so that threads need not wait for each
# other. The cut does not depend on the number of cores, so neither does the result.
MAX_SHARD = 64
# Multiplications in one batch's forward pass. This keeps a pause prompt.
_BATCH_COST = 6_000_000_000
# Shifted images pay off only once the network has had time to learn the originals by heart.
_SHIFT_EPOCHS = 8


class Learner:
    """Trains a new `network` on the `items` among (n, h, w, c) images with (n,) labels."""

    def __init__(
        self,
        architecture: Architecture,
        images: np.ndarray,
        labels: np.ndarray,
        items: np.ndarray,
        epochs: int,
        seed: int,
    ) -> None:
        self._images, self._labels, self._items = images, labels, items
        self._rng = np.random.default_rng(seed)
        # Once glibc has freed a block this large, it keeps smaller ones for reuse. Otherwise every
        # batch gets fresh pages from the system, which takes a tenth of the time.
        np.empty(30 << 20, np.uint8)
        tensors = initial_tensors(architecture, self._rng)
        self.network = Network(architecture, tensors, mirror_is_alike(images, labels, items))
        wanted = min(len(items) ** 0.5 * 1.5, _BATCH_COST / architecture.cost, MAX_BATCH)
        self._batch = max(2 ** int(log2(wanted)), 16)
        self.done, self.total = 0, ceil(epochs * len(items) / self._batch)
        self._reach = ceil(min(architecture.shape[:2]) / 16) if epochs >= _SHIFT_EPOCHS else 0
        # Visits still to make, as epoch * len(items) + position in items.
        self._queue, self._epochs_queued = np.empty(0, np.intp), 0
        self._optimizers: dict[int, Muon | Adam] = {}
        for index, (layer, own) in enumerate(zip(architecture.layers, tensors, strict=True)):
            if layer.kind == "output":
                rate = OUTPUT_RATE * (128 / own["weight"].shape[1]) ** 0.5
                self._optimizers[index] = Adam(own["weight"], rate)
            elif layer.kind == "relu":
                self._optimizers[index] = Adam(own["shift"], SHIFT_RATE)
            elif own:
                rate = WEIGHT_RATE * (self._batch / 256) ** 0.5
                self._optimizers[index] = Muon(own["weight"], rate)

    def step(self) -> float:
        """Learn from the next batch, and return its mean loss."""
        images, targets = self._next_batch()
        with single_threaded_blas(), np.errstate(all="ignore"):
            shards = map_blocks(
                lambda part: gradients(self.network, images[part], targets[part]),
                self._batch,
                min(self._batch // 2, MAX_SHARD),
            )
            losses, slopes, moments = zip(*shards, strict=True)
            total = {n: reduce(np.add, [shard[n] for shard in slopes]) for n in self._optimizers}
            if not all(np.isfinite(each).all() for each in (losses, *total.values())):
                raise InputError("Training diverged: its numbers overflowed. Try another seed.")
            pace = self._pace()
            for index, optimizer in self._optimizers.items():
                optimizer.step(total[index], pace)
        self.done += 1
        for index in moments[0]:
            seen = np.mean([shard[index] for shard in moments], 0)
            for name, value in zip(("mean", "variance"), seen, strict=True):
                kept = self.network.tensors[index][name]
                kept += (value - kept) * max(1 / self.done, 0.05 + 0.4 * pace)
        return sum(losses) / self._batch

    def _pace(self) -> float:
        """The learning rate, as a share of its peak, falls to zero in a straight line."""
        return min((1 - self.done / self.total) / 0.8, 1)

    def _next_batch(self) -> tuple[np.ndarray, np.ndarray]:
        count = len(self._items)
        while len(self._queue) < self._batch:
            visits = self._epochs_queued * count + self._rng.permutation(count)
            self._queue = np.append(self._queue, visits)
            self._epochs_queued = self._epochs_queued + 1
        visits, self._queue = np.split(self._queue, [self._batch])
        epochs, positions = np.divmod(visits, count)
        items = self._items[positions]
        # Mirroring in every other epoch shows both views sooner than mirroring at random.
        mirrored = ((epochs + positions) % 2 == 1) & self.network.mirror
        classes = self.network.architecture.class_count
        targets = np.full((self._batch, classes), SMOOTHING / classes, np.float32)
        targets[np.arange(self._batch), self._labels[items]] += 1 - SMOOTHING
        return varied(self._images[items], mirrored, self._reach, self._rng), targets


def initial_tensors(architecture: Architecture, rng: np.random.Generator) -> list[Tensors]:
    """Random weights in rows of about length 1, under an output layer that favors no class."""

    def initial(name: str, shape: tuple[int, ...]) -> np.ndarray:
        if name == "weight":
            return rng.standard_normal(shape, np.float32) / prod(shape[1:]) ** 0.5
        return np.full(shape, name == "variance", np.float32)

    tensors = [{name: initial(name, own[name]) for name in own} for own in architecture.tensors]
    tensors[-1]["weight"] *= 0.1
    return tensors


def gradients(
    network: Network, images: np.ndarray, targets: np.ndarray
) -> tuple[float, dict[int, np.ndarray], dict[int, np.ndarray]]:
    """The summed loss, and by layer index its gradients and the normalized layers' moments."""
    slopes, moments = {}, {}
    with np.errstate(all="ignore"):  # The caller looks for overflow.
        passed = list(network.trace(images, training=True))
        loss, dy = cross_entropy(passed[-1][1], targets)
        while passed:
            index, _, memo = passed.pop()
            step = network.steps[index]
            if (slope := step.gradient(memo, dy)) is not None:
                slopes[index] = slope
            if network.layers[index].kind == "relu":
                moments[index] = memo.moments
            if passed:
                dy = step.backward(memo, dy)
    return loss, slopes, moments
