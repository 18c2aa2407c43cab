"""What a network that the user trained has learned."""

import numpy as np

from knn_studio.model.parallel import blocks, map_blocks, worker_count
from knn_studio.model.steps import Progress, Steps
from knn_studio.storage.dataset import Dataset
from knn_studio.storage.images import Picture
from knn_studio.workflows.cnn import TrainedCNN
from knn_studio.workflows.features.base import Embedding, Features, Plan

# Multiplications on one core.
_COST_A_SECOND = 3e10


class TrainedFeatures(Features):
    """The values of the network's last hidden layer."""

    metric = "cosine"
    explanation = "The network that you trained: alike means alike in what tells its classes apart."

    def __init__(self, model: TrainedCNN, name: str, title: str) -> None:
        self.model, self.name, self.title = model, name, title

    def plan(self, dataset: Dataset) -> Plan:
        count, cost = len(dataset.items), self.model.architecture.cost
        return Plan(images=count, seconds=count * cost / _COST_A_SECOND / worker_count())

    def embed(self, dataset: Dataset) -> Steps[Embedding]:
        model, count = self.model, len(dataset.items)

        def encode(picture: Picture) -> np.ndarray:
            return model.network.hidden(model.pixels(dataset.like_best(picture))[None])[0]

        def inputs(part: slice) -> np.ndarray:
            if dataset.shape == model.shape:
                return dataset.items.images[part]
            own = dataset.best[part]
            return np.array(map_blocks(lambda one: model.pixels(own[one.start]), len(own), 1))

        found, parts = [], model.network.waves(count)
        if dataset.has_photos and dataset.shape != model.shape:
            parts = blocks(count, 4 * worker_count())  # A photo can take long to decode.
        for part in parts:
            yield Progress(f"Computing {self.title}", part.start, count)
            found.append(model.network.hidden(inputs(part)))
        return Embedding(self, dataset, np.concatenate(found), encode, count, model.unseen(dataset))

    def sees(self, picture: np.ndarray, pixels: np.ndarray) -> np.ndarray:
        return self.model.pixels(pixels if pixels.shape == self.model.shape else picture)
