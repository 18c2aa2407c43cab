"""What a segmentation hands back. Distances are measured in the space that was clustered."""

from dataclasses import dataclass

import numpy as np

from knn_studio.model.segmentation.recipe import Recipe


@dataclass(frozen=True, eq=False)
class Clustering:
    """Clusters by share, largest first: `recipe.k` of them, or one per color if that is fewer."""

    recipe: Recipe
    centers: np.ndarray  # (k, 3), or (k, 5) with the scaled row and column
    colors: np.ndarray  # (k, 3) sRGB from 0 to 255
    shares: np.ndarray  # (k,) fractions of the opaque pixels
    inertia: float  # Sum of squared distances from each pixel to its center
    within: float  # Mean distance from a pixel to its center
    between: float  # Mean distance between two centers
    background: int  # The cluster that holds most of the border
    history: tuple[np.ndarray, ...]  # The winning run's centers, from its start to `centers`


@dataclass(frozen=True, eq=False)
class Segmentation:
    """A clustering with every pixel labeled. The figures are those of `Clustering`."""

    labels: np.ndarray  # (h, w) int8, -1 where transparent
    centers: np.ndarray  # (k, 3) in RGB or Lab
    colors: np.ndarray
    shares: np.ndarray
    inertia: float
    within: float
    between: float
    background: int


@dataclass(frozen=True, eq=False)
class Curve:
    """The figures of `Clustering` against k, in rising order of k."""

    ks: np.ndarray
    inertia: np.ndarray
    within: np.ndarray
    between: np.ndarray

    @property
    def suggested(self) -> int:
        """The elbow: the k whose root of inertia lies farthest below the line between the ends."""
        spread = np.sqrt(self.inertia)
        if spread[-1] == 0:
            return int(self.ks[spread.argmin()])
        line = np.interp(self.ks, self.ks[[0, -1]], spread[[0, -1]])
        return int(self.ks[np.argmax(line - spread)])


def hex_code(color: np.ndarray) -> str:
    """An sRGB color from 0 to 255 as `#rrggbb`."""
    return "#" + np.rint(color).astype(np.uint8).tobytes().hex()
