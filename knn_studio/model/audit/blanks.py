"""Images with next to nothing in them."""

import numpy as np

from knn_studio.model.audit.findings import Finding, Ranked

# A standard deviation of 2 levels in 255 is barely visible.
CUTOFF = 1 / (1 + 2)


def blankness(images: np.ndarray) -> np.ndarray:
    """(n,) 1 / (1 + s) for (n, h, w, c) images, where s is the largest deviation of a channel."""
    planes = np.moveaxis(images, -1, 1).reshape(len(images), images.shape[-1], -1)
    return 1 / (1 + planes.astype(np.float32).std(axis=2).max(axis=1))


def rank_blanks(scores: np.ndarray, suspects: np.ndarray) -> Ranked:
    def describe(item: int) -> Finding:
        score = float(scores[item])
        reason = "one color" if score == 1 else "almost blank" if score >= CUTOFF else "faint"
        return Finding((item,), score, reason)

    return Ranked(np.where(suspects, scores, np.nan), CUTOFF, describe)
