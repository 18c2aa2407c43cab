"""Exact copies are searched once, and count once as evidence."""

import numpy as np


class Copies:
    """Images with equal (n,) `keys`. `original` has, for each image, the first with its key."""

    def __init__(self, keys: np.ndarray) -> None:
        _, first, inverse = np.unique(keys, return_index=True, return_inverse=True)
        self.original = first[inverse]
        self.distinct = self.original == np.arange(len(keys))

    def stand_ins(self, allowed: np.ndarray) -> np.ndarray:
        """(n,) for each original its first copy in the mask `allowed`, and otherwise -1."""
        count, items = len(allowed), np.flatnonzero(allowed)
        first = np.full(count, count)
        np.minimum.at(first, self.original[items], items)
        return np.where(first < count, first, -1)
