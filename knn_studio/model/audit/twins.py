"""Pairs of images that may be copies of each other, and how sure that is."""

from dataclasses import dataclass

import numpy as np

from knn_studio.model.audit.graph import link
from knn_studio.model.audit.signatures import compare, is_mirrored, unoriented
from knn_studio.model.steps import Steps
from knn_studio.model.votes import UNLABELED

CUTOFF = 0.6
# Only equal files score 1.
_HIGHEST = 0.999
_DEPTH = 10
_LEAST_USUAL = 0.4


@dataclass(frozen=True, eq=False)
class Pairs:
    """(p,) pairs of images, best first, with their scores and the poses in which they match."""

    first: np.ndarray
    second: np.ndarray
    scores: np.ndarray
    poses: np.ndarray

    def __getitem__(self, chosen: np.ndarray) -> "Pairs":
        return Pairs(
            self.first[chosen], self.second[chosen], self.scores[chosen], self.poses[chosen]
        )


@dataclass(frozen=True, eq=False)
class Likeness:
    """Scores pairs against `usual`, each image's distance from mere look-alikes, or NaN."""

    signed: np.ndarray
    usual: np.ndarray

    def of(self, first: np.ndarray, second: np.ndarray) -> Pairs:
        distances, poses = compare(self.signed, first, second)
        a, b = self.usual[first], self.usual[second]
        usual = np.fmax((np.fmin(a, b) + np.fmax(a, b)) / 2, _LEAST_USUAL)
        return Pairs(first, second, np.minimum(1 - distances / usual, _HIGHEST), poses)


def find_twins(
    signed: np.ndarray, rows: np.ndarray, among: np.ndarray
) -> Steps[tuple[Likeness, Pairs]]:
    upright = yield from link("Finding copies", signed, "l2", rows, among, _DEPTH)
    posed = yield from link("Finding turned copies", unoriented(signed), "l2", rows, among, 3)
    usual = np.full(len(signed), np.nan, np.float32)
    usual[rows] = upright.distances.max(axis=1, initial=0)
    likeness = Likeness(signed, usual)
    others = np.hstack([upright.neighbors, posed.neighbors])
    pairs = likeness.of(np.repeat(rows, others.shape[1]), others.ravel())
    return likeness, pairs[np.argsort(-pairs.scores, kind="stable")]


def relation(keys: np.ndarray, poses: np.ndarray) -> str:
    """In a few words, how images with these keys and poses are copies of the first."""
    if (keys == keys[0]).all():
        return "exact copies"
    mirrored = is_mirrored(poses) != is_mirrored(poses[0])
    ways = {"mirrored": mirrored, "turned": ~mirrored & (poses != poses[0])}
    return " and ".join(way for way, which in ways.items() if which.any()) or "near copies"


def disagree(labels: np.ndarray) -> bool:
    return len(set(labels.tolist()) - {UNLABELED}) > 1
