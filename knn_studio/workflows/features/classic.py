"""Features that need no network. They are computed faster than a cache could be checked."""

from abc import abstractmethod

import numpy as np

from knn_studio.model.features.drawing import color_tiles, edge_strokes
from knn_studio.model.features.histogram import histogram
from knn_studio.model.parallel import blocks, map_blocks, worker_count
from knn_studio.model.steps import Progress, Steps
from knn_studio.storage.dataset import Dataset
from knn_studio.storage.images import Picture, read_fitted
from knn_studio.storage.spool import Spool
from knn_studio.workflows.features.base import Embedding, Features, Plan

BLOCK_BYTES = 1 << 21
BYTES_A_SECOND = 3e8


class _Classic(Features):
    @abstractmethod
    def describe(self, images: np.ndarray) -> np.ndarray:
        """(n, h, w, c) uint8 images as (n, d) float32 vectors."""

    def plan(self, dataset: Dataset) -> Plan:
        return Plan(images=len(dataset.items), seconds=dataset.items.images.size / BYTES_A_SECOND)

    def embed(self, dataset: Dataset) -> Steps[Embedding]:
        def encode(picture: Picture) -> np.ndarray:
            return self.describe(read_fitted(picture, dataset.shape)[None])[0]

        images, task = dataset.items.images, f"Computing {self.title}"
        count, size = len(images), max(BLOCK_BYTES // max(images[0].size, 1024), 1)
        yield Progress(task, 0, count)
        with Spool(count, self.describe(images[:1]).shape[1]) as spool:
            for block in blocks(count, 2 * size * worker_count()):
                for vectors in self._in_parallel(images[block], size):
                    spool.append(vectors)
                yield Progress(task, block.stop, count)
            return Embedding(self, dataset, spool.array(), encode, computed=count)

    def _in_parallel(self, images: np.ndarray, size: int) -> list[np.ndarray]:
        return map_blocks(lambda part: self.describe(images[part]), len(images), size)


class ColorFeatures(_Classic):
    name, title, metric = "histogram", "Color histogram", "l1"
    explanation = "How much of each color there is: alike means the same colors, anywhere."

    def describe(self, images: np.ndarray) -> np.ndarray:
        return histogram(images)

    def sees(self, picture: np.ndarray, pixels: np.ndarray) -> np.ndarray:
        return color_tiles(pixels)


class EdgeFeatures(_Classic):
    name, title, metric = "hog", "Edges (HOG)", "cosine"
    explanation = (
        "Which way the edges run in each part: alike means the same outline, in any color."
    )

    def describe(self, images: np.ndarray) -> np.ndarray:
        from knn_studio.model.features.hog import hog  # Loads Numba.

        return hog(images)

    def sees(self, picture: np.ndarray, pixels: np.ndarray) -> np.ndarray:
        from knn_studio.model.features.hog import edge_strengths

        return edge_strokes(pixels, edge_strengths(pixels[None])[0])


HISTOGRAM, HOG = ColorFeatures(), EdgeFeatures()
