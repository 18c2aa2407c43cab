"""What every feature set offers."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from knn_studio.model.metrics import Metric
from knn_studio.model.steps import Steps
from knn_studio.storage.dataset import Dataset
from knn_studio.storage.images import Picture


@dataclass(frozen=True)
class Plan:
    """What embedding a dataset would take: bytes to download, and images to compute."""

    download: int = 0
    images: int = 0
    seconds: float = 0.0


@dataclass(frozen=True, eq=False)
class Embedding:
    """A dataset's (n, d) vectors, one for each item, and the way to the (d,) vector of any image.

    `computed` counts the vectors that were not in the cache. Features that were learned from this
    dataset's labels mark in `unseen` the training images that they did not learn from. `device`
    is where `encode` runs, such as "CPU" or "CUDA".
    """

    features: "Features"
    dataset: Dataset
    vectors: np.ndarray
    encode: Callable[[Picture], np.ndarray]
    computed: int = 0
    unseen: np.ndarray | None = None
    device: str = "CPU"


class Features(ABC):
    """`name` is what `--features` takes, and `metric` the distance that suits the vectors."""

    name: str
    title: str
    explanation: str
    metric: Metric

    def plan(self, dataset: Dataset) -> Plan:
        """Found quickly, and without the network."""
        return Plan()

    @abstractmethod
    def embed(self, dataset: Dataset) -> Steps[Embedding]: ...

    def sees(self, picture: np.ndarray, pixels: np.ndarray) -> np.ndarray | None:
        """An (h, w, c) picture of what is kept of an image, given as it is and at working size."""
        return None
