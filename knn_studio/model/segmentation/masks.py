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
    circle: bool = False,
) -> np.ndarray:
    """The (h, w) union of `clusters`, tidied in the order below. It leaves out transparent pixels.

    `smallest` drops pieces under that fraction of the picture's area. `circle` keeps only the disc
    that best fits the largest piece's rim. `convex` fills each piece out to its convex hull.
    `fill_holes` fills what is enclosed. Pixels that share a side are connected.
    """
    from scipy import ndimage

    mask = np.zeros(labels.shape, bool)
    for cluster in clusters:
        mask |= labels == cluster
    if smallest or circle:
        pieces, count = ndimage.label(mask)
        # In blocks, since NumPy would widen all the piece numbers to 64 bits at once.
        flat = pieces.ravel()
        sizes = np.zeros(count + 1, int)
        for part in blocks(len(flat), 1 << 21):
            sizes += np.bincount(flat[part], minlength=count + 1)
        mask &= (sizes >= smallest * mask.size)[pieces]
        if circle and mask.any():
            mask = _disc(pieces == 1 + sizes[1:].argmax())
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


def _disc(piece: np.ndarray) -> np.ndarray:
    """The least-squares circle through the corners of a piece's convex hull, filled.

    Where part of a ball is missing the hull has no corners, so the gap does not pull the circle in.
    """
    from scipy.spatial import ConvexHull

    rows = np.flatnonzero(piece.any(axis=1))
    left, right = piece.argmax(axis=1)[rows], piece.shape[1] - piece[:, ::-1].argmax(axis=1)[rows]
    # Pixels count as squares, so that even a line of them has a hull.
    rim = np.vstack([np.c_[y, x] for y in (rows, rows + 1) for x in (left, right)]) - 0.5
    corners = rim[ConvexHull(rim).vertices]
    terms = np.c_[2 * corners, np.ones(len(corners))]
    y, x, rest = np.linalg.lstsq(terms, (corners**2).sum(axis=1))[0]
    down, across = np.ogrid[: piece.shape[0], : piece.shape[1]]
    return (across - x) ** 2 <= rest + y * y + x * x - (down - y) ** 2
