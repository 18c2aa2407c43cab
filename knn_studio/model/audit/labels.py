"""Images whose neighbors vote for another class."""

import numpy as np

from knn_studio.model.audit.findings import WITNESSES, Finding, Ranked
from knn_studio.model.votes import UNLABELED

CUTOFF = 0.9


def rank_labels(items: np.ndarray, neighbors: np.ndarray, labels: np.ndarray) -> Ranked:
    """Score (m,) labeled `items` by their (m, k) `neighbors`. A neighbor of -1 has no vote."""
    given, theirs = labels[items], np.append(labels, UNLABELED)[neighbors]
    weights = (theirs != UNLABELED) / np.arange(2, 2 + theirs.shape[1])
    total = np.maximum(weights.sum(axis=1), 1e-9)
    votes = np.zeros((len(items), labels.max(initial=0) + 2))
    np.add.at(votes, (np.arange(len(items))[:, None], theirs), weights)
    own = votes[np.arange(len(items)), given]
    votes[np.arange(len(items)), given] = 0
    suggested, rival = votes.argmax(axis=1), votes.max(axis=1)
    scores = np.where(rival > 0, (rival - own) / total, np.nan)

    def describe(row: int) -> Finding:
        backers = neighbors[row, theirs[row] == suggested[row]].tolist()
        reason = f"{len(backers)} of {np.count_nonzero(weights[row])} neighbors"
        shown = (int(items[row]), *backers[:WITNESSES])
        return Finding(shown, float(scores[row]), reason, int(suggested[row]))

    return Ranked(scores, CUTOFF, describe)
