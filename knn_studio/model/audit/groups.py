"""Duplicates in groups. Every member is a copy of the group's first, so groups cannot chain."""

from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from knn_studio.model.audit.copies import Copies
from knn_studio.model.audit.findings import Finding, Ranked
from knn_studio.model.audit.twins import CUTOFF, Likeness, Pairs, disagree, relation
from knn_studio.model.steps import Progress, Steps

# Pairs under the cut-off that are kept, for a reader who wants to look further.
_DOUBTFUL = 5000


@dataclass(frozen=True, eq=False)
class Groups:
    """For each of n images: its group's `leader`, and its score and pose against that."""

    leader: np.ndarray
    scores: np.ndarray
    poses: np.ndarray


def gather(
    pairs: Pairs, likeness: Likeness, copies: Copies, quality: Callable[[int], tuple[int, ...]]
) -> Steps[Groups]:
    """Let the images lead in order of `quality`, then of position, and claim their free copies.

    A group spreads along the sure pairs, but only through images that match the leader itself.
    Images that are left over pair off, best pair first. Costs O(p) comparisons.
    """
    count = len(copies.original)
    leader, scores, poses = np.arange(count), np.ones(count, np.float32), np.zeros(count, np.int8)
    free = np.ones(count, bool)

    def claim(found: Pairs) -> None:
        members = found.second
        leader[members], scores[members], poses[members] = found.first, found.scores, found.poses
        free[members] = free[found.first] = False

    def preference(item: int) -> tuple[int, ...]:
        return *(-mark for mark in quality(item)), item

    sure = pairs[pairs.scores >= CUTOFF]
    links = defaultdict(list)
    for a, b in zip(sure.first.tolist(), sure.second.tolist(), strict=True):
        links[a].append(b)
        links[b].append(a)
    for done, head in enumerate(sorted(links, key=preference)):
        if done % 500 == 0:
            yield Progress("Grouping copies", done, len(links))
        reached, seen = [head] if free[head] else [], {head}
        while fresh := {b for a in reached for b in links[a] if free[b]} - seen:
            seen |= fresh
            found = likeness.of(np.full(len(fresh), head), np.array(sorted(fresh)))
            claim(found := found[found.scores >= CUTOFF])
            reached = found.second.tolist()

    # A doubtful partner must not drag a group of exact copies under the cut-off.
    free[copies.original[~copies.distinct]] = False
    rest = pairs[free[pairs.first] & free[pairs.second]]
    couples: list[list[int]] = []
    for a, b in zip(rest.first[: 20 * _DOUBTFUL], rest.second, strict=False):
        if free[a] and free[b] and len(couples) < _DOUBTFUL:
            free[a] = free[b] = False
            couples.append(sorted((int(a), int(b)), key=preference))
    claim(likeness.of(*np.array(couples, int).reshape(-1, 2).T))
    return Groups(leader[copies.original], scores[copies.original], poses[copies.original])


def rank_groups(
    groups: Groups, copies: Copies, present: np.ndarray, suspects: np.ndarray, labels: np.ndarray
) -> Ranked:
    """The groups of `present` images that hold one of `suspects`, scored by their worst member."""
    sizes = np.bincount(groups.leader[present], minlength=len(present))
    sizes *= np.bincount(groups.leader[suspects], minlength=len(present)) > 0
    items = np.flatnonzero(present & (sizes[groups.leader] > 1))
    items = items[np.lexsort((-groups.scores[items], groups.leader[items]))]
    starts = np.flatnonzero(np.diff(groups.leader[items], prepend=-1))
    stops = starts + sizes[groups.leader[items[starts]]]
    keys = copies.original[items]
    exact = np.minimum.reduceat(keys, starts) == np.maximum.reduceat(keys, starts)
    scores = np.where(exact, 1, groups.scores[items[stops - 1]])

    def describe(row: int) -> Finding:
        members = items[starts[row] : stops[row]]
        reason = relation(copies.original[members], groups.poses[members])
        conflict = disagree(labels[members])
        return Finding(tuple(members.tolist()), float(scores[row]), reason, conflict=conflict)

    return Ranked(scores, CUTOFF, describe)
