"""Feature sets by name, or by the path of the user's own model or vectors."""

import os
from collections.abc import Callable
from pathlib import Path

from knn_studio.model.errors import InputError
from knn_studio.model.steps import finish
from knn_studio.storage.dataset import Dataset
from knn_studio.storage.networks import is_network
from knn_studio.workflows.cnn import load_cnn
from knn_studio.workflows.features.base import Embedding, Features
from knn_studio.workflows.features.classic import HISTOGRAM, HOG
from knn_studio.workflows.features.cluster import Cluster
from knn_studio.workflows.features.networks import (
    DINOV2,
    RESNET18,
    FromFolder,
    OnnxEncoder,
    Pretrained,
)
from knn_studio.workflows.features.pixels import PIXELS
from knn_studio.workflows.features.precomputed import Precomputed
from knn_studio.workflows.features.trained import TrainedFeatures

BUILT_IN: dict[str, Features] = {
    each.name: each for each in (PIXELS, HISTOGRAM, HOG, Pretrained(RESNET18), Pretrained(DINOV2))
}
BY_SUFFIX: dict[str, Callable[[Path], Features]] = {
    ".onnx": OnnxEncoder,
    ".npy": Precomputed,
    ".npz": Precomputed,
    ".safetensors": FromFolder,
}


def find_features(name: str | os.PathLike[str]) -> Features:
    """A built-in feature set, a trained CNN, a file of BY_SUFFIX, or a folder of weights."""
    if isinstance(name, str) and name in BUILT_IN:
        return BUILT_IN[name]
    path = Path(os.path.abspath(os.path.expanduser(name)))  # noqa: PTH100, PTH111
    if name and os.path.isdir(path):  # noqa: PTH112  Unlike a Path's, these never raise.
        return FromFolder(path)
    if is_network(path):
        return TrainedFeatures(load_cnn(path), str(path), path.name)
    if path.suffix.lower() not in BY_SUFFIX:
        raise InputError(
            f"No features are called {os.fspath(name)!r}. Choose from {', '.join(BUILT_IN)},"
            f" a folder of weights, or a file that ends in {', '.join(BY_SUFFIX)}."
        )
    if not os.path.isfile(path):  # noqa: PTH113
        raise InputError(f"There is no file {path}.")
    return BY_SUFFIX[path.suffix.lower()](path)


def embed(
    dataset: Dataset,
    features: str | os.PathLike[str] = "resnet18",
    *,
    scheduler: str | None = None,
) -> Embedding:
    """A dataset's `.vectors`, training images first, and `.encode` for any other image.

    A pretrained network is downloaded on first use, and its vectors are cached. With the address
    of a Dask `scheduler`, that cluster computes a network's vectors.
    """
    chosen = find_features(features)
    if scheduler is None:
        return finish(chosen.embed(dataset))
    with Cluster(scheduler) as cluster:
        return finish(cluster.embed(chosen, dataset))
