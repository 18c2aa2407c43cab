"""Which images are held out, and how the training rows are shared among the others."""

import numpy as np

HELD_OUT = 0.2
MOST_HELD_OUT = 5000


def hold_out(labels: np.ndarray, random: np.random.Generator) -> np.ndarray:
    """An (n,) mask of a fifth of each class, or less of a large dataset. A lone image stays."""
    share, held = min(HELD_OUT, MOST_HELD_OUT / len(labels)), np.zeros(len(labels), bool)
    for label in np.unique(labels):
        members = random.permutation(np.flatnonzero(labels == label))
        held[members[1:][: max(1, round(share * len(members)))]] = True
    return held


def quotas(labels: np.ndarray, rows: int, random: np.random.Generator) -> np.ndarray:
    """Share `rows` among (n,) images: equally to within one, the odd ones spread over classes."""
    shuffled = random.permutation(len(labels))
    by_class = shuffled[labels[shuffled].argsort(kind="stable")]
    each, odd = divmod(rows, len(labels))
    shares = np.full(len(labels), each)
    shares[by_class[np.arange(odd) * len(labels) // max(odd, 1)]] += 1
    return shares
