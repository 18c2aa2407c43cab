"""What one search predicts for many images, at every k and under both weightings."""

from collections.abc import Callable
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from knn_studio.model.steps import Progress, Steps
from knn_studio.model.votes import UNLABELED, WEIGHTINGS, Weighting, running_winners
from knn_studio.workflows.query import Space

# Queries times training images in one step: about half a second, so that a run can be cancelled.
PAIRS_PER_STEP = 50_000_000


@dataclass(frozen=True, eq=False)
class Predictions:
    """For m images: their `items` and `given` labels, and for each weighting the (m, depth)
    `winners` and `shares` of the vote, and the (depth,) counts of `correct` predictions.

    `radii` are the (m,) distances to the last voters, and `labels` the training labels that voted.
    """

    items: np.ndarray
    given: np.ndarray
    winners: dict[Weighting, np.ndarray]
    shares: dict[Weighting, np.ndarray]
    correct: dict[Weighting, np.ndarray]
    radii: np.ndarray
    labels: np.ndarray

    def __len__(self) -> int:
        return len(self.items)

    @property
    def depth(self) -> int:
        return len(self.correct["equal"])

    def accuracy(self, weighting: Weighting) -> np.ndarray:
        return self.correct[weighting] / len(self)

    def at(self, k: int, weighting: Weighting) -> tuple[np.ndarray, np.ndarray]:
        """Each image's predicted class, and its share of the vote."""
        return self.winners[weighting][:, k - 1], self.shares[weighting][:, k - 1]


def predict(
    space: Space,
    task: str,
    items: np.ndarray,
    given: np.ndarray,
    depth: int,
    vectors: Callable[[np.ndarray], np.ndarray] | None = None,
    earlier: Predictions | None = None,
) -> Steps[Predictions]:
    """Let the labeled training images vote on `items`, in order. Progress has those done so far.

    Without `vectors` to fetch them, the items are the dataset's, and none is its own neighbor.
    With `earlier` predictions in the same space, only those that an edit can have changed are
    searched again.
    """
    dataset = space.dataset
    labels = dataset.train.labels
    voters, shape = labels != UNLABELED, (len(items), depth)
    kind = np.min_scalar_type(-len(dataset.classes) - 1)
    winners = {each: np.empty(shape, kind) for each in WEIGHTINGS}
    shares = {each: np.empty(shape, np.float32) for each in WEIGHTINGS}
    correct = {each: np.zeros(depth, np.int64) for each in WEIGHTINGS}
    radii, wanted = np.empty(len(items)), np.ones(len(items), bool)
    yield Progress(task, 0, len(items))
    if earlier and earlier.depth == depth:
        standing = yield from _standing(earlier, space)
        _, new, old = np.intersect1d(items, earlier.items[standing], return_indices=True)
        wanted[new], radii[new] = False, earlier.radii[old := standing[old]]
        for each in WEIGHTINGS:
            winners[each][new] = earlier.winners[each][old]
            shares[each][new] = earlier.shares[each][old]
    for part in _parts(wanted, min(PAIRS_PER_STEP // len(labels), 1024)):
        rows = part.start + np.flatnonzero(wanted[part])
        batch = items[rows]
        queries = vectors(batch) if vectors else space.embedding.vectors[batch]
        own = None if vectors else np.where(batch < len(labels), batch, -1)
        distances, nearest = space.index.search(queries, depth, exclude=own, among=voters)
        radii[rows] = distances[:, -1]
        for each in WEIGHTINGS:
            winners[each][rows], shares[each][rows] = running_winners(
                labels[nearest], distances, each
            )
            correct[each] += (winners[each][part] == given[part, None]).sum(axis=0)
        done = slice(part.stop)
        so_far = Predictions(
            items[done],
            given[done],
            {each: values[done] for each, values in winners.items()},
            {each: values[done] for each, values in shares.items()},
            {each: values.copy() for each, values in correct.items()},
            radii[done],
            labels,
        )
        yield Progress(task, part.stop, len(items), so_far)
    return so_far


def _standing(earlier: Predictions, space: Space) -> Steps[np.ndarray]:
    """The positions of the earlier predictions that no edited training image is near enough to."""
    from knn_studio.model.search.reach import within_reach  # Loads Numba.

    changed = np.flatnonzero(earlier.labels != space.dataset.train.labels)
    if len(changed) * earlier.depth > len(earlier.labels):  # So many reach nearly every image.
        return changed[:0]
    vectors, metric = space.embedding.vectors, space.metric
    reached = yield from within_reach(vectors, metric, earlier.items, earlier.radii, changed)
    return np.flatnonzero(~reached)


def _parts(wanted: np.ndarray, size: int) -> list[slice]:
    """The positions of a mask in consecutive slices, each with up to `size` that are wanted."""
    cuts = np.flatnonzero(wanted)[:: max(size, 1)].tolist()
    return [slice(*ends) for ends in pairwise([0, *cuts[1:], len(wanted)])]
