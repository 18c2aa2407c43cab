"""Join clusters into one object and tidy it."""

from collections.abc import Iterable

import numpy as np


def object_mask(
    labels: np.ndarray, clusters: Iterable[int], fill_holes: bool = False, smallest: float = 0.0
) -> np.ndarray:
    """The (h, w) union of `clusters`, less specks under the fraction `smallest` of the picture."""
    from scipy import ndimage

    mask = np.isin(labels, list(clusters))
    if smallest:
        pieces, _ = ndimage.label(mask)
        mask &= (np.bincount(pieces.ravel()) >= smallest * mask.size)[pieces]
    if fill_holes:
        mask = ndimage.binary_fill_holes(mask)
    return mask & (labels >= 0)
