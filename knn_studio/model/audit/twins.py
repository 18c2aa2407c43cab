"""Pairs of images that may be copies of each other, and how sure that is."""

from dataclasses import dataclass

import numpy as np

from knn_studio.model.audit.graph import Graph, link
from knn_studio.model.audit.signatures import aligned, compare, is_mirrored, unoriented
from knn_studio.model.parallel import blocks
from knn_studio.model.steps import Progress, Steps
from knn_studio.model.votes import UNLABELED

# Twins are well under half as far apart as look-alikes.
CUTOFF = 0.6
# Only equal files score 1.
_HIGHEST = 0.999
# Look-alikes for each image, and candidates from each further search.
_DEPTH, _FEW = 10, 3
# In a crowd of copies the look-alikes are copies too, so their distance has a floor: half of the
# dataset's median, and never under this.
_LEAST_USUAL = 0.15
# A ratio that two kinds of features agree on counts as this much smaller.
_AGREED = 0.8
_WORTH_ALIGNING = 0.95
_ROWS_PER_STEP = 10_000


@dataclass(frozen=True, eq=False)
class Pairs:
    """(p,) pairs of images, with their scores and the poses in which they match."""

    first: np.ndarray
    second: np.ndarray
    scores: np.ndarray
    poses: np.ndarray

    @classmethod
    def ranked(cls, parts: list["Pairs"]) -> "Pairs":
        """Several lists as one, best first. Of equals, the earlier comes first."""
        whole = cls(*map(np.concatenate, zip(*(vars(p).values() for p in parts), strict=True)))
        return whole[np.argsort(-whole.scores, kind="stable")]

    def __getitem__(self, chosen: np.ndarray) -> "Pairs":
        return Pairs(
            self.first[chosen], self.second[chosen], self.scores[chosen], self.poses[chosen]
        )


@dataclass(frozen=True, eq=False)
class Likeness:
    """Scores a pair by how much nearer its images are than their mere look-alikes: 1 - d / usual.

    `usual` has each image's distance from its last look-alike, or NaN if it was not searched.
    `opinion` has the neighbors under other features than pixels. They can only raise a score,
    since few features recognize a turned copy.
    """

    signed: np.ndarray
    usual: np.ndarray
    opinion: Graph | None

    def of(self, first: np.ndarray, second: np.ndarray) -> Pairs:
        distances, poses = compare(self.signed, first, second)
        a, b = self.usual[first], self.usual[second]
        usual = np.fmax((np.fmin(a, b) + np.fmax(a, b)) / 2, _LEAST_USUAL)
        moved, near = distances.copy(), (poses == 0) & (distances < _WORTH_ALIGNING * usual)
        moved[near] = aligned(self.signed, first[near], second[near])
        both = 1 - np.stack([distances, moved]) / usual
        if graph := self.opinion:
            theirs = np.maximum(_closeness(graph, first, second), _closeness(graph, second, first))
            both = np.maximum(both, 1 - _AGREED * (1 - (both + theirs) / 2))
        # Aligning finds recropped copies, but also makes plain shapes match. So it may only close
        # three quarters of a pair's gap to the cut-off.
        scores = np.maximum(both[0], np.minimum(both[1], CUTOFF - (CUTOFF - both[0]) / 4))
        return Pairs(first, second, np.minimum(scores, _HIGHEST), poses)


def _closeness(graph: Graph, first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """1 - d / usual for pairs whose second is among the first's look-alikes, and otherwise 0."""
    places = np.minimum(graph.places(first), len(graph.rows) - 1)
    hits = (graph.neighbors[places, :_DEPTH] == second[:, None]).nonzero()
    pairs, ranks = (each[graph.rows[places[hits[0]]] == first[hits[0]]] for each in hits)
    distances = graph.distances[places[pairs], :_DEPTH]
    ratios = distances[np.arange(len(pairs)), ranks] / np.maximum(
        distances.max(1, initial=0), 1e-30
    )
    closeness = np.zeros(len(first), np.float32)
    # Cosine distance grows with the square of the gap.
    closeness[pairs] = (1 - ratios ** (0.5 if graph.metric == "cosine" else 1)) * distances.any(1)
    return closeness


def find_twins(
    signed: np.ndarray, rows: np.ndarray, among: np.ndarray, train_count: int, opinion: Graph | None
) -> Steps[tuple[Likeness, Pairs]]:
    """Pair each of `rows` with its look-alikes in the mask `among`, upright and in any pose."""
    unposed = unoriented(signed)

    def search(rows: np.ndarray, among: np.ndarray) -> Steps[tuple[Graph, Graph]]:
        upright = yield from link("Finding copies", signed, "l2", rows, among, _DEPTH)
        return upright, (yield from link("Finding turned copies", unposed, "l2", rows, among, _FEW))

    upright, posed = yield from search(rows, among)
    usual = np.full(len(signed), np.nan, np.float32)
    if len(reach := upright.distances.max(axis=1, initial=0)):
        usual[rows] = np.maximum(reach, np.median(reach) / 2)
    likeness = Likeness(signed, usual, opinion)
    # A crowd of copies in the test split must not hide their twin in training.
    crowded = rows[(rows >= train_count) & (upright.neighbors >= train_count).all(axis=1)]
    across = yield from search(crowded, among & (np.arange(len(among)) < train_count))

    graphs = [upright, posed, *across, *([opinion] if opinion else [])]
    found = [likeness.of(rows[:0], rows[:0])]
    for graph in graphs:
        for part in blocks(len(graph.rows), _ROWS_PER_STEP):
            yield Progress("Comparing look-alikes", part.start, len(graph.rows))
            others = graph.neighbors[part, : _DEPTH if graph is upright else _FEW]
            found.append(likeness.of(np.repeat(graph.rows[part], others.shape[1]), others.ravel()))
    return likeness, Pairs.ranked(found)


def relation(keys: np.ndarray, poses: np.ndarray) -> str:
    """In a few words, how images with these keys and poses are copies of the first."""
    if (keys == keys[0]).all():
        return "exact copies"
    mirrored = is_mirrored(poses) != is_mirrored(poses[0])
    ways = {"mirrored": mirrored, "turned": ~mirrored & (poses != poses[0])}
    return " and ".join(way for way, which in ways.items() if which.any()) or "near copies"


def disagree(labels: np.ndarray) -> bool:
    return len(set(labels.tolist()) - {UNLABELED}) > 1
