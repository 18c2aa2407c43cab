"""Seeded choices of images: a sample to stand for all, and those to keep out of training."""

import numpy as np

from knn_studio.model.errors import whole_number
from knn_studio.model.votes import UNLABELED


def random_order(count: int, sample: int | None = None) -> np.ndarray:
    """`range(count)` shuffled, always alike, or the first `sample` of that."""
    most = None if sample is None else whole_number("The sample", sample, 1)
    return np.random.default_rng(0).permutation(count)[:most]


def hold_out(
    labels: np.ndarray, keys: np.ndarray, share: float, most: int, seed: int
) -> tuple[np.ndarray, np.ndarray]:
    """The indices of the labeled images to train on, and in random order of those to validate on.

    Each class gives the same `share`, or less to make about `most` in all, but at least one image
    and never its last. Images with equal keys are copies, and a copy of a validation image is not
    trained on.
    """
    rng = np.random.default_rng(seed)
    labeled = np.flatnonzero(labels != UNLABELED)
    distinct = rng.permutation(labeled[np.unique(keys[labeled], return_index=True)[1]])
    share = min(share, most / max(len(distinct), 1))
    held = np.zeros(len(labels), bool)
    for members in by_class(distinct, labels):
        held[members[: min(max(round(share * len(members)), 1), len(members) - 1)]] = True
    return labeled[~np.isin(keys[labeled], keys[held])], rng.permutation(np.flatnonzero(held))


def quotas(labels: np.ndarray, rows: int, seed: int) -> np.ndarray:
    """Share `rows` among (n,) images: equally to within one, the odd ones spread over classes."""
    shuffled = np.random.default_rng(seed).permutation(len(labels))
    in_order = np.concatenate(by_class(shuffled, labels))
    each, odd = divmod(rows, len(labels))
    shares = np.full(len(labels), each)
    shares[in_order[np.arange(odd) * len(labels) // max(odd, 1)]] += 1
    return shares


def by_class(items: np.ndarray, labels: np.ndarray) -> list[np.ndarray]:
    """The items of each class that has any, in their given order."""
    items = items[np.argsort(labels[items], kind="stable")]
    return np.split(items, np.flatnonzero(np.diff(labels[items])) + 1) if len(items) else []
