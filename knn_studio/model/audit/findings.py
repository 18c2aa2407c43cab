"""What an audit finds, and the ranked lists that hold it."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np

from knn_studio.model.votes import UNLABELED

Kind = Literal["duplicates", "leaks", "labels", "outliers", "blanks"]
TITLES: dict[Kind, str] = {
    "duplicates": "Duplicates",
    "leaks": "Leaks",
    "labels": "Likely wrong labels",
    "outliers": "Outliers",
    "blanks": "Blank images",
}
# The most neighbors that are given as evidence.
WITNESSES = 6


@dataclass(frozen=True)
class Finding:
    """`items` has the suspect, then its evidence. A higher `score` is more suspect.

    `suggested` is a label or -1, and `conflict` says that copies have different labels.
    """

    items: tuple[int, ...]
    score: float
    reason: str
    suggested: int = UNLABELED
    conflict: bool = False


class Ranked(Sequence[Finding]):
    """Findings, most suspect first, made on demand. The first `flagged` pass the default cut-off.

    Candidate i has `scores[i]`, or NaN to be left out, and is `describe(i)`. Of equals, the
    earlier one comes first.
    """

    def __init__(
        self, scores: np.ndarray, cutoff: float, describe: Callable[[int], Finding]
    ) -> None:
        listed = np.flatnonzero(~np.isnan(scores))
        self._order = listed[np.argsort(-scores[listed], kind="stable")]
        self._describe = describe
        self.scores, self.cutoff = scores[self._order], cutoff
        self.flagged = self.reaching(cutoff)

    def reaching(self, score: float) -> int:
        """How many findings have at least this score."""
        return int(np.count_nonzero(self.scores >= score))

    def __len__(self) -> int:
        return len(self._order)

    def __getitem__(self, rank: Any) -> Any:
        if isinstance(rank, slice):
            return [self._describe(each) for each in self._order[rank].tolist()]
        return self._describe(int(self._order[rank]))
