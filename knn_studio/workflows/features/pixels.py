"""The pixels themselves."""

import numpy as np

from knn_studio.model.pixels import flatten
from knn_studio.model.steps import Steps
from knn_studio.storage.dataset import Dataset
from knn_studio.storage.images import Picture, read_fitted
from knn_studio.workflows.features.base import Embedding, Features


class PixelFeatures(Features):
    name, title, metric = "pixels", "Pixels", "l2"
    explanation = "The values of the pixels: alike means the same colors in the same places."

    def of(self, dataset: Dataset) -> Embedding:
        def encode(picture: Picture) -> np.ndarray:
            return flatten(read_fitted(picture, dataset.shape))

        return Embedding(self, dataset, dataset.items.vectors, encode)

    def embed(self, dataset: Dataset) -> Steps[Embedding]:
        yield from ()
        return self.of(dataset)

    def sees(self, picture: np.ndarray, pixels: np.ndarray) -> np.ndarray:
        return pixels


PIXELS = PixelFeatures()
