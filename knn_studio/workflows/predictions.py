"""What one search predicts for many images, at every k and under both weightings."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from knn_studio.model.parallel import blocks
from knn_studio.model.steps import Progress, Steps
from knn_studio.model.votes import UNLABELED, WEIGHTINGS, Weighting, running_winners
from knn_studio.workflows.query import Space

# Queries times training images in one step: about half a second, so that a run can be cancelled.
PAIRS_PER_STEP = 50_000_000


@dataclass(frozen=True, eq=False)
class Predictions:
    """For m images: their `items` and `given` labels, and for each weighting the (m, depth)
    `winners` and `shares` of the vote, and the (depth,) counts of `correct` predictions.
    """

    items: np.ndarray
    given: np.ndarray
    winners: dict[Weighting, np.ndarray]
    shares: dict[Weighting, np.ndarray]
    correct: dict[Weighting, np.ndarray]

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
) -> Steps[Predictions]:
    """Let the labeled training images vote on `items`, in order. Progress has those done so far.

    Without `vectors` to fetch them, the items are the dataset's, and none is its own neighbor.
    """
    dataset = space.dataset
    labels = dataset.train.labels
    voters, shape = labels != UNLABELED, (len(items), depth)
    kind = np.min_scalar_type(-len(dataset.classes) - 1)
    winners = {each: np.empty(shape, kind) for each in WEIGHTINGS}
    shares = {each: np.empty(shape, np.float32) for each in WEIGHTINGS}
    correct = {each: np.zeros(depth, np.int64) for each in WEIGHTINGS}
    yield Progress(task, 0, len(items))
    for part in blocks(len(items), min(PAIRS_PER_STEP // len(labels), 1024)):
        batch = items[part]
        queries = vectors(batch) if vectors else space.embedding.vectors[batch]
        own = None if vectors else np.where(batch < len(labels), batch, -1)
        distances, nearest = space.index.search(queries, depth, exclude=own, among=voters)
        for each in WEIGHTINGS:
            winners[each][part], shares[each][part] = running_winners(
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
        )
        yield Progress(task, part.stop, len(items), so_far)
    return so_far
