"""kNN Studio's Python API. Each name loads its libraries on first use, and none loads Qt."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from knn_studio.model.classifier import KNNClassifier as KNNClassifier
    from knn_studio.model.errors import InputError as InputError
    from knn_studio.model.search import NeighborIndex as NeighborIndex
    from knn_studio.model.segmentation.pixels import segment as segment
    from knn_studio.model.votes import tally as tally
    from knn_studio.storage.images import read_image as read_image
    from knn_studio.storage.opening import open_dataset as open_dataset
    from knn_studio.storage.resources import sample_path as sample_path
    from knn_studio.workflows.audit import audit as audit
    from knn_studio.workflows.cnn import load_cnn as load_cnn
    from knn_studio.workflows.cnn import train_cnn as train_cnn
    from knn_studio.workflows.evaluate import evaluate as evaluate
    from knn_studio.workflows.features.catalog import embed as embed
    from knn_studio.workflows.patch_training import train_patches as train_patches
    from knn_studio.workflows.patches import load_patches as load_patches

_HOMES = {
    "InputError": "model.errors",
    "KNNClassifier": "model.classifier",
    "NeighborIndex": "model.search",
    "audit": "workflows.audit",
    "embed": "workflows.features.catalog",
    "load_cnn": "workflows.cnn",
    "train_cnn": "workflows.cnn",
    "load_patches": "workflows.patches",
    "train_patches": "workflows.patch_training",
    "evaluate": "workflows.evaluate",
    "open_dataset": "storage.opening",
    "read_image": "storage.images",
    "sample_path": "storage.resources",
    "segment": "model.segmentation.pixels",
    "tally": "model.votes",
}
__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
