"""Vectors from the user's own file."""

from pathlib import Path

import numpy as np

from knn_studio.model.errors import InputError
from knn_studio.model.steps import Steps
from knn_studio.storage.dataset import Dataset
from knn_studio.storage.embeddings import read_embeddings
from knn_studio.storage.images import Picture
from knn_studio.workflows.features.base import Embedding, Features


class Precomputed(Features):
    metric = "cosine"
    explanation = "Vectors computed elsewhere. Only the dataset's own images can be queries."

    def __init__(self, file: Path) -> None:
        self.file, self.name, self.title = file, str(file), file.name

    def embed(self, dataset: Dataset) -> Steps[Embedding]:
        vectors = yield from read_embeddings(self.file, dataset)
        return Embedding(self, dataset, vectors, self._refuse)

    def _refuse(self, picture: Picture) -> np.ndarray:
        raise InputError(
            f"{self.title} holds vectors but not the model that made them, so a new or edited"
            " image cannot be a query. Use one of the dataset's images, or other features."
        )
