"""Decision trees as plain arrays, whichever library grew them.

The arrays outlive library versions and can be checked before use, and asking them about a few rows
takes microseconds.
"""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numba import njit


@dataclass(frozen=True, eq=False)
class Trees:
    """Trees over uint8 rows, whose leaves add scores to classes.

    `splits` is (n, 4) int32: column, threshold, the link for values up to the threshold, and the
    link for larger ones. A link is a split's index, or `~i` for row i of `leaves`, which is
    (leaves, width) uint8 or float32. `roots` is (trees, 2) int32: a link, and the first of the
    `width` classes that this tree scores.
    """

    splits: np.ndarray
    leaves: np.ndarray
    roots: np.ndarray

    def predict(self, rows: np.ndarray) -> np.ndarray:
        """The (m,) classes with the highest sums. Earlier trees settle ties."""
        scores = np.zeros((len(rows), self.roots[:, 1].max() + self.leaves.shape[1]))
        _score(np.require(rows, np.uint8, ["C", "W"]), self.splits, self.leaves, self.roots, scores)
        return scores.argmax(axis=1)

    def check(self, columns: int, classes: int) -> None:
        """Raise ValueError unless every walk ends and stays in bounds, which `predict` assumes."""
        splits, leaves, roots = self.splits, self.leaves, self.roots
        if not (
            (splits.dtype, splits.shape[1:]) == (np.int32, (4,))
            and (roots.dtype, roots.shape[1:]) == (np.int32, (2,))
            and leaves.dtype in (np.uint8, np.float32)
            and leaves.ndim == 2
            and leaves.size
            and np.isfinite(leaves).all()
        ):
            raise ValueError("the trees' arrays are of the wrong kind")
        # With one link to each node, no walk from a root can come round to a node again.
        links = np.sort(np.concatenate([roots[:, 0], splits[:, 2:].ravel()]))
        if not (len(roots) and np.array_equal(links, np.arange(-len(leaves), len(splits)))):
            raise ValueError("the trees' branches do not join up")
        if not ((splits[:, 0] >= 0) & (splits[:, 0] < columns)).all():
            raise ValueError("a tree reads outside the window")
        if not ((roots[:, 1] >= 0) & (roots[:, 1] <= classes - leaves.shape[1])).all():
            raise ValueError("a tree votes for an unknown class")


def join(parts: Sequence[Trees]) -> Trees:
    splits, roots, split_count, leaf_count = [], [], 0, 0
    for part in parts:
        splits.append(part.splits.copy())
        roots.append(part.roots.copy())
        for links in (splits[-1][:, 2:], roots[-1][:, :1]):
            links += np.where(links < 0, -leaf_count, split_count)
        split_count, leaf_count = split_count + len(part.splits), leaf_count + len(part.leaves)
    leaves = np.concatenate([part.leaves for part in parts])
    return Trees(np.concatenate(splits), leaves, np.concatenate(roots))


def from_sklearn(tree: Any, labels: np.ndarray, classes: int) -> Trees:
    """A fitted `tree_`, whose outputs stand for `labels`. Leaves hold each class's share."""
    scores = np.zeros((tree.node_count, classes), np.float32)
    scores[:, labels] = tree.value[:, 0]
    limits = np.floor(tree.threshold)
    return _tree(tree.feature, limits, tree.children_left, tree.children_right, scores, 0)


def from_xgboost(document: bytes) -> Trees:
    """A multi-class model in XGBoost's JSON format, with one base score for all classes."""
    model = json.loads(document)["learner"]["gradient_booster"]["model"]
    parts = []
    for tree, label in zip(model["trees"], model["tree_info"], strict=True):
        # The one list holds a split's bound, which is exclusive, or a leaf's score.
        values = np.array(tree["split_conditions"], np.float32)
        columns, left, right = (
            np.array(tree[key], np.int32)
            for key in ("split_indices", "left_children", "right_children")
        )
        parts.append(_tree(columns, np.ceil(values) - 1, left, right, values[:, None], label))
    return join(parts)


def _tree(
    columns: np.ndarray,
    limits: np.ndarray,
    left: np.ndarray,
    right: np.ndarray,
    scores: np.ndarray,
    first_class: int,
) -> Trees:
    """One tree from arrays with an entry for each node, where a leaf's children are -1."""
    forks = left >= 0
    links = np.where(forks, forks.cumsum() - 1, -(~forks).cumsum())
    table = np.column_stack([columns, limits.clip(-1, 255), links[left], links[right]])
    root = np.array([[links[0], first_class]], np.int32)
    return Trees(table[forks].astype(np.int32), scores[~forks], root)


@njit(cache=True, nogil=True)
def _score(
    rows: np.ndarray, splits: np.ndarray, leaves: np.ndarray, roots: np.ndarray, scores: np.ndarray
) -> None:
    links, walking = np.empty(len(roots), np.int32), np.empty(len(roots), np.uint32)
    for row in range(len(rows)):
        count = 0
        for tree in range(len(roots)):
            links[tree], walking[count] = roots[tree, 0], tree
            count += links[tree] >= 0
        # All trees descend in step, so that their waits for memory overlap.
        while count:
            before, count = count, 0
            for slot in range(before):
                walker = walking[slot]
                node = np.uint32(links[walker])
                larger = rows[row, np.uint32(splits[node, 0])] > splits[node, 1]
                link = splits[node, np.uint32(2 + larger)]
                links[walker], walking[np.uint32(count)] = link, walker
                count += link >= 0
        for tree in range(len(roots)):
            # The slight slope settles ties by the order of the trees, not that of the classes.
            weight = 1 - 1e-9 * tree
            leaf = np.uint32(~links[tree])
            first = np.uint32(roots[tree, 1])
            for label in range(np.uint32(leaves.shape[1])):
                scores[row, np.uint32(first + label)] += weight * leaves[leaf, label]
