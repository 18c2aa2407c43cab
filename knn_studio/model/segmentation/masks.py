"""Join clusters into one object and tidy it."""

from collections.abc import Iterable

import numpy as np

from knn_studio.model.parallel import blocks


def object_mask(
    labels: np.ndarray,
    clusters: Iterable[int],
    fill_holes: bool = False,
    smallest: float = 0.0,
    *,
    convex: bool = False,
) -> np.ndarray:
    """The (h, w) union of `clusters`, tidied in the order below. It leaves out transparent pixels.

    `smallest` drops pieces under that fraction of the picture's area. `convex` fills each piece out
    to its convex hull, which takes in dents at the rim. `fill_holes` fills what is enclosed.
    Pixels that share a side are connected.
    """
    from scipy import ndimage

    mask = np.zeros(labels.shape, bool)
    for cluster in clusters:
        mask |= labels == cluster
    if smallest:
        pieces, count = ndimage.label(mask)
        # In blocks, since NumPy would widen all the piece numbers to 64 bits at once.
        flat = pieces.ravel()
        sizes = np.zeros(count + 1, int)
        for part in blocks(len(flat), 1 << 21):
            sizes += np.bincount(flat[part], minlength=count + 1)
        mask &= (sizes >= smallest * mask.size)[pieces]
    if convex:
        from knn_studio.model.segmentation.hulls import fill_hulls

        pieces, _ = ndimage.label(mask)
        fill_hulls(pieces, mask)
    if fill_holes:
        gaps, count = ndimage.label(~mask)
        enclosed = np.ones(count + 1, bool)
        enclosed[gaps[[0, -1]]] = enclosed[gaps[:, [0, -1]]] = False
        mask |= enclosed[gaps]
    return mask & (labels >= 0)
