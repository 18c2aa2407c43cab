"""How neighbors vote. Labels and distances always come nearest first."""

from dataclasses import dataclass
from typing import Literal, get_args

import numpy as np
from numpy.typing import ArrayLike

from knn_studio.model.errors import InputError

Weighting = Literal["equal", "distance"]
WEIGHTINGS: tuple[Weighting, ...] = get_args(Weighting)
UNLABELED = -1


@dataclass(frozen=True)
class Tally:
    """The classes among the voters, winner first, with their head counts and shares of the vote."""

    labels: tuple[int, ...]
    counts: tuple[int, ...]
    shares: tuple[float, ...]

    def __len__(self) -> int:
        return len(self.labels)

    @property
    def winner(self) -> int:
        """The winning class, or -1 if nobody voted."""
        return self.labels[0] if self.labels else UNLABELED

    @property
    def tied(self) -> bool:
        """Whether the winner won only by having the nearest member."""
        return len(self.shares) > 1 and self.shares[0] == self.shares[1]


def check_weighting(weighting: str) -> None:
    if weighting not in WEIGHTINGS:
        raise InputError(f"Votes are 'equal' or 'distance', not {weighting!r}.")


def vote_weights(distances: np.ndarray, weighting: Weighting) -> np.ndarray:
    """Each neighbor's say, along the last axis: 1, or 1/d. Neighbors at distance 0 vote alone."""
    check_weighting(weighting)
    if weighting == "equal":
        return np.ones(distances.shape)
    exact = distances == 0
    return np.where(exact[..., :1], exact, 1 / np.where(exact, 1, distances))


def running_votes(
    labels: np.ndarray, distances: np.ndarray, weighting: Weighting
) -> tuple[np.ndarray, np.ndarray]:
    """The (c,) classes in order of their nearest member, and their (k, c) votes as k grows."""
    classes = np.array(list(dict.fromkeys(labels.tolist())), dtype=labels.dtype)
    ballots = (labels[:, None] == classes) * vote_weights(distances, weighting)[:, None]
    return classes, ballots.cumsum(axis=0)


def running_winners(
    labels: np.ndarray, distances: np.ndarray, weighting: Weighting
) -> tuple[np.ndarray, np.ndarray]:
    """For (m, k) labeled neighbors, the winner and its share of the vote at every k: two (m, k).

    A neighbor can only make its own class the leader, so one pass serves all k.
    """
    count, depth = labels.shape
    weights, rows = vote_weights(distances, weighting), np.arange(count)
    scores = np.zeros((count, labels.max(initial=0) + 1))
    nearest = np.full(scores.shape, depth)  # The rank of each class's nearest member.
    winners, leads = np.empty_like(labels), np.empty(labels.shape)
    leader = labels[:, 0]
    for rank, voter in enumerate(labels.T):
        scores[rows, voter] += weights[:, rank]
        nearest[rows, voter] = np.minimum(nearest[rows, voter], rank)
        score, lead = scores[rows, voter], scores[rows, leader]
        nearer = nearest[rows, voter] < nearest[rows, leader]
        leader = np.where((score > lead) | ((score == lead) & nearer), voter, leader)
        winners[:, rank], leads[:, rank] = leader, np.maximum(score, lead)
    return winners, leads / weights.cumsum(axis=1)


def tally(labels: ArrayLike, distances: ArrayLike, weighting: Weighting = "equal") -> Tally:
    """Count the votes of (k,) neighbors. Among tied classes the nearest member's class wins.

    Unlabeled neighbors (-1) do not vote.
    """
    labels, distances = np.asarray(labels), np.asarray(distances, dtype=float)
    if labels.ndim != 1 or labels.shape != distances.shape:
        raise InputError("A tally needs one label and one distance for each neighbor.")
    if not (np.diff(distances, prepend=0) >= 0).all():
        raise InputError("Distances must be 0 or more, nearest first.")
    voters = labels != UNLABELED
    if not voters.any():
        return Tally((), (), ())
    classes, votes = running_votes(labels[voters], distances[voters], weighting)
    order = np.argsort(-votes[-1], kind="stable")
    counts = (labels[:, None] == classes[order]).sum(axis=0)
    shares = votes[-1, order] / votes[-1].sum()
    return Tally(tuple(classes[order].tolist()), tuple(counts.tolist()), tuple(shares.tolist()))
