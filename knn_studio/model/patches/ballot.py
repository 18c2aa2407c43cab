"""How windows vote: in which order, for how long, and who wins."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import lru_cache
from math import sqrt

import numpy as np

NOT_VISITED = -1
FIRST_BATCH = 32
GROWTH = 1.4
# Standard errors that a lead must reach: chance gives an even race such a lead once in 100.
SAFE_LEAD = 2.33
_PLASTIC = 1.324717957244746

Ask = Callable[[np.ndarray], np.ndarray]


@dataclass(frozen=True, eq=False)
class Ballot:
    """The votes on one picture.

    `labels` is (rows, columns), with -1 for windows not visited; `order` has the flat indices of
    the others as they were visited; `counts` is (classes,).
    """

    labels: np.ndarray
    order: np.ndarray
    counts: np.ndarray

    @property
    def winner(self) -> int:
        """The class with most votes; of equals, the one whose vote came first in `order`."""
        votes = self.labels.ravel()[self.order]
        return int(votes[self.counts[votes].argmax()])

    @property
    def tied(self) -> bool:
        return bool(np.count_nonzero(self.counts == self.counts.max()) > 1)

    @property
    def shares(self) -> np.ndarray:
        return self.counts / len(self.order)


@lru_cache(64)
def spread_order(rows: int, columns: int) -> np.ndarray:
    """A grid's flat indices from its middle on, ordered so that any first few cover it evenly.

    Cells are ranked by the R2 dither mask. Its steps are irrational, so unlike a coarse-to-fine
    grid it does not fall in step with stripes in the picture.
    """
    down, across = np.ogrid[:rows, :columns]
    ranks = ((across - columns // 2) / _PLASTIC + (down - rows // 2) / _PLASTIC**2) % 1
    order = ranks.argsort(axis=None, kind="stable")
    order.flags.writeable = False
    return order


def is_safe(counts: np.ndarray, total: int) -> bool:
    """Whether the leader of a sample of `total` votes is too far ahead to be there by chance.

    It is the sign test against the runner-up, corrected for sampling without replacement.
    """
    second, first = np.sort(counts)[-2:].tolist()
    unseen = 1 - int(counts.sum()) / total
    return first - second > SAFE_LEAD * sqrt((first + second) * unseen)


def hold_vote(ask: Ask, grid: tuple[int, int], classes: int, full: bool) -> Ballot:
    """Collect votes until the winner is safe, or all if `full`. `ask` maps places to classes."""
    order = spread_order(*grid)
    labels, counts = np.full(len(order), NOT_VISITED), np.zeros(classes, np.int64)
    seen, goal = 0, len(order) if full else FIRST_BATCH
    while True:
        places = order[seen:goal]
        labels[places] = votes = ask(places)
        counts += np.bincount(votes, minlength=classes)
        seen, goal = seen + len(places), int(goal * GROWTH)
        if seen == len(order) or is_safe(counts, len(order)):
            return Ballot(labels.reshape(grid), order[:seen], counts)
