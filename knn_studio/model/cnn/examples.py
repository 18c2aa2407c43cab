"""How the images that a network learns from are varied."""

import numpy as np

from knn_studio.model.sampling import by_class
from knn_studio.model.windows import slide


def mirror_is_alike(images: np.ndarray, labels: np.ndarray, items: np.ndarray) -> bool:
    """Whether mirror images of the `items` would pass for members of their classes.

    If so, an image is nearer to its nearest classmate than its mirror image is only half of the
    time. For digits, letters or arrows it nearly always is. One such class rules mirroring out.
    """
    stride = max(images.shape[1] // 32, 1)
    groups = by_class(items, labels)
    counts = []
    for members in groups:
        sample = images[members[:: len(members) // 150 + 1], ::stride].astype(np.float32) - 128
        rows = sample.reshape(len(sample), -1)
        nearest = []
        for view in (rows, sample[:, :, ::-1].reshape(rows.shape)):
            # Squared distances, less the image's own squared length, which mirroring keeps.
            distances = np.square(rows).sum(1) - 2 * view @ rows.T
            np.fill_diagonal(distances, np.inf)
            nearest.append(distances.min(1))
        counts.append([(nearest[0] < nearest[1]).sum(), (nearest[0] > nearest[1]).sum()])
    worse, better = np.array([*counts, np.sum(counts, 0)]).T
    clear = worse - better > 3 * np.sqrt(worse + better)
    return not (clear & (worse > 3 * better)).any()


def varied(
    images: np.ndarray, mirrored: np.ndarray, reach: int, rng: np.random.Generator
) -> np.ndarray:
    """(n, h, w, c) images, `mirrored` where that mask says, and moved by up to `reach` pixels."""
    images = np.where(mirrored[:, None, None, None], images[:, :, ::-1], images)
    if not reach:
        return images
    padded = np.pad(images, ((0, 0), (reach, reach), (reach, reach), (0, 0)), "edge")
    tops, lefts = rng.integers(0, 2 * reach + 1, (2, len(images)))
    return slide(padded, (images.shape[1], images.shape[2]), (1, 1))[
        np.arange(len(images)), tops, lefts
    ]
