"""Test images that have a twin among the training images."""

from dataclasses import replace

import numpy as np

from knn_studio.model.audit.copies import Copies
from knn_studio.model.audit.findings import Finding, Ranked
from knn_studio.model.audit.twins import CUTOFF, Pairs, disagree, relation


def crossing(pairs: Pairs, copies: Copies, tests: np.ndarray, train_count: int) -> Pairs:
    """The pairs that lead from the original of one of `tests` to a training image, best first.

    They start with each such original paired with itself, for its exact copies.
    """
    originals = np.unique(copies.original[tests])
    exact = originals[originals < train_count]
    selves = Pairs(exact, exact, np.ones(len(exact), np.float32), np.zeros(len(exact), np.int8))
    ways = [selves, pairs, replace(pairs, first=pairs.second, second=pairs.first)]
    return Pairs.ranked([w[np.isin(w.first, originals) & (w.second < train_count)] for w in ways])


def rank_leaks(
    pairs: Pairs, copies: Copies, tests: np.ndarray, training: np.ndarray, labels: np.ndarray
) -> Ranked:
    """Each of `tests` with its best twin in the mask `training`, from the `crossing` pairs."""
    twins = copies.stand_ins(training)
    pairs = pairs[twins[pairs.second] >= 0]
    originals, firsts = np.unique(pairs.first, return_index=True)
    tests = tests[np.isin(copies.original[tests], originals)]
    best = pairs[firsts[np.searchsorted(originals, copies.original[tests])]]

    def describe(row: int) -> Finding:
        items = np.array([tests[row], twins[best.second[row]]])
        reason = relation(copies.original[items], np.array([0, best.poses[row]]))
        score = float(best.scores[row])
        return Finding(tuple(items.tolist()), score, reason, conflict=disagree(labels[items]))

    return Ranked(best.scores, CUTOFF, describe)
