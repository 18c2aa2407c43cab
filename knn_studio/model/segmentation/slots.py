"""Keep clusters recognizable while k moves."""

import numpy as np
from numpy.typing import ArrayLike


def steady_slots(
    previous_colors: ArrayLike, previous_slots: ArrayLike, colors: ArrayLike
) -> np.ndarray:
    """A distinct small number for each of (k, 3) `colors`.

    The most alike pairs of an old and a new color go first, and the new one inherits the slot.
    Colors left over take the lowest free slots.
    """
    old, new = (np.asarray(each, float).reshape(-1, 3) for each in (previous_colors, colors))
    gaps = np.linalg.norm(new[:, None] - old, axis=2)
    slots = np.full(len(new), -1)
    for _ in range(min(gaps.shape)):
        heir, giver = np.unravel_index(gaps.argmin(), gaps.shape)
        slots[heir] = np.asarray(previous_slots)[giver]
        gaps[heir] = gaps[:, giver] = np.inf
    unmatched = slots < 0
    slots[unmatched] = np.setdiff1d(np.arange(len(new)), slots)[: unmatched.sum()]
    return slots
