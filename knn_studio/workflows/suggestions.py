"""Classes for unlabeled images, from the few or many that have one."""

import numpy as np

from knn_studio.model.parallel import blocks
from knn_studio.model.steps import Progress, Steps
from knn_studio.model.votes import UNLABELED, running_winners, vote_weights
from knn_studio.workflows.audit import Finding
from knn_studio.workflows.query import Space

EVIDENCE = 6
# More come up as these are labeled.
AT_A_TIME = 2000


def suggest(space: Space) -> Steps[list[Finding]]:
    """Unlabeled images with their nearest labeled ones and a class, the surest first.

    No more neighbors vote than the smallest class has, so that one example is enough to win.
    """
    dataset = space.dataset
    labels, voters = dataset.train.labels, dataset.train.labels != UNLABELED
    open_items = np.flatnonzero((dataset.items.labels == UNLABELED) & dataset.included).tolist()
    items = [item for item in open_items if item not in dataset.reviewed][:AT_A_TIME]
    if not voters.any():
        return [Finding((item,), 0.0, reason="name its class with L") for item in items]
    depth = min(EVIDENCE, int(voters.sum()))
    k = min(depth, np.unique(labels[voters], return_counts=True)[1].min())
    found = []
    for part in blocks(len(items), 200):
        yield Progress("Suggesting classes", part.start, len(items))
        far, near = space.index.search(space.embedding.vectors[items[part]], depth, among=voters)
        winners = running_winners(labels[near], far, "distance")[0][:, k - 1]
        weights = vote_weights(far, "distance")
        shares = (weights * (labels[near] == winners[:, None])).sum(axis=1) / weights.sum(axis=1)
        columns = zip(items[part], near.tolist(), shares.tolist(), winners.tolist(), strict=True)
        found += [
            Finding((item, *others), share, f"{share:.0%} of the weight", label)
            for item, others, share, label in columns
        ]
    return sorted(found, key=lambda finding: -finding.score)
