"""Images whose neighbors vote for another class."""

import numpy as np

from knn_studio.model.audit.findings import WITNESSES, Finding, Ranked
from knn_studio.model.votes import UNLABELED

# No label is flagged by a smaller lead than this share of the vote.
_LEAST_LEAD = 1 / 3
_LEAST_VOTERS = 3
# The surest votes are this share of all. If more than _WORST_NOISE of them contradict their
# labels, the features are more likely at fault than the labels.
_SUREST = 1 / 4
_WORST_NOISE = 0.15


def rank_labels(items: np.ndarray, neighbors: np.ndarray, labels: np.ndarray) -> Ranked:
    """Score (m,) labeled `items` by how far another class leads their own, from -1 to 1.

    The (m, k) `neighbors` vote, nearest first, with weights 1/2, 1/3 and so on; -1 has no vote.
    A small class cannot fill k places, so its images hear no more voters than it has others.
    """
    given, theirs = labels[items], np.append(labels, UNLABELED).astype(np.int32)[neighbors]
    peers = np.bincount(labels + 1)[given + 1] - 1
    ranks = (theirs != UNLABELED).cumsum(axis=1, dtype=np.int8)
    heard = (theirs != UNLABELED) & (ranks <= np.maximum(peers, _LEAST_VOTERS)[:, None])
    weights = heard / (ranks + np.float32(1))
    agreeing = theirs == given[:, None]
    own, total = (weights * agreeing).sum(axis=1), weights.sum(axis=1)
    suggested, rival = _strongest(theirs, weights * ~agreeing)
    scores = np.clip((rival - own) / np.maximum(total, 1e-9), -1, 1)
    # A class of one has nobody to speak for it, and a voter or two prove little.
    judged = (peers > 0) & (heard.sum(axis=1) >= _LEAST_VOTERS)

    def describe(row: int) -> Finding:
        backers = neighbors[row, heard[row] & (theirs[row] == suggested[row])].tolist()
        reason = f"{len(backers)} of {heard[row].sum()} neighbors"
        shown = (int(items[row]), *backers[:WITNESSES])
        return Finding(shown, float(scores[row]), reason, int(suggested[row]))

    listed = np.where(judged & (rival > 0), scores, np.nan)
    return Ranked(listed, cutoff(scores[judged]), describe)


def _strongest(classes: np.ndarray, weights: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each row's class with the most weight, and that weight. Of equals, the nearest member's wins.

    Costs O(m k²), however many classes there are.
    """
    winners, best = np.full(len(classes), UNLABELED), np.zeros(len(classes), np.float32)
    classes, weights = classes.T.copy(), weights.T.copy()
    for rank, voters in enumerate(classes):
        votes = ((classes[rank:] == voters) * weights[rank:]).sum(axis=0)
        winners, best = np.where(votes > best, voters, winners), np.maximum(votes, best)
    return winners, best


def cutoff(scores: np.ndarray) -> float:
    """The lowest score down to which most contradicted labels are likely to be wrong.

    The surest votes are taken to be right, so their rate of contradiction is that of wrong labels.
    Less sure votes add their own mistakes, and are trusted until those are half as many.
    """
    if not len(scores):
        return np.inf
    order = np.argsort(-np.abs(scores))
    leads = np.abs(scores[order])
    rates = np.cumsum(scores[order] > 0) / np.arange(1, len(scores) + 1)
    # Equal leads stand or fall together.
    rates = rates[np.searchsorted(-leads, -leads, side="right") - 1]
    noise = rates[int(len(scores) * _SUREST)]
    # Votes that often err when unsure sometimes err when sure: by rule of thumb, this often.
    mistaken = (max(rates[-1] - noise, 0) / 2) ** 2
    if not 2 * mistaken <= noise <= _WORST_NOISE:
        return np.inf
    return max(float(leads[rates <= 1.5 * noise].min()), _LEAST_LEAD)
